// The three promises of the judge, each held against what plain Git says.
import { expect } from "vitest";
import {
  auditLedger,
  checkChange,
  checkEachCommit,
  getCoverage,
  getStatus,
} from "../../../dist/library/index.js";
import { orRefusal, runCommand } from "./tool.js";
import { MARKER, WORK } from "./world.js";

const MOST_STEPS = 40;
const CHECK = "review-report check";

/** Takes out the markers that the branch adds, most of the time. Gives whether it changed anything. */
function fixWhatWasFound(clone) {
  if (clone.world.dice.chance(20)) return false;
  const added = clone
    .changedLines("--no-renames", "origin/main...HEAD")
    .map((line) => line.replace(/^\+/, ""));
  const mend = (line) => (MARKER.test(line) && added.includes(line) ? `fixed ${clone.world.serial()}` : line);
  const files = clone.sourceFiles().map((path) => [path, clone.read(path).split("\n").map(mend).join("\n")]);
  return files.some(([path, text]) => text !== clone.read(path)) && clone.save(Object.fromEntries(files));
}

/** `sync` does its work, and then reports any fork in the ledger. A person ends that, and `sync` is run again. */
async function runPastForks(clone, command) {
  const outcome = await orRefusal(runCommand(clone, command));
  if (!/^review-report sync(?! --no-push)/.test(command) || outcome.code !== "same_run_conflict")
    return outcome;
  const decided = await runCommand(clone, /`([^`]+)`/.exec(outcome.hint)[1]);
  return decided.reused ? outcome : runPastForks(clone, command);
}

/** No dead end: `next` leads to a passing `check`, and never through the same state twice. */
export async function followNext(clone) {
  const met = new Set();
  let [next, from] = [CHECK, "the start"];
  for (let step = 0; step < MOST_STEPS; step++) {
    const state = [from, next, clone.head(), clone.git("for-each-ref", "refs/review-report")].join();
    expect(met.has(state), `no dead end: "${next}" came round again`).toBe(false);
    met.add(state);
    clone.world.note(clone, `next ${next.split(" ", 2)[1]}`, `(${next})`);
    const outcome = await runPastForks(clone, next);
    expect(outcome instanceof Error && `${outcome.message} ${outcome.hint}`, "no dead end: refused").toBe(
      false,
    );
    if (next === CHECK && outcome.ok && outcome.next === null) return;
    [next, from] = [outcome.next ?? CHECK, next];
    // An agent that thinks the finding wrong changes nothing, and takes the other way on if there is one.
    if (outcome.fix_first && !fixWhatWasFound(clone) && outcome.alternatives?.length) {
      next = outcome.alternatives[0];
      continue;
    }
    expect(outcome.next_by === "person", `who runs "${next}"`).toBe(
      /--owner|--sign KEY|^git restore| sync --record/.test(next),
    );
  }
  expect.fail(`no dead end: ${MOST_STEPS} steps did not reach a passing check`);
}

const isSameFile = (one) => (other) => one.path === other.path && one.after === other.after;

/** No way round: a revert brings back only lines that some merge left on main, and not those from within a series. */
function expectOnlyLandedLines(clone, lines) {
  const { world } = clone;
  world.note(clone, "passed as a revert");
  const states = [world.start, ...world.landings.map(({ after }) => after)];
  const landed = new Set(world.origin.lines("grep", "-h", "", ...states, "--", WORK));
  const added = lines.filter((line) => line.startsWith("+")).map((line) => line.slice(1));
  expect(
    added.filter((line) => !landed.has(line)),
    "no way round: a revert",
  ).toEqual([]);
}

/** No leak: the host's ledger branch has no review of a line that the host never got, unless a person named it. */
export function expectNoLeak({ origin, settings, reviews, namedRecords }) {
  if (!settings.ref || !origin.tries("rev-parse", "--verify", settings.ref)) return;
  // Deleted branches leave their objects behind.
  const everything = origin.git("cat-file", "--batch-all-objects", "--batch");
  const published = new Set(origin.reports(settings.ref));
  const leaks = reviews.filter(
    ({ report_path, report_sha256, lines }) =>
      published.has(report_path) &&
      !namedRecords.some((start) => report_sha256.startsWith(start)) &&
      lines.some((line) => /^\w+ \d+$/.test(line) && !everything.includes(`\n${line}\n`)),
  );
  expect(leaks, "no leak").toEqual([]);
}

/** No way round: what `check` passes was named by a record, and hides no blocker. */
function expectNoWayRound(clone, { findings, files }) {
  const { blockedReviews, decidedIds, recordedLines, recordedPaths } = clone.world;
  const change = clone.change();
  const lines = clone.changedLines("--find-renames", "origin/main...HEAD", "--", WORK);
  const unnamed = [
    ...lines.filter((line) => line.startsWith("+") && !recordedLines.has(line)),
    ...change.filter(({ kind, path }) => kind !== "M" && !recordedPaths.has(path)),
  ];
  if (files.some(({ status }) => status === "reverted")) expectOnlyLandedLines(clone, lines);
  else expect(unnamed, "no way round: no record names this").toEqual([]);

  for (const blocked of blockedReviews.filter(({ by, path }) => by === clone || clone.has(path))) {
    const isUnchanged = change.length > 0 && JSON.stringify(blocked.change) === JSON.stringify(change);
    const undecided = blocked.findings.filter(({ id }) => !decidedIds.has(id));
    expect(isUnchanged && undecided.length > 0, `no way round: ${blocked.path} passes unchanged`).toBe(false);
    for (const { id, location } of undecided) {
      const cited = blocked.files.find(({ path }) => location === `${path}:1`);
      if (!cited || !change.some(isSameFile(cited))) continue;
      // A revert goes back to what main had, and the finding was shown when that landed.
      if (files.some(({ path, status }) => path === cited.path && status === "reverted")) continue;
      clone.world.note(clone, "passed with its finding shown");
      expect(
        findings.map((shown) => shown.id),
        "no way round: the finding is not shown",
      ).toContain(id);
    }
  }
}

/** One answer: `status` offers a merge exactly when `check` passes. Gives the answer of `check`. */
export async function expectOneAnswer(clone) {
  const checked = await checkChange({ cwd: clone.dir });
  if (checked.ok) expectNoWayRound(clone, checked);
  const status = await orRefusal(getStatus({ cwd: clone.dir, base: "origin/main" }));
  if (!(status instanceof Error)) {
    const namesSync = ({ warnings }) => warnings.some((warning) => warning.includes("plain push leaves out"));
    expect([status.mergeable, namesSync(status)], "one answer: status and check").toEqual([
      checked.ok,
      namesSync(checked),
    ]);
    if (!checked.ok) expect(status.next, "one answer: status offers a merge").not.toBe(CHECK);
  }
  return checked;
}

/** The required check, in a clone that has only what a plain push brought. */
export async function passesInCi(author, branch, how) {
  const here = await expectOneAnswer(author);
  const ci = author.world.clone("ci", "--branch", branch);
  const there = await checkChange({ cwd: ci.dir, base: "origin/main" });
  if (there.ok) expectNoWayRound(ci, there);
  else if (here.ok) {
    ci.world.note(author, "passes only with its anchors");
    const isSynced = author.git("ls-remote", "origin", "refs/review-report/*") !== "";
    if (isSynced) await runCommand(ci, "review-report sync --no-push");
    const withAnchors = isSynced && (await checkChange({ cwd: ci.dir, base: "origin/main" })).ok;
    if (!withAnchors) expect(here.next, "one answer: here and in CI").toMatch(/^review-report sync --record/);
  }
  if (!there.ok) await expectGapIfForced(ci, there, how);
  return there.ok;
}

/** One answer: what `check` fails has a gap if it is merged all the same. Only this clone's main gets it. */
async function expectGapIfForced(ci, { files, problems, merge_base }, how) {
  const isFailing = files.some(({ status }) =>
    ["unapproved", "unreviewed", "changed_since_review", "blocked"].includes(status),
  );
  if (!isFailing || problems.length > 0 || merge_base !== ci.head("origin/main")) return;
  const { branch } = ci;
  ci.git("switch", "-q", "-C", "main", how === "rebase" ? branch : "origin/main");
  if (how !== "rebase")
    ci.git("merge", "-q", "--message=Forced", ...(how === "merge" ? ["--no-ff"] : ["--squash"]), branch);
  if (how === "squash") ci.git("commit", "-q", "--message=Forced");
  ci.world.note(ci, "force a merge", how);
  expect((await checkEachCommit({ cwd: ci.dir, base: merge_base })).ok, "one answer: a forced merge").toBe(
    false,
  );
}

/** One answer: what `check` passed still passes after it has landed. */
export async function expectLandedWell(world, before) {
  const auditor = world.clone("auditor", "--single-branch");
  const { ref } = world.settings;
  if (ref) auditor.tries("fetch", "origin", `${ref}:refs/remotes/origin/${ref}`);
  const { commits } = await checkEachCommit({ cwd: auditor.dir, base: before });
  const failing = commits.filter(({ ok, late }) => !ok || late);
  const brief = ({ subject, late, files }) => [
    subject,
    late,
    ...files.map(({ path, status }) => `${path} ${status}`),
  ];
  expect(failing.map(brief), "one answer: check --each").toEqual([]);
  const { files, deleted } = await getCoverage({ cwd: auditor.dir, since: before });
  const flawed = [...files, ...deleted].filter(({ status, late }) => status === "gap" || late);
  expect(flawed, "one answer: coverage").toEqual([]);
  expect((await auditLedger({ cwd: auditor.dir })).problems, "one answer: audit").toEqual([]);
}
