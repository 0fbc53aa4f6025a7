// Cheap ways to bring a real repository to the point where a test begins.
import { cpSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { writeReview } from "../../dist/library/index.js";
import { BLOCKER, FILE, reviewThrice } from "./delivery.js";
import { Repo, result, scratch } from "./repo.js";

const copy = (from, to) => cpSync(from, to, { recursive: true, preserveTimestamps: true });

/** Builds a repository for the first test that asks, and gives each test a copy of its own. It may have no remote. */
export function builtOnce(build) {
  let original;
  return async () => {
    if (!original) {
      const { dir } = await build();
      // The sandbox outlives that first test, and goes when the run ends.
      original = mkdtempSync(join(process.env.TEST_SANDBOX, "stage-"));
      copy(dir, original);
    }
    const repo = new Repo(scratch());
    copy(original, repo.dir);
    return repo;
  };
}

/** `review` with no `freeze` before it. Only a frozen run takes the last review's findings again. */
export function handIn(repo, files, findings = [], { resolved, ...options } = {}) {
  const head = files ? repo.commit(files, `Edit ${JSON.stringify(files)}`.slice(0, 200)) : repo.head();
  const document = result(findings, { summary: `Of ${head}.`, resolved });
  return writeReview({ cwd: repo.dir, goal: "g", ...options, result: document });
}

/** Three blocked reviews of three versions. */
export async function blockThrice(repo) {
  for (const round of [1, 2, 3])
    await handIn(repo, { [FILE]: `version ${round}\n` }, [{ ...BLOCKER, evidence: `Round ${round}.` }]);
  return repo;
}

/** `Repo.withChange()`, with one review. */
export function reviewedOnce(findings) {
  return builtOnce(async () => {
    const repo = Repo.withChange();
    await handIn(repo, null, findings);
    return repo;
  });
}

export const passedOnce = reviewedOnce([]);
export const blockedOnce = reviewedOnce([BLOCKER]);
export const passedThrice = builtOnce(async () => {
  const repo = Repo.withChange();
  await reviewThrice(repo, []);
  return repo;
});
export const blockedThrice = builtOnce(() => blockThrice(Repo.withChange()));
