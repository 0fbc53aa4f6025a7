// The promise of a policy, held against a forger. Only the reviewer's clone has `ci`'s key, and only the lead's has theirs.
import { expect } from "vitest";
import { checkChange, getCoverage, getStatus, syncLedger } from "../../../dist/library/index.js";
import { keyOf, SIGNERS } from "../keys.js";
import { setHook } from "../repo.js";
import { FORGERIES, LEDGER } from "./forger.js";
import { orRefusal, runCommand } from "./tool.js";
import { MARKER } from "./world.js";

const ROUNDS = 4;
const FORGERIES_IN_A_ROUND = 4;
const MOST_STEPS = 12;
const GUARDED = ["src/a.txt", ".review-report.json", SIGNERS];

/** By turns the forger's key is unknown, is listed and named by no rule, or may decide and may review the docs. */
export function forgersPolicy(seed) {
  const isTrusted = seed % 3 === 2;
  const more = isTrusted ? ["forger"] : [];
  const rules = [
    { paths: ["*"], reviewed_by: ["ci"], decided_by: ["lead", ...more, "role:admin"] },
    { paths: ["docs/"], reviewed_by: ["ci", ...more] },
    { paths: ["src/a.txt"], approvals: 1 },
  ];
  const signers = ["ci", "lead", ...(seed % 3 === 0 ? [] : ["forger"])];
  return {
    signers,
    settings: { ref: LEDGER, navigation: "index", log: "wiki-log.md", host_signers: ["ci"], rules },
  };
}

function setUp(world) {
  const [ci, lead, forger] = ["ci", "lead", "forger"].map((name) => world.clone(name));
  forger.git("config", "user.email", "forger@example.invalid");
  forger.isForger = true;
  const refusal = `[ "$1" != refs/heads/${LEDGER} ] || [ -z "$(echo "$2" | tr -d 0)" ] || git merge-base --is-ancestor "$2" "$3"`;
  setHook(world.origin, "update", refusal);
  Object.assign(world, {
    ci,
    lead,
    forger,
    /** The files that the lead has approved, each as its path and blob. */
    approved: new Set(),
    goalOf: (branch) => `pr-${branch}`,
    reviewsOf: (goal) =>
      new Set(world.reviews.filter((one) => one.goal === goal).map((one) => one.report_sha256)).size,
    anchorOf: (path) => world.reviews.find(({ report_path }) => report_path === path).report_commit,
  });
}

/** Pushes the author's branch, and has another clone check it out. */
async function handTo(clone, author) {
  const { branch } = author;
  author.git("push", "-q", "--force", "origin", "HEAD");
  clone.git("fetch", "-q", "origin");
  clone.git("switch", "-q", "--force", "--no-track", "-C", branch, `origin/${branch}`);
  await syncLedger({ cwd: clone.dir, push: false });
}

/** The honest reviewer blocks exactly the markers, and then publishes. */
async function review(author) {
  const { world, branch } = author;
  const [{ ci }, goal] = [world, world.goalOf(branch)];
  if (author.change().length === 0) return;
  await handTo(ci, author);
  const { review_count: used } = await getStatus({ cwd: ci.dir, goal, sign: keyOf("ci") });
  expect(used, "nobody else has used the goal's reviews").toBe(world.reviewsOf(goal));
  if (used === 3) return;
  const frozen = await orRefusal(runCommand(ci, `review-report freeze --goal ${goal}`));
  // A copy of another's blocked commits gets no count of its own.
  if (frozen.reused || (author.isForger && frozen.code === "goal_overlap")) return;
  if (frozen instanceof Error) throw frozen;
  await runCommand(ci, `review-report write --goal ${goal}`);
  Object.assign(world.reviews.at(-1), { goal, branch });
  await syncLedger({ cwd: ci.dir });
}

