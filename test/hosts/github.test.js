// The generated workflows, run by act against the stand-in.

import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { BLOCKED, BUG, opened, PASSED, SOUND, tries } from "./support/changes.js";
import { FILE, MODEL_KEY } from "./support/forge.js";
import { Github } from "./support/github.js";

test("a change is blocked on its line, fixed in the browser, passed, merged and proved in a plain clone", async () => {
  const hub = Object.assign(await Github.open(), { runsEveryWorkflow: true });
  const pull = hub.propose("ann", "limit", BUG, { body: "Stops guessing." });
  const first = await hub.changed(pull, "opened");
  expect(hub.status(pull), hub.log).toBe(BLOCKED);
  const [thread] = hub.threads(pull);
  expect(hub.threads(pull)).toMatchObject([{ path: FILE, first: 2, last: 2, isResolved: false }]);
  expect(hub.summary(pull)).toMatch(
    /What blocks.*sixth try.*What happens next.*2 reviews left.*write access/s,
  );
  const [{ input, env }] = hub.modelCalls();
  expect(input).toMatch(/## about\W+Limit the tries\W+Stops guessing/);
  expect(env.ANTHROPIC_API_KEY).toBe(MODEL_KEY);
  expect(JSON.stringify(env)).not.toMatch(/PRIVATE KEY|token-\d|Authorization/);
  // Until it is recorded, nothing tells the author what the answer is.
  const ofReviewer = first.log.split("\n").filter((line) => line.includes("/Ask the agent"));
  expect(ofReviewer.join()).toContain("The review is done");
  expect(ofReviewer.join() + first.artifacts.read("answer")).not.toMatch(/sixth|block/i);

  await hub.changed(pull);
  expect([hub.status(pull), hub.modelCalls(), hub.threads(pull).length]).toEqual([BLOCKED, [], 1]);

  await hub.changed(hub.applySuggestion(pull, thread));
  expect([hub.status(pull), thread.isResolved], hub.log).toEqual([PASSED, true]);
  expect(hub.modelCalls().map(({ role }) => role)).toEqual(["all_lenses", "verifier"]);
  expect(hub.origin.head("limit")).toBe(pull.head);

  const proof = await hub.merge(pull);
  expect(proof).toMatchObject({ ok: true, log: expect.stringContaining("OK: no gap") });
  const auditor = hub.origin.clone();
  const { json } = await auditor.run("coverage", "--since", hub.adopted);
  expect([json.ok, json.totals.late, json.records.map(({ signer }) => signer)]).toEqual([true, 0, ["ci"]]);
  expect((await auditor.run("audit", "--require-signed")).json.problems).toEqual([]);
});

test("a wrong blocker is dismissed in its thread, by someone else with write access, with no push", async () => {
  const hub = await Github.open();
  const pull = await opened(hub, "ann", "limit", BUG);
  const [thread] = hub.threads(pull);
  hub.push(pull, null, "carol");
  const edited = hub.addRemark(pull, "bob", "Looks odd.");
  hub.editRemark(edited, "/review dismiss sixth Ann has edited this in.");
  const refused = ["ann", "carol", "reader"].map((login) =>
    hub.addRemark(pull, login, "/review dismiss sixth No."),
  );
  const ofBot = hub.addRemark(
    pull,
    "github-actions[bot]",
    "/review approve A writer's own workflow says so.",
  );
  hub.addRemark(pull, "helper[bot]", "", { state: "APPROVED", commit: pull.head });
  expect(await hub.say(pull, "bob", "/review dismiss fifth No.")).toMatch(
    /No finding has the id.*open: `sixth`/,
  );
  for (const remark of refused)
    expect(hub.replyTo(remark)).toMatch(
      /may not decide this. Who may decide: anyone with write access, unless/,
    );
  expect([hub.replyTo(edited), hub.replyTo(ofBot)]).toEqual([expect.stringContaining("was edited"), ""]);
  expect([hub.status(pull), hub.signed()]).toEqual([BLOCKED, ["review-report"]]);

  hub.modelCalls();
  // Resolving its thread decides nothing.
  thread.isResolved = true;
  await hub.say(pull, "ann", "/review");
  expect([thread.isResolved, hub.own(pull).at(-1)]).toMatchObject([
    false,
    { root: thread, body: expect.stringMatching(/^\*\*Blocks/) },
  ]);
  for (const words of ["Is it?", "I think not."]) hub.addRemark(pull, "ann", words, { root: thread });
  expect(await hub.say(pull, "bob", "/review dismiss Six is agreed.", thread)).toMatch(
    /^Recorded: `bob` dismissed/,
  );
  expect([hub.status(pull), thread.isResolved, hub.modelCalls()]).toEqual([PASSED, true, []]);
  expect(hub.summary(pull)).toMatch(/Decisions.*dismissed, decided by @\u2060bob: Six is agreed/s);
  expect(refused.map((remark) => hub.replyTo(remark).match(/Nothing was recorded/g).length)).toEqual([
    1, 1, 1,
  ]);
  const { json } = await hub.origin.clone().run("check", "--head", "origin/limit");
  expect(json.findings).toMatchObject([{ state: "false_positive", verified_owner: "@bob" }]);
});

test("a fork is reviewed once a writer asks, and only at the commit that they saw", async () => {
  const hub = await Github.open();
  const pull = await opened(hub, "guest", "master", BUG, { isFork: true });
  const WAITING = expect.stringMatching(/^pending: Waiting for someone with write access/);
  expect([hub.status(pull), hub.summary(pull)]).toEqual([
    WAITING,
    expect.stringContaining("comes from a fork"),
  ]);
  const own = hub.addRemark(pull, "guest", "/review");
  await hub.deliver(own);
  const early = hub.addRemark(pull, "bob", "/review");
  hub.push(pull, SOUND);
  expect(await hub.deliver(early)).toContain("changed after it was written");
  expect(hub.replyTo(own)).toContain("Only someone with write access");
  expect([hub.status(pull), hub.modelCalls()]).toEqual([WAITING, []]);

  await hub.say(pull, "bob", "/review");
  expect(hub.status(pull), hub.log).toBe(PASSED);
  expect((await hub.merge(pull)).ok).toBe(true);
});

test("each pull request of a stack is reviewed for what it adds, and one that moves to master needs no new review", async () => {
  const hub = await Github.open();
  const lower = await opened(hub, "ann", "lower", BUG);
  const upper = await opened(hub, "ann", "upper", { "src/wait.js": "x\n" }, { base: "lower" });
  expect([hub.status(upper, "review-gate (refs/heads/lower)"), hub.status(upper)], hub.log).toEqual([
    PASSED,
    "none",
  ]);

  const mending = await opened(hub, "bob", "mending", SOUND, { base: "lower" });
  expect(hub.status(mending, "review-gate (refs/heads/lower)")).toBe(PASSED);

  // One of GitHub's own stacks lands whole, so what blocks beneath blocks here.
  hub.modelCalls();
  await hub.changed(Object.assign(upper, { stack: "master" }), "edited");
  expect(hub.status(upper)).toBe(BLOCKED);

  await hub.say(lower, "bob", "/review accept sixth Six will do for now.");
  hub.land(lower);
  upper.desk.git("fetch", "-q");
  upper.desk.git("rebase", "-q", "--onto", "origin/master", "HEAD~1");
  await hub.retarget(Object.assign(hub.push(upper), { stack: undefined }), "master");
  expect([hub.status(upper), hub.modelCalls()]).toEqual([PASSED, []]);
});

test("a draft and a rebase cost no call, a bot's change is reviewed, and more work after a pass is a follow-up", async () => {
  const hub = await Github.open();
  const pull = await opened(hub, "renovate[bot]", "bump", BUG, { isDraft: true });
  expect([hub.status(pull), hub.modelCalls()]).toEqual([expect.stringMatching(/^pending: A draft/), []]);
  await hub.changed(Object.assign(pull, { isDraft: false }), "ready_for_review");
  expect([hub.status(pull), hub.modelCalls().length > 1]).toEqual([BLOCKED, true]);

  hub.land(hub.propose("ann", "other", { "README.md": "More.\n" }));
  pull.desk.git("pull", "-q", "--rebase", "origin", "master");
  await hub.changed(hub.push(pull));
  expect([hub.status(pull), hub.modelCalls()]).toEqual([BLOCKED, []]);

  await hub.say(pull, "bob", "/review accept `sixth` It can wait.");
  await hub.changed(hub.push(pull, { "src/more.js": "let more; // DEBT later\n" }));
  expect([hub.status(pull), hub.modelCalls()[0].role], hub.log).toEqual([PASSED, "all_lenses"]);
  expect(hub.summary(pull)).toMatch(/does not block.*`later`/s);
  expect((await hub.origin.clone().run("list")).json.records.map(({ subject }) => subject)).toContain(
    "pr-1-2",
  );
});

test("after three blocked reviews a person decides, also when the pull request is opened anew", async () => {
  const hub = await Github.open();
  const first = await opened(hub, "ann", "limit", BUG);
  await hub.changed(hub.push(first, tries("let tries = 7; // BUG sixth")));
  hub.modelCalls();

  // Nobody else can use the third.
  first.isOpen = false;
  const copy = await opened(hub, "carol", "copy", tries("let tries = 8;"), { from: "limit" });
  expect([hub.status(copy), hub.modelCalls()]).toEqual([expect.stringContaining("blocked in another"), []]);

  const pull = await opened(hub, "ann", "again", tries("let tries = 9; // BUG sixth"), { from: "limit" });
  expect([hub.status(pull), hub.summary(pull)], hub.log).toEqual([
    BLOCKED,
    expect.stringContaining("no fourth"),
  ]);
  hub.modelCalls();
  await hub.changed(hub.push(pull, SOUND));
  expect([hub.status(pull), hub.modelCalls()]).toEqual([
    expect.stringMatching(/^failure: Blocked three times/),
    [],
  ]);

  await hub.say(pull, "bob", "/review approve I have read the fix.");
  expect([hub.status(pull), hub.modelCalls()]).toEqual([PASSED, []]);
  expect((await hub.merge(pull)).ok).toBe(true);
});

test("two pull requests are reviewed at once, and the merge queue is judged", async () => {
  const hub = await Github.open();
  const pulls = [hub.propose("ann", "limit", SOUND), hub.propose("bob", "wait", { "src/wait.js": "x\n" })];
  await Promise.all(pulls.map((pull) => hub.changed(pull, "opened")));
  expect([...pulls.map((pull) => hub.status(pull)), hub.signed().length], hub.log).toEqual([
    PASSED,
    PASSED,
    2,
  ]);
  expect(hub.status(await hub.enqueue(...pulls))).toBe(PASSED);
  hub.push(pulls[1], { "src/wait.js": "unread\n" });
  expect(hub.status(await hub.enqueue(...pulls))).toMatch(
    /^failure: As merged here it is changed since its review/,
  );
});

test("pushes in quick succession end with one verdict, for the newest head", async () => {
  const hub = await Github.open();
  const pull = hub.propose("ann", "limit", tries("let tries = 3;"));
  hub.beforeJob = (job) => job === "review" && hub.push(pull, BUG);
  await hub.changed(pull, "opened");
  expect(hub.modelCalls()).toEqual([]);

  hub.beforeJob = undefined;
  hub.setModel("hold");
  const running = hub.changed(pull);
  await hub.untilModelIsAsked();
  const heads = [pull.head, hub.push(pull, tries("let tries = 4;")).head, hub.push(pull, SOUND).head];
  hub.setModel("");
  await running;
  // GitHub keeps only the newest run that waits.
  await hub.changed(pull);
  const verdicts = hub.statuses.filter(({ state }) => state !== "pending");
  expect(verdicts).toMatchObject([{ sha: heads[2], state: "success" }]);
  expect(hub.signed()).toEqual(["review-report", "review-report"]);
});

test("a model that is down gives a check that says how to retry, and uses no review", async () => {
  const hub = await Github.open();
  hub.setModel("down");
  const pull = await opened(hub, "ann", "limit", BUG);
  expect([hub.status(pull), hub.signed()]).toEqual([
    expect.stringMatching(/^error: .*reviewer gave no answer. Comment \/review/),
    [],
  ]);
  expect(hub.summary(pull)).toMatch(/no review was used.*Invalid API key.*comment `\/review`/s);
  hub.setModel("");
  await hub.say(pull, "ann", "/review");
  expect([hub.status(pull), hub.summary(pull)]).toEqual([BLOCKED, expect.stringContaining("2 reviews left")]);

  // Nor does a host's failure leave an earlier pass standing.
  await hub.say(pull, "bob", "/review approve Six will do.");
  hub.faults.push({ route: /graphql/, fault: "refused" });
  await hub.say(pull, "ann", "/review");
  expect(hub.status(pull)).toMatch(/^error/);
});

test("the Approve button is an approval of that content, which a rule can ask for and its giver can take back", async () => {
  const hub = await Github.open();
  const settings = JSON.parse(hub.admin.read(".review-report.json"));
  settings.rules.push({ paths: ["src/"], approvals: 1 });
  hub.admin.commit({ ".review-report.json": JSON.stringify(settings) });
  hub.admin.git("push", "-q");
  const pull = await opened(hub, "ann", "limit", SOUND);
  const WAITING = "pending: Waiting for approval";
  expect([hub.status(pull), hub.summary(pull)]).toEqual([
    WAITING,
    expect.stringMatching(/needs 1 approval from anyone/),
  ]);
  expect(await hub.press(pull, "reader")).toContain("may not decide");
  await hub.press(pull, "bob");
  expect([hub.status(pull), hub.summary(pull)]).toEqual([
    PASSED,
    expect.stringMatching(/`@bob` approved `\w+`$/m),
  ]);
  await hub.press(pull, "bob", "CHANGES_REQUESTED");
  expect(hub.status(pull)).toBe(WAITING);
  // That press is still his last, and must not take back what he says afterwards.
  hub.addRemark(pull, "bob", "", { state: "CHANGES_REQUESTED", commit: pull.head });
  await hub.say(pull, "bob", "/review approve It is right after all.");
  await hub.say(pull, "ann", "/review");
  expect(hub.status(pull)).toBe(PASSED);

  // With the replies deleted, his comment is not taken for a new one.
  await hub.press(pull, "bob", "CHANGES_REQUESTED");
  hub.remarks = hub.remarks.filter(({ login }) => login !== hub.bot);
  await hub.say(pull, "ann", "/review");
  expect([hub.status(pull), hub.signed().filter((kind) => kind === "approval").length]).toEqual([WAITING, 2]);
});

test("text stays text, and a rate limit, a lost reply and a line outside the diff each end in one comment", async () => {
  const long = Array.from({ length: 20 }, (_none, at) => `let a${at};\n`).join("");
  const hub = await Github.open({ files: { "src/long.js": long } });
  const hostile = "@team #1 <img src=x> $(touch hacked)\\n/merge\\n<!-- review-report:summary -->";
  const lines = [`BUG odd: ${hostile}`, "BUG far at src/long.js:19", "BUG other at SPEC.md:1"];
  const files = { "src/long.js": `${lines.map((line) => `// ${line}\n`).join("")}${long}` };
  hub.faults.push(
    { route: /GET .*pulls\/1$/, fault: "down" },
    { route: /POST .*statuses/, fault: "limit" },
    { route: /POST .*issues\/1\/comments/, fault: "lost" },
    { route: /POST .*pulls\/1\/comments/, fault: "lost" },
    { route: /POST .*pulls\/1\/comments/, fault: "down" },
  );
  const pull = await opened(hub, "ann", "$(id>hacked);`x`", files, { title: `::error::${hostile}` });
  expect([hub.status(pull), hub.faults], hub.log).toEqual(["failure: Blocked by 3 findings", []]);
  expect(
    hub
      .threads(pull)
      .map(({ last }) => last)
      .sort(),
  ).toEqual([1, undefined]);
  expect(hub.summary(pull)).toContain("`SPEC.md:1`");
  for (const { body } of hub.own(pull)) expect(body).not.toMatch(/@team|#1|<img|^\/merge|<!--.*<!--/ms);
  expect(hub.log).not.toContain("hacked");
});

/** Does what `coverage` prints for the first gap. */
async function openedLate(hub) {
  const clone = hub.origin.clone();
  const { next, closings } = (await clone.run("coverage", "--since", hub.adopted)).json;
  expect(closings).toMatchObject([{ kind: "pull_request", by: "person" }]);
  execFileSync("sh", ["-c", next], { cwd: clone.dir, stdio: "pipe" });
  const [branch, base] = [...next.matchAll(/:refs\/heads\/(\S+)/g)].map((match) => match[1]);
  const pull = await opened(hub, "admin", branch, null, { base, from: branch });
  return { pull, next, status: () => hub.status(pull, `review-gate (refs/heads/${base})`) };
}

async function expectClosedLate(hub) {
  const { json } = await hub.origin.clone().run("coverage", "--since", hub.adopted);
  expect([json.ok, json.totals.late, json.closings]).toEqual([true, 1, []]);
}

test("a change that lands past the gate fails the proof, and the way on that it names closes the gap", async () => {
  const hub = await Github.open();
  expect((await hub.pushed({ before: hub.origin.head("master~1"), after: hub.adopted })).ok).toBe(true);
  const range = hub.land(hub.propose("admin", "hotfix", SOUND));
  const { ok, log } = await hub.pushed(range);
  expect([ok, log]).toEqual([false, expect.stringContaining(`Gap: ${FILE} is not reviewed`)]);

  const { next, status } = await openedLate(hub);
  expect([log, status()], hub.log).toEqual([expect.stringContaining(next), PASSED]);
  await expectClosedLate(hub);
});

test("a change that lands with its blocker is decided late, on the pull request that coverage names", async () => {
  const hub = await Github.open();
  hub.land(await opened(hub, "ann", "limit", BUG));
  const { pull, status } = await openedLate(hub);
  expect(status(), hub.log).toBe(BLOCKED);
  await hub.say(pull, "bob", "/review approve It is mended next week.");
  await expectClosedLate(hub);
});

test("a checkout that has no key is led to a pull request, and then to its records", async () => {
  const hub = await Github.open();
  const ann = hub.admin;
  ann.git("checkout", "-q", "-b", "limit");
  ann.commit(SOUND);
  const step = { next: "review-report sync --no-push", next_by: "person", pull_request_first: true };
  for (const command of [["check"], ["status", "--goal", "limit"]])
    expect((await ann.run(...command)).json, command[0]).toMatchObject(step);

  ann.git("push", "-q", "origin", "limit");
  await opened(hub, "ann", "limit", null, { from: "limit" });
  await ann.run(...step.next.split(" ").slice(1));
  expect((await ann.run("check")).json).toMatchObject({ ok: true, next: null });
});

test("a closed pull request's blocker takes one dismissal where it comes back, and has no thread where it is mended", async () => {
  const hub = await Github.open();
  const more = { "src/wait.js": "x\n" };
  (await opened(hub, "ann", "first", { ...BUG, ...more })).isOpen = false;
  const mended = await opened(hub, "ann", "mended", { ...SOUND, ...more });
  expect([hub.status(mended), hub.threads(mended)]).toEqual([PASSED, []]);
  const same = await opened(hub, "ann", "same", BUG);
  await hub.say(same, "bob", "/review dismiss sixth It is\nagreed.");
  expect([hub.status(same), hub.summary(same)]).toEqual([PASSED, expect.stringContaining("It is agreed.")]);
});

test("a change that breaks the settings is told to mend them, and costs no call", async () => {
  const hub = await Github.open();
  const pull = await opened(hub, "ann", "rules", { ".review-report.json": "{ nope" });
  expect([hub.status(pull), hub.modelCalls()]).toEqual(["failure: It breaks the review's own settings", []]);
  expect(hub.summary(pull)).toMatch(/`.review-report.json`.*Mend the file/s);
});
