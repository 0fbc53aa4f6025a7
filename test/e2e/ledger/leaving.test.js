// A record leaves a clone only with what it reviews, or when the user names it.
import { describe, expect, test } from "vitest";
import { BASE as DEAL } from "../../support/deal-review.js";
import { DECISION, finding, Repo, result } from "../../support/repo.js";

const SECRET = "Tr0ub4dor";
const QUOTING = result([finding({ evidence: `It says ${SECRET}.` })]);

function published(options) {
  const repo = Repo.withChange(options);
  return { repo, origin: repo.publish() };
}

const holds = (origin, text) => origin.git("log", "--all", "-p").includes(text);
const heldBack = async (repo, ...flags) =>
  (await repo.run("sync", ...flags)).json.held_back.map(({ sha256 }) => sha256);
const withdraw = (repo, { report_sha256 }, ...flags) =>
  repo.run("override", report_sha256, "--withdraw", ...DECISION, ...flags);
const deal = (repo, ...flags) => repo.retain({ ...DEAL, offer_reviewed: SECRET }, "--gate", "deal", ...flags);

/** Reviews commits on a branch of their own, which is left without its report. The goal and the branch are `private`. */
async function reviewApart(repo, commits, ...flags) {
  repo.git("switch", "-q", "-c", "private", "main");
  for (const files of commits) repo.commit(files);
  const envelope = await repo.retain(QUOTING, "--goal", "private", ...flags);
  repo.git("reset", "-q", "--hard", "HEAD~");
  repo.git("switch", "-q", "feature");
  return envelope;
}

describe("sync", () => {
  test.each([
    ["an edit", [{ "src/limit.js": "private\n" }]],
    ["a deletion", [{ "SPEC.md": null }]],
    ["a public edit beside a private one", [{ "src/limit.js": "export const tries = 6;\n", "b.js": "b\n" }]],
    ["a public blob at another path", [{ "copy.js": "export const tries = 6;\n" }]],
    [
      "a public file over a private one",
      [{ "src/limit.js": "key\n" }, { "src/limit.js": "export const tries = 6;\n" }],
      "--base",
      "HEAD~",
    ],
  ])("holds back the review of %s, until that is pushed", async (_name, commits, ...flags) => {
    const { repo, origin } = published();
    const { report_sha256 } = await reviewApart(repo, commits, ...flags);
    expect([await heldBack(repo), origin.anchors()]).toEqual([[report_sha256], []]);
    repo.git("push", "-q", "origin", "private:refs/tags/v1");
    expect([await heldBack(repo), origin.anchors()]).toEqual([[], repo.anchors()]);
  });

  test("holds back the review of a file that was never committed, with its branch, and the printed command sends it", async () => {
    const { repo, origin } = published();
    const kept = await repo.put({ "notes.md": "x\n" }).retain(QUOTING, "--file", "notes.md");
    const other = await repo.put({ "plan.md": "y\n" }).retain(result(), "--file", "plan.md");
    const { stdout } = await repo.runText("sync");
    expect([holds(origin, SECRET), origin.anchors()]).toEqual([false, []]);
    const [, command] = /review of artifact:notes.md +review-report (.*)/.exec(stdout);
    expect(await heldBack(repo, ...command.split(" ").slice(1))).toEqual([other.report_sha256]);
    expect([origin.head(kept.verified_ref), origin.anchors().length]).toEqual([kept.report_commit, 1]);
  });

  test("sends a deal review only when it is named, even one of a public file, and then its overrides follow", async () => {
    const { repo, origin } = published();
    const kept = await deal(repo, "--file", "SPEC.md");
    await repo.run("override", kept.report_sha256, ...DECISION);
    expect([(await heldBack(repo)).length, origin.anchors()]).toEqual([2, []]);
    expect(await heldBack(repo, "--record", kept.report_path)).toEqual([]);
    await withdraw(repo, kept);
    expect([await heldBack(repo), origin.anchors()]).toEqual([[], repo.anchors()]);
  });

  test("holds back a goal's review of a commit that was amended away, and --goal sends it", async () => {
    const { repo, origin } = published();
    const first = await reviewApart(repo, [{ "src/limit.js": `${SECRET}\n` }]);
    repo.git("switch", "-q", "-C", "private", "main");
    repo.commit({ "src/limit.js": "mended\n" });
    await repo.retain(result(), "--goal", "private");
    repo.git("push", "-q", "origin", "private");
    expect([await heldBack(repo), holds(origin, SECRET)]).toEqual([[first.report_sha256], false]);
    expect([await heldBack(repo, "--goal", "private"), origin.anchors()]).toEqual([[], repo.anchors()]);
  });

  test("goes by what this remote has now, not by a stale tracking ref, another remote, or where it is fetched from", async () => {
    const { repo, origin } = published();
    const { report_sha256 } = await reviewApart(repo, [{ "src/limit.js": "private\n" }]);
    const backup = Repo.init("--bare");
    repo.git("remote", "add", "backup", backup.dir);
    for (const remote of ["origin", "backup"]) repo.git("push", "-q", remote, "private");
    origin.git("branch", "-D", "private");
    expect(await heldBack(repo, "--remote", "backup")).toEqual([]);
    expect(await heldBack(repo)).toEqual([report_sha256]);

    const mirror = Repo.init("--bare");
    repo.git("push", "-q", "origin", "private:again");
    repo.git("remote", "set-url", "--push", "origin", mirror.dir);
    expect([await heldBack(repo), mirror.anchors()]).toEqual([[report_sha256], []]);
  });

  test("sees content below commits that others have pushed since, and moves no tracking ref", async () => {
    const { repo, origin } = published();
    await repo.retain(QUOTING, "--goal", "g");
    const [before, other] = [repo.head("origin/feature"), origin.clone("-b", "feature")];
    other.commit({ "src/limit.js": "later\n" });
    other.git("push", "-q");
    expect([await heldBack(repo), origin.anchors().length, repo.head("origin/feature")]).toEqual([
      [],
      1,
      before,
    ]);
  });

  test("restores what a remote has lost, but not when its name stands for another address", async () => {
    const { repo, origin } = published();
    const { report_sha256, verified_ref } = await deal(repo);
    await repo.run("sync", "--record", report_sha256);
    for (const ref of [...origin.anchors(), verified_ref]) origin.git("update-ref", "-d", ref);
    expect([await heldBack(repo), origin.anchors()]).toEqual([[], repo.anchors()]);
    const elsewhere = Repo.init("--bare");
    repo.git("remote", "set-url", "origin", elsewhere.dir);
    expect([await heldBack(repo), holds(elsewhere, SECRET)]).toEqual([[report_sha256], false]);
  });

  test("sends a withdrawal where the record once was, although it is purged here, and nowhere else", async () => {
    const { repo, origin } = published();
    const kept = await deal(repo);
    const [anchor] = repo.anchors();
    const { json: withdrawal } = await withdraw(repo, kept);
    expect([await heldBack(repo), origin.anchors()]).toEqual([[withdrawal.report_sha256], []]);

    repo.git("switch", "-q", "-c", "shared");
    repo.git("checkout", kept.report_commit, "--", kept.report_path);
    repo.commit();
    repo.commit({ [kept.report_path]: null });
    repo.git("push", "-q", "origin", "shared");
    for (const ref of [anchor, kept.verified_ref]) repo.git("update-ref", "-d", ref);
    expect([await heldBack(repo), origin.anchors().length]).toEqual([[], 1]);
  });

  test("refuses a name that it does not know, and names with --no-push", async () => {
    const { repo } = published();
    const { report_sha256 } = await deal(repo);
    for (const flags of [
      ["--record", "abcdef"],
      ["--goal", "none"],
      ["--record", report_sha256, "--no-push"],
    ])
      expect((await repo.run("sync", ...flags)).code).toBe(2);
  });
});

