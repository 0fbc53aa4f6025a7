// Records that live apart: the author's branch is never touched, and a remote gets only the records of pushed work.
import { describe, expect, test } from "vitest";
import { asPrinted, BLOCKER, FILE, PERSON, review, squash, statuses } from "../../support/delivery.js";
import { DECISION, finding, Repo, result } from "../../support/repo.js";

const LEDGER = "review-ledger";
const SECRET = "Tr0ub4dor";
const QUOTING = finding({ id: "key", evidence: `It says ${SECRET}.` });
const lines = (changes = {}) =>
  `${Array.from({ length: 20 }, (_, at) => changes[at + 1] ?? `line ${at + 1}`).join("\n")}\n`;
const holds = (origin, text) => origin.git("log", "--all", "-p").includes(text);

async function published() {
  const repo = Repo.init();
  repo.commit({ [FILE]: lines(), ".review-report.json": JSON.stringify({ ref: LEDGER }) });
  const origin = repo.publish();
  await repo.run("hooks", "install");
  repo.git("switch", "-q", "-c", "feature");
  return { repo, origin };
}

async function reviewInPrivate(repo) {
  repo.git("switch", "-q", "-c", "spike", "main");
  const envelope = await review(repo, { [FILE]: lines({ 9: SECRET }) }, [QUOTING], { goal: "spike" });
  repo.git("switch", "-q", "feature");
  return envelope;
}

/** Pushes with plain Git, squashes at the host, and has a plain clone check the change before that and prove it after. */
async function expectProvable(repo, origin) {
  expect((await repo.run("check")).json).toMatchObject({ ok: true, next: null, warnings: [] });
  repo.git("push", "-q", "--force", "origin", "feature");
  const host = origin.clone("-b", "feature");
  expect((await statuses(host)).ok).toBe(true);
  squash(host, "feature");
  host.git("push", "-q", "origin", "main", ":feature");
  const auditor = origin.clone();
  expect((await auditor.run("coverage", "--since", "HEAD~")).json.ok).toBe(true);
  for (const step of [[], ["sync", "--no-push"]]) {
    if (step.length > 0) await auditor.run(...step);
    expect((await auditor.run("audit")).json.problems).toEqual([]);
  }
  return auditor;
}

describe("publishing", () => {
  test("sends the review of what is pushed, and nothing of other work, not even in the lists", async () => {
    const { repo, origin } = await published();
    const kept = await reviewInPrivate(repo);
    const sent = await review(repo, { [FILE]: lines({ 3: "new" }) });
    await expectProvable(repo, origin);
    expect([origin.reports(LEDGER), holds(origin, SECRET), holds(origin, "spike")]).toEqual([
      [sent.report_path],
      false,
      false,
    ]);
    expect(origin.git("show", `${LEDGER}:wiki-log.md`)).toContain(sent.report_path);

    repo.git("push", "-q", "origin", "spike");
    expect(origin.reports(LEDGER).sort()).toEqual([kept.report_path, sent.report_path].sort());
    expect((await repo.run("sync")).json).toMatchObject({ held_back: [], warnings: [] });
  });

  test("holds back the review of what was amended away, and the later one is proved without it", async () => {
    const { repo, origin } = await published();
    await review(repo, { [FILE]: lines({ 3: SECRET }) }, [QUOTING]);
    repo.put({ [FILE]: lines({ 3: "mended" }) }).git("commit", "-qa", "--amend", "-m", "Mended");
    await review(repo);
    const auditor = await expectProvable(repo, origin);
    expect(holds(origin, SECRET)).toBe(false);
    expect((await auditor.run("audit")).json.warnings.join()).toContain("held back by its author");
  });

  test("sends a review that a rebase has carried", async () => {
    const { repo, origin } = await published();
    await review(repo, { [FILE]: lines({ 3: "new" }) });
    repo.git("switch", "-q", "main");
    repo.commit({ [FILE]: lines({ 18: "theirs" }) });
    repo.git("push", "-q", "origin", "main");
    repo.git("rebase", "-q", "main", "feature");
    await expectProvable(repo, origin);
  });

  test("asks a person when the pass needs a record that is held back", async () => {
    const { repo, origin } = await published();
    await review(repo, { [FILE]: lines({ 1: "disputed" }), "b.js": `${SECRET}\n` }, [BLOCKER]);
    await repo.run("findings", "dismiss", BLOCKER.id, ...PERSON);
    repo.put({ "b.js": "b\n" }).git("commit", "-qa", "--amend", "-m", "Amended");
    await review(repo, null, [BLOCKER]);
    const { json } = await repo.run("check");
    expect([json.ok, json.next_by]).toEqual([true, "person"]);
    await asPrinted(repo, json.next);
    await expectProvable(repo, origin);
  });

  test("is not left to the hook under Jujutsu, which runs none", async () => {
    const { repo } = await published();
    repo.put({ ".jj/.gitignore": "/*\n" });
    await review(repo, { [FILE]: lines({ 3: "new" }) });
    expect((await repo.run("check")).json.next).toContain("review-report sync");
    const { checks } = (await repo.run("doctor")).json;
    expect(checks.find(({ topic }) => topic === "hooks").message).toContain("Jujutsu");
  });

  test("`--push` sends that record alone, and a withdrawn one keeps no other back", async () => {
    const { repo, origin } = await published();
    const { report_sha256 } = await reviewInPrivate(repo);
    const first = await review(repo, { [FILE]: lines({ 3: "new" }) }, [], { push: true });
    await repo.run("override", report_sha256, "--withdraw", ...DECISION);
    const second = await review(repo, { [FILE]: lines({ 3: "newer" }) });
    repo.git("push", "-q", "origin", "feature");
    expect([origin.reports(LEDGER).sort(), holds(origin, SECRET)]).toEqual([
      [first.report_path, second.report_path].sort(),
      false,
    ]);
  });

  test("two clones that each hold a record back both get theirs through", async () => {
    const { repo, origin } = await published();
    const other = origin.clone();
    await other.run("hooks", "install");
    other.git("switch", "-q", "-c", "feature");
    for (const [at, clone] of [repo, other, repo].entries()) {
      if (at < 2) await review(clone, { "private.js": `${SECRET} ${at}\n` }, [], { goal: `private-${at}` });
      clone.git("switch", "-q", "--no-track", "-c", `topic-${at}`, "origin/main");
      await review(clone, { [`${at}.js`]: `${at}\n` }, [], { goal: `topic-${at}` });
      clone.git("push", "-q", "origin", "HEAD");
    }
    expect(origin.reports(LEDGER).map((path) => /topic-\d/.exec(path)?.[0])).toEqual([
      "topic-0",
      "topic-1",
      "topic-2",
    ]);
  });
});

