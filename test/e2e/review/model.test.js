import fc from "fast-check";
import { expect, test } from "vitest";
import {
  finishFix,
  freezeTarget,
  getStatus,
  listRecords,
  resumeReview,
  startFix,
  writeReview,
} from "../../../dist/library/index.js";
import { finding, Repo, result } from "../../support/repo.js";

// The model knows only which versions of the file have been reviewed. The ledger must agree after every step.

let serial = 0;
const refused = (promise) =>
  promise.then(
    () => null,
    (error) => error.code ?? Promise.reject(error),
  );
const committed = (repo) => repo.git("show", "HEAD:src/limit.js");
const isEmpty = (repo) => repo.git("diff", "--name-only", "main...HEAD", "--", "src") === "";
const commitEdits = (repo) => repo.git("commit", "-q", "-a", "--allow-empty", "-m", "Work");

async function write(repo, target, model, retain) {
  const version = committed(repo);
  const code = await refused(
    writeReview({ ...target, retain, result: result([finding({ evidence: `Take ${serial++}.` })]) }),
  );
  if (isEmpty(repo)) expect(code).toBe("empty_target");
  else if (model.frozen !== null && model.frozen !== version) expect(code).toBe("stale_snapshot");
  else if (model.reviewed.includes(version) || model.pending === version)
    expect(code).toBe("same_run_conflict");
  else if (model.reviewed.length === 3) expect(code).toBe("review_budget_exhausted");
  else {
    expect(code).toBe(retain ? null : "report_retention_pending");
    Object.assign(
      model,
      retain ? { reviewed: [...model.reviewed, version], frozen: null, pending: null } : { pending: version },
    );
  }
}

const STEPS = {
  edit: (repo) => repo.put({ "src/limit.js": `Version ${serial++}\n` }),
  commit: (repo) => commitEdits(STEPS.edit(repo)),
  async freeze(repo, target, model) {
    const code = await refused(freezeTarget(target));
    expect(code).toBe(
      isEmpty(repo) ? "empty_target" : model.reviewed.length === 3 ? "review_budget_exhausted" : null,
    );
    if (code) return;
    const version = committed(repo);
    if (model.pending !== version) model.pending = null;
    model.frozen = [...model.reviewed, model.pending].includes(version) ? null : version;
  },
  write: (repo, target, model) => write(repo, target, model, true),
  save: (repo, target, model) => write(repo, target, model, false),
  async resume(repo, target, model) {
    const version = committed(repo);
    expect(await refused(resumeReview(target))).toBe(
      model.pending === null || model.pending === version ? null : "stale_snapshot",
    );
    if (model.pending === version) model.reviewed = [...model.reviewed, version];
    if (model.reviewed.includes(version) && model.frozen === version) model.frozen = null;
    model.pending = null;
  },
  fix: async (_repo, target) =>
    expect([null, "wrong_state"]).toContain(await refused((serial % 2 ? startFix : finishFix)(target))),
  rebase(repo) {
    commitEdits(repo);
    repo.git("switch", "-q", "main");
    repo.commit({ [`main-${serial++}.txt`]: "x" });
    repo.git("switch", "-q", "-");
    repo.git("rebase", "-q", "main");
  },
  reset: (repo) =>
    repo.git(
      "reset",
      "-q",
      "--hard",
      repo.git("rev-list", "--count", "main..HEAD") === "0" ? "HEAD" : "HEAD^",
    ),
  switch(repo) {
    commitEdits(repo);
    repo.git("switch", "-q", ...(serial % 2 ? ["-c", `branch-${serial++}`] : ["feature"]));
  },
};

test("whatever happens, the count never falls and never passes 3, and retained bytes never change", async () => {
  const steps = fc.array(
    fc.constantFrom(...Object.keys(STEPS), "commit", "commit", "write", "write", "freeze"),
    { minLength: 20, maxLength: 30 },
  );
  const counts = new Set();
  const property = fc.asyncProperty(steps, async (names) => {
    serial = 0;
    const repo = Repo.withChange();
    const target = { cwd: repo.dir, goal: "g" };
    const model = { reviewed: [], frozen: null, pending: null };
    let retained = [];
    for (const name of names) {
      await STEPS[name](repo, target, model);
      expect((await getStatus(target)).review_count).toBe(model.reviewed.length);
      const records = (await listRecords({ cwd: repo.dir })).records.map(
        ({ path, sha256 }) => `${path} ${sha256}`,
      );
      expect(records).toEqual(expect.arrayContaining(retained));
      expect(records).toHaveLength(model.reviewed.length);
      retained = records;
    }
    counts.add(model.reviewed.length);
  });
  await fc.assert(property, { seed: 5, numRuns: Number(process.env.MODEL_RUNS ?? 5), endOnFailure: true });
  expect([...counts]).toContain(3);
}, 400_000);