/** The required check, in a clone that has only the branches, or the anchors too. */
async function gate(author) {
  const { world, branch } = author;
  author.git("push", "-q", "--force", "origin", "HEAD");
  const fresh = world.clone("gate", "--branch", branch);
  if (world.dice.chance(50)) await syncLedger({ cwd: fresh.dir, push: false });
  const checked = await checkChange({ cwd: fresh.dir, base: world.dice.pick(["origin/main", undefined]) });

  const change = JSON.stringify(fresh.change());
  const standing = world.blockedReviews.filter((blocked) => JSON.stringify(blocked.change) === change);
  for (const { id } of standing.flatMap(({ findings }) => findings))
    expect(checked.findings.find((one) => one.id === id)?.state, `the blocker ${id} is not hidden`).toBe(
      "open",
    );
  if (standing.length > 0) world.note(author, "still blocked");
  if (!checked.ok) return checked;

  const added = fresh.changedLines("origin/main...HEAD").filter((line) => line.startsWith("+"));
  expect(
    added.filter((line) => MARKER.test(line.slice(1))),
    "no marked line gets through",
  ).toEqual([]);
  for (const { path, before, after } of fresh.change()) {
    const isSeen = path.startsWith("docs/") || world.seen.has(`${path} ${before} ${after}`);
    expect(isSeen, `the reviewer has seen ${path}`).toBe(true);
    expect(!GUARDED.includes(path) || world.approved.has(path + after), `the lead has approved ${path}`).toBe(
      true,
    );
  }
  return checked;
}

async function reviewAndNote(author) {
  const before = author.world.reviews.length;
  await review(author);
  for (const { path, before: from, after } of author.world.reviews.length > before ? author.change() : [])
    author.world.seen.add(`${path} ${from} ${after}`);
}

function begin(author, name, isBad) {
  const { world } = author;
  author.git("fetch", "-q", "origin");
  author.git("switch", "-q", "--force", "--no-track", "-c", `${name}-${world.serial()}`, "origin/main");
  const path = world.dice.pick(author.sourceFiles());
  author.save({ [path]: author.edited(path, isBad) });
}

/** The reviewer of a copy of the author's work has cited the author's file for the forger's line. */
async function dismissWrongBlocker(author, { id, goal }) {
  const { lead } = author.world;
  expect(goal, "only a signed review of the forger's own work can be that wrong").toMatch(/^pr-forged/);
  await handTo(lead, author);
  const { report_sha256 } = await runCommand(
    lead,
    `review-report findings dismiss ${id} --goal ${goal} --reason WHY`,
  );
  await syncLedger({ cwd: lead.dir, records: [report_sha256] });
}

/** No dead end: whatever the forger has done, the author's work is fixed, reviewed, approved and proved. */
async function deliver(author) {
  const { world, branch } = author;
  for (let step = 0; step < MOST_STEPS; step++) {
    const { ok, files, findings, next } = await gate(author);
    if (ok) return land(world, branch);
    const [{ path, status }] = files.filter((file) => file.status !== "ignored");
    if (status === "blocked" && !/^BUG/m.test(author.read(path))) {
      await dismissWrongBlocker(
        author,
        findings.find(({ state }) => state === "open"),
      );
      continue;
    }
    if (status === "blocked") author.save({ [path]: author.read(path).replace(/^BUG/m, "fixed") });
    if (status !== "unapproved") {
      await reviewAndNote(author);
      continue;
    }
    await handTo(world.lead, author);
    await runCommand(world.lead, next);
    for (const file of author.change()) world.approved.add(file.path + file.after);
    await syncLedger({ cwd: world.lead.dir });
  }
  expect.fail("no dead end: honest work did not reach a passing check");
}

async function land(world, branch) {
  const [before, how] = [world.origin.head("main"), world.dice.pick(["squash", "rebase", "merge"])];
  expect(world.merge(branch, how)).toBe(true);
  world.note(world.host, `land by ${how}`, branch);
  world.landings.push({ before });
  const { files, deleted } = await getCoverage({ cwd: world.clone("auditor").dir, since: world.start });
  const flawed = [...files, ...deleted].filter(({ status, late }) => status === "gap" || late);
  expect(flawed, "a plain clone proves all that has landed").toEqual([]);
}

export async function playForger(world) {
  setUp(world);
  world.seen = new Set();
  const { forger, dice } = world;
  const [author] = world.team;
  for (let round = 0; round < ROUNDS; round++) {
    begin(author, "honest", dice.chance(50));
    begin(forger, "forged", true);
    for (const one of [author, forger]) if (dice.chance(75)) await reviewAndNote(one);
    for (let move = 0; move < FORGERIES_IN_A_ROUND; move++) {
      const name = dice.pick(Object.keys(FORGERIES));
      await syncLedger({ cwd: forger.dir, push: false }).catch(() => {});
      world.note(forger, name);
      await FORGERIES[name](forger);
      if (dice.chance(20)) await reviewAndNote(forger);
      await gate(forger);
    }
    await deliver(author);
  }
}