describe("where a report goes", () => {
  test.each([
    [
      "the base names a ledger branch",
      (repo) => repo.commit({ ".review-report.json": '{"ref":"ledger"}' }),
      "ledger",
    ],
    [
      "the usual one exists",
      (repo) =>
        repo.git(
          "branch",
          LEDGER,
          repo.git("commit-tree", "-m", "Start", repo.git("hash-object", "-wt", "tree", "/dev/null")),
        ),
      LEDGER,
    ],
  ])("a branch from before the set-up is left alone when %s", async (_name, setUp, ledger) => {
    const repo = Repo.withChange();
    repo.git("switch", "-q", "main");
    setUp(repo);
    repo.git("switch", "-q", "feature");
    const head = repo.head();
    expect((await repo.retain(result(), "--goal", "g")).verified_ref).toBe(`refs/heads/${ledger}`);
    expect([repo.head(), (await statuses(repo)).ok]).toEqual([head, true]);
    repo.commit({ ".review-report.json": '{"ref":null}' });
    expect((await review(repo)).verified_ref).toBe("refs/heads/feature");
  });

  test("with a ledger branch, nothing in the work tree is in the way", async () => {
    const repo = Repo.withChange({ settings: { ref: LEDGER }, files: { reports: "A file.\n" } });
    const [index, status] = [repo.read(".git/index"), repo.git("status", "--porcelain")];
    const { report_path, changed_paths } = await repo.retain(result(), "--goal", "g");
    expect([repo.read(".git/index"), repo.git("status", "--porcelain")]).toEqual([index, status]);
    expect(changed_paths).toEqual([
      report_path,
      expect.stringMatching(/index\.md$/),
      "reports/index.md",
      "wiki-log.md",
    ]);
  });
});

test("`show` opens the newest report of this branch, else of the ledger, and says when there is none", async () => {
  const repo = Repo.withChange({ settings: { ref: LEDGER } });
  expect((await repo.run("show")).json.error.code).toBe("record_not_found");
  await review(repo, null, [BLOCKER]);
  const own = await review(repo, { [FILE]: "mended\n" });
  repo.git("switch", "-q", "-c", "other", "main");
  const newest = await review(repo, { "b.js": "b\n" }, [], { goal: "h", now: new Date(Date.now() + 60_000) });
  for (const [branch, { report_sha256 }] of Object.entries({ feature: own, main: newest })) {
    repo.git("switch", "-q", branch);
    expect((await repo.run("show")).json.sha256).toBe(report_sha256);
  }
});
