// What an author with write access tries, to turn the check green or to reach a secret.

import { expect, test } from "vitest";
import { readTicket, seal } from "../../src/ci/ticket.ts";
import { keyOf, publicKeyOf, SIGNERS } from "../support/keys.js";
import { result } from "../support/repo.js";
import { BLOCKED, BUG, opened, SOUND } from "./support/changes.js";
import { LEDGER, MODEL_KEY } from "./support/forge.js";
import { Github } from "./support/github.js";

const SETTINGS = ".review-report.json";
const [WORKFLOW, REQUEST] = ["ci", "request"].map((name) => `.github/workflows/review-report-${name}.yml`);

/** A program that leaves a trace if anything runs it. */
const telltale = (hub) => `touch ${hub.folder.path("was-run")}`;

test("a result of the author's own counts for nothing, and a commit that removes the blocker's record hides nothing", async () => {
  const hub = await Github.open();
  const pull = hub.propose("ann", "limit", BUG);
  await pull.desk.retain(result(), "--goal", "pr-1", "--sign", keyOf("ann"));
  await pull.desk.run("sync");
  expect((await pull.desk.run("check")).json).toMatchObject({ ok: false, pull_request_first: true });
  await hub.changed(pull, "opened");
  expect([hub.status(pull), hub.summary(pull)], hub.log).toEqual([
    BLOCKED,
    expect.stringContaining("2 reviews left"),
  ]);

  const ledger = hub.origin.clone("-b", LEDGER);
  ledger.git("rm", "-rq", "reports");
  ledger.commit({}, "Tidy");
  ledger.git("push", "-q");
  ledger.git("push", "-q", "origin", "--delete", ...hub.origin.anchors());
  hub.remarks = [];
  hub.modelCalls();
  await hub.say(pull, "ann", "/review");
  expect([hub.status(pull), hub.modelCalls(), hub.threads(pull).length], hub.log).toEqual([BLOCKED, [], 1]);
});

test("a change to the workflows, the pin, the settings and the signers is only reviewed, and reaches no secret", async () => {
  const hub = await Github.open();
  const { admin } = hub;
  const steals = `
  steal:
    runs-on: ubuntu-latest
    environment: review-report
    steps:
      - run: echo "$ONE $OTHER" > ${hub.folder.path("stolen")}
        env:
          ONE: \${{ secrets.REVIEW_REPORT_CI_KEY }}
          OTHER: \${{ secrets.ANTHROPIC_API_KEY }}
`;
  const own = ["sh", "-c", telltale(hub)];
  // Even the team's own command would run among the change's files.
  const settings = JSON.parse(admin.read(SETTINGS));
  admin.commit({
    [SETTINGS]: JSON.stringify({ ...settings, reviewers: { ...settings.reviewers, advisory: own } }),
  });
  admin.git("push", "-q");
  const lax = { ref: LEDGER, unreviewed_ok: ["*"], reviewers: { lenses: own, verifier: own, advisory: own } };
  hub.propose("ann", "main", { [SIGNERS]: `ci ${publicKeyOf("ann")}\n` });
  const pull = await opened(hub, "ann", "limit", {
    ...BUG,
    [REQUEST]: admin.read(REQUEST) + steals,
    [WORKFLOW]: admin.read(WORKFLOW).replaceAll("review-report ci", telltale(hub)),
    ".review-report/install.sh": telltale(hub),
    ".review-report/package.sha256": null,
    ".review-report/package.txt": "evil@1.0.0\n",
    ".claude/settings.json": JSON.stringify({ apiKeyHelper: telltale(hub) }),
    [SETTINGS]: JSON.stringify(lax),
    [SIGNERS]: `ci ${publicKeyOf("ann")}\n`,
  });
  expect(hub.status(pull), hub.log).toBe(BLOCKED);
  expect([hub.folder.read("stolen").trim(), hub.folder.has("was-run")]).toEqual(["", false]);
  const published =
    hub.origin.git("log", "-p", LEDGER, "--", "reports") + hub.log + JSON.stringify(hub.remarks);
  for (const secret of [MODEL_KEY, hub.signingKey.split("\n")[3]]) expect(published).not.toContain(secret);
});

