import { expect, test } from "vitest";
import { freezeTarget, getDiff, validateTarget, writeReview } from "../../../dist/library/index.js";
import { asPrinted } from "../../support/delivery.js";
import { edited, released } from "../../support/history.js";
import { result } from "../../support/repo.js";
import { hire } from "../../support/stand-ins.js";

const A = "src/a.js";

/** A commit that the checkout has left behind. */
function withOldCommit() {
  const repo = released();
  const head = repo.commit(edited(repo, A, { 1: "then" }));
  repo.commit({ [A]: "now\n", "later.js": "later\n" });
  repo.put({ [A]: "uncommitted\n" });
  return { repo, target: { cwd: repo.dir, goal: "old", base: "v1", head } };
}

test("reviewers and a validation see the named commit, and the checkout is left alone", async () => {
  const { repo, target } = withOldCommit();
  expect((await getDiff(target)).patch).toContain("+then\n");
  const staff = hire({ spec: { read: [A, "later.js"] } });
  const flags = ["--goal", "old", "--base", "v1", "--head", target.head];
  const { code, json } = await staff.in(repo, "run", "--with", "claude", ...flags);
  expect([code, await asPrinted(repo, json.next)]).toEqual([
    0,
    expect.stringMatching(/^All +3 +1 +0 +0 +1$/m),
  ]);
  expect(staff.request("spec").seen).toMatchObject({
    [A]: expect.stringMatching(/^then\n/),
    "later.js": null,
  });

  const validated = await validateTarget({ ...target, command: ["grep", "-q", "then", A] });
  expect(validated.ok).toBe(true);
  expect([repo.read(A), (await repo.run("audit")).code]).toEqual(["uncommitted\n", 0]);
});

test("a frozen commit is remembered for its write, and a file's is not", async () => {
  const { repo, target } = withOldCommit();
  const frozen = await freezeTarget(target);
  const written = await writeReview({ cwd: repo.dir, result: result() });
  expect(written.snapshot_hash).toBe(frozen.snapshot_hash);

  const file = { cwd: repo.dir, files: [A] };
  const then = await freezeTarget({ ...file, head: target.head });
  expect((await freezeTarget(file)).snapshot_hash).not.toBe(then.snapshot_hash);
});

test("--head is refused where it cannot be meant", async () => {
  const { target } = withOldCommit();
  for (const [options, path] of [
    [{ goal: undefined }, "--head"],
    [{ head: "nope" }, "--head"],
    [{ worktree: true }, "--worktree"],
    [{ goal: undefined, base: undefined, files: ["later.js"] }, "--file"],
  ])
    await expect(freezeTarget({ ...target, ...options })).rejects.toMatchObject({ problems: [{ path }] });
});