describe("--push carries no other record that is held back", () => {
  test("on a review/ branch, only the anchor goes", async () => {
    const { repo, origin } = published();
    const { json } = await withdraw(repo, await deal(repo), "--push");
    expect([json.pushed_to, origin.anchors().length, holds(origin, SECRET)]).toEqual(["origin", 1, false]);
  });

  test("on the user's branch it is refused, and the hint leads on", async () => {
    const { repo, origin } = published();
    repo.put({ "src/limit.js": `${SECRET}\n` });
    const { finding_ids } = await repo.retain(QUOTING, "--goal", "g", "--worktree");
    const resolved = finding_ids.map((id) => ({ id, note: "It is gone." }));
    repo.commit({ "src/limit.js": "mended\n" });
    const { code, json } = await repo.write(result([], { resolved }), "--goal", "g", "--push");
    expect([code, holds(origin, SECRET)]).toEqual([5, false]);
    const [push, resume] = [...json.error.hint.matchAll(/`\S+ ([^`]+)`/g)].map(([, words]) =>
      words.split(" "),
    );
    repo.git(...push);
    expect((await repo.run(...resume)).json.pushed_to).toBe("origin");
  });

  test("an earlier review goes along with the commits that it reviews", async () => {
    const { repo, origin } = published();
    repo.commit({ "src/limit.js": "first\n" });
    await repo.retain(QUOTING, "--goal", "g");
    repo.commit({ "src/limit.js": "second\n" });
    await repo.retain(result(), "--goal", "g", "--push");
    expect(origin.reports("feature")).toHaveLength(2);
  });
});