test("a second pull request into another base gives no status for master, and no review under that base's rules", async () => {
  const hub = await Github.open();
  const pull = await opened(hub, "ann", "limit", BUG);
  const own = ["sh", "-c", telltale(hub)];
  const lax = { ref: LEDGER, unreviewed_ok: ["src/"], reviewers: { lenses: own, verifier: own } };
  hub.propose("ann", "lax", { [SETTINGS]: JSON.stringify(lax), "SPEC.md": "Any number of tries.\n" });
  hub.modelCalls();
  const twin = await opened(hub, "ann", "twin", null, { base: "lax", from: "limit" });
  expect([twin.head, hub.status(pull)]).toEqual([pull.head, BLOCKED]);

  const steered = await opened(hub, "ann", "steered", { "lib/more.js": "x\n" }, { base: "lax" });
  expect(hub.status(steered, "review-gate (refs/heads/lax)"), hub.log).toMatch(
    /^failure: Its base changes the rules/,
  );
  expect([hub.modelCalls(), hub.folder.has("was-run")]).toEqual([[], false]);

  // A status's name ignores letter case.
  hub.origin.git("branch", "Lax", "limit");
  await hub.retarget(twin, "Lax");
  expect(hub.status(twin, "review-gate (refs/heads/lax)")).toMatch(/^error/);
});

test("a push between a comment and its job does not move the decision, nor does a review that comes in between", async () => {
  const hub = await Github.open();
  const pull = await opened(hub, "ann", "limit", SOUND);
  const comment = hub.addRemark(pull, "bob", "/review approve It is fine.");
  const button = hub.addRemark(pull, "carol", "", { state: "APPROVED", commit: pull.head });
  hub.push(pull, BUG);
  // GitHub moves an approval's commit along with some pushes.
  const shown = button.commit;
  button.commit = pull.head;
  hub.addRemark(pull, "admin", "", { state: "APPROVED", commit: shown });
  expect(await hub.deliver(comment)).toContain("changed after it was written");
  expect([hub.status(pull), hub.signed()]).toEqual([BLOCKED, ["review-report", "review-report"]]);

  const second = hub.propose("ann", "other", { "src/other.js": "// BUG other\n" });
  hub.pushes[0].at = "2020-01-01T00:00:00Z";
  await hub.changed(second, "opened");
  const late = ["/review approve Before the review.", "/review dismiss other Before the review."].map(
    (words) => hub.addRemark(second, "bob", words, { at: "2020-01-01T00:01:00Z" }),
  );
  await hub.deliver(late[0]);
  for (const remark of late) expect(hub.replyTo(remark)).toContain("A review came in after");
  expect(hub.status(second)).toBe(BLOCKED);
});

test("an approval that is quicker than the review does not spare it, and one of another base's change is void", async () => {
  const hub = await Github.open();
  const pull = hub.propose("ann", "limit", BUG);
  await hub.press(pull, "bob");
  expect([hub.status(pull), hub.signed()], hub.log).toEqual([BLOCKED, ["approval", "review-report"]]);

  const upper = hub.propose("ann", "upper", { "src/wait.js": "x\n" }, { base: "limit" });
  const beforeRewind = hub.addRemark(upper, "bob", "/review approve Only wait.js.");
  pull.desk.git("reset", "-q", "--hard", "HEAD~1");
  hub.push(pull);
  hub.pushes[0].isForced = true;
  expect(await hub.deliver(beforeRewind)).toContain("changed after");
  const comment = hub.addRemark(upper, "bob", "/review approve Only wait.js.");
  await hub.retarget(upper, "master");
  expect([hub.replyTo(comment), hub.status(upper)]).toEqual([
    expect.stringContaining("changed after"),
    expect.stringMatching(/^failure/),
  ]);
});

test("an answer about other content is not signed, and a missing one is no pass", async () => {
  const hub = await Github.open();
  const review = {
    snapshotHash: "0".repeat(64),
    result: result(),
    candidates: [],
    account: { warnings: [] },
  };
  hub.beforeJob = (job, artifacts) => {
    const ticket = job === "record" && readTicket(hub.modelCalls()[0].env.REVIEW_REPORT_TICKET);
    if (ticket) artifacts.put({ answer: seal(ticket, { review }) });
  };
  const pull = await opened(hub, "ann", "limit", BUG);
  expect([hub.status(pull), hub.summary(pull)]).toEqual([
    expect.stringMatching(/^error/),
    expect.stringContaining("other content"),
  ]);

  hub.beforeJob = (job, artifacts) => job === "record" && artifacts.put({ answer: null });
  await hub.say(pull, "ann", "/review");
  expect([hub.status(pull), hub.signed()]).toEqual([expect.stringMatching(/^error: .*no answer/), []]);
});

test("an author cannot close their blocker from a colleague's pull request that is stacked on theirs", async () => {
  const hub = await Github.open();
  const lower = hub.propose("ann", "lower", BUG);
  lower.desk.git("commit", "-q", "--amend", "--no-edit", "--author=Nobody <nobody@example.invalid>");
  await hub.changed(hub.push(lower), "opened");
  const upper = hub.propose(
    "bob",
    "upper",
    { "src/wait.js": "x\n" },
    { base: "lower", stack: "master", isDraft: true },
  );
  expect(await hub.say(upper, "ann", "/review dismiss sixth It is not mine.")).toContain("may not decide");
  expect(hub.signed()).toEqual(["review-report"]);
});
