/**
 * The planner's step "fix the blockers". The fixer is asked, its edits are checked, and they are tested as a commit.
 * Only then does the branch move. Each stage is noted, so that this can be entered again at any of them.
 *
 * Say the first attempt fails the tests. The fixer is asked again, with its edits and the tests' output. After three
 * attempts, or the same edits twice, the loop stops.
 */

import { type FileChange, uncommittedFiles } from "../../git/diff.js";
import { readObjects } from "../../git/objects.js";
import { ABSENT_MODE } from "../../git/tree.js";
import { deciderFlags } from "../../util/commands/hints.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { commandLine, count, shortHash, someOf, sortedJson } from "../../util/text.js";
import { isTestFile } from "../fix/closeout-scope.js";
import { decideCommand } from "../target/next-command.js";
import type { Crew } from "./crew.js";
import { faultOf } from "./faults.js";
import { askFixer } from "./fixer.js";
import { changedBeneath, commitFix, fixMessage, landFix } from "./land.js";
import { type Attempt, type Fix, failedRun } from "./notes.js";
import { type FixOptions, loopCommand } from "./options.js";
import { type Dispute, Stopped } from "./outcome.js";
import { meterOf } from "./spending.js";
import type { Standing } from "./standing.js";
import { hasFailed, type TestRun, testCommit } from "./tests.js";

const MOST_ATTEMPTS = 3;

export interface Mending extends Standing {
  options: FixOptions;
  crew: Crew;
  fix: Fix;
  branch: string;
  head: string;
  /** Whether the tests fail on `head` too. It is found out once, when a fix first fails them. */
  failsWithout?: boolean;
}

function disputesIn({ answer }: Attempt, { blockers, view }: Standing): Dispute[] {
  const who = { ...deciderFlags(view.isRuled), ...view.asked.destinationFlags };
  return answer.disputed.flatMap(({ id, reason }) => {
    const blocker = blockers.find((one) => one.id === id);
    return blocker ? { id, reason, command: decideCommand(blocker, view.goal, "dismiss", who) } : [];
  });
}

/** A sound fix is paid for, so it is finished before the planner's next step, even if the user has committed since. */
export function hasFixInHand(standing: Standing): boolean {
  const { fix, blockers } = standing;
  const last = fix?.attempts.at(-1);
  if (!fix || !last || fix.commit || last.fault || failedRun(last)) return false;
  return disputesIn(last, standing).length === 0 && blockers.some(({ id }) => fix.blockers.includes(id));
}

/** Drops the attempts so far if they no longer fit the branch, and says so. */
export async function setAsideIfOutdated({
  view: { ledger },
  fix,
  notes,
  blockers,
  head,
}: Omit<Mending, "crew">): Promise<string | null> {
  const changes = fix.attempts.flatMap((attempt) => attempt.changes);
  const ids = changes.filter(({ new_mode }) => new_mode !== ABSENT_MODE).map(({ new_id }) => new_id);
  const isPruned = (await readObjects(ledger.repo.objects, ids)).includes(null);
  const changed = [...new Set(await changedBeneath(ledger.repo, head, changes))];
  const last = fix.attempts.at(-1);
  if (!last || (!isPruned && changed.length === 0)) return null;
  let words = "A fix that was never committed is lost, since Git has pruned its files.";
  if (!isPruned) {
    const { commit } = await commitFix(ledger, last.parent, last.changes, fixMessage(fix.ordinal, blockers));
    words = `A fix was set aside, since you have changed ${someOf(changed)} too. \`git show ${shortHash(commit)}\` shows it.`;
  }
  fix.attempts = [];
  notes.save("fixes");
  return words;
}

function yieldTo(options: FixOptions, files: readonly string[], more: string): Stopped {
  const reason = `You have uncommitted work in ${someOf(files)}. ${more} Commit that work or put it aside, and go on.`;
  return new Stopped("overtaken", reason, { next: loopCommand(options), next_by: "person" });
}

function problemOf(attempt: Attempt, { failsWithout }: Mending): string {
  const run = failedRun(attempt);
  const anyway = failsWithout
    ? " That fails without the fix too, in a checkout that has only the committed files and your installed dependencies."
    : "";
  return run ? `The fix fails \`${run.command}\`.${anyway}` : `The fixer ${attempt.fault?.words}`;
}

async function askOnceMore(mending: Mending): Promise<void> {
  const { view, crew, fix, notes, blockers, options, head } = mending;
  const edited = await uncommittedFiles(
    view.ledger.repo,
    blockers.flatMap(({ file }) => file ?? []),
  );
  if (edited.length > 0) throw yieldTo(options, edited, "A blocker is there, so the fixer was not started.");
  const last = fix.attempts.at(-1);
  const sound = fix.attempts.findLast(({ fault }) => !fault);
  const output = last && failedRun(last)?.output;
  const meter = meterOf(notes, options);
  const { answer, changes } = await askFixer(view, crew, {
    parent: head,
    blockers,
    upheld: fix.upheld,
    start: sound?.changes ?? [],
    last_attempt: last
      ? {
          problem: [problemOf(last, mending), output ?? []].flat().join("\n"),
          summary: last.answer.summary,
          is_in_checkout: last === sound,
        }
      : null,
    meter(role) {
      const ended = meter(role);
      options.onStep?.(
        `Fix ${fix.ordinal}: the fixer ${last ? "tries again" : `has ${count(blockers.length, "blocker")} to mend`}.`,
      );
      return ended;
    },
    again: loopCommand(options),
  });
  fix.blockers = blockers.map(({ id }) => id);
  fix.attempts.push({ answer, parent: head, changes });
  notes.save("fixes");
  options.onStep?.(
    `Fix ${fix.ordinal}: the fixer changed ${someOf(changes.map(({ path }) => path)) || "nothing"}.`,
  );
}

/** The attempt as a commit that may land: it is on top of `head`, and has passed every test. */
async function readyCommit({ view, crew, head }: Mending, attempt: Attempt): Promise<Attempt["tested"]> {
  const { tested } = attempt;
  // Tests that failed are run again, since the cause may have been mended outside the code.
  if (tested?.parent !== head || failedRun(attempt)) return undefined;
  const hasRun = (argv: string[]): boolean =>
    tested.runs.some(({ command }) => command === commandLine(argv));
  const isReady = crew.tests.every(hasRun) && (await view.ledger.repo.objects.resolveCommit(tested.commit));
  return isReady ? tested : undefined;
}

/** Null while a further attempt may do better. */
function givingUp(mending: Mending, last: Attempt): Stopped | null {
  const { fix, options, failsWithout } = mending;
  const { attempts } = fix;
  const isSame = attempts
    .slice(0, -1)
    .some(({ changes }) => sortedJson(changes) === sortedJson(last.changes));
  const sort = last.fault?.sort ?? "tests_failed";
  // A fixer that did nothing but dispute has not yet turned to what is left.
  const isHopeless = sort === "repeated" || (sort === "unchanged" && last.answer.disputed.length === 0);
  if (!isHopeless && !isSame && attempts.length < MOST_ATTEMPTS) return null;
  const run = failedRun(last);
  const reason = [
    problemOf(last, mending),
    attempts.length > 1 && `It had ${attempts.length} attempts${isSame ? ", and repeated itself" : ""}.`,
    last.answer.summary && `It said: "${last.answer.summary}"`,
    run && `The branch has not moved; \`git show ${shortHash(last.tested?.commit ?? "")}\` shows the fix.`,
    isHopeless && "Mend the blockers yourself, or dismiss one that is wrong.",
  ];
  return new Stopped(sort, reason.filter(Boolean).join(" "), {
    wasTried: isHopeless,
    test_output: run?.output,
    // Once what the tests lack is there, the fix in hand may pass.
    alternatives: [
      ...(run && failsWithout ? [loopCommand(options)] : []),
      loopCommand(options, { fresh: true }),
    ],
  });
}

function requireUndisputed(mending: Mending, last: Attempt): void {
  const disputed = disputesIn(last, mending);
  if (!disputed[0]) return;
  const kept = last.changes.length > 0 ? " Its other edits are kept, and go ahead once that is decided." : "";
  const reason = `The fixer disputes ${count(disputed.length, "blocker")}, and only a person can decide that. If you disagree, have it try again, or mend the code yourself.${kept}`;
  const alternatives = [loopCommand(mending.options, { fresh: true })];
  throw new Stopped("disputed", reason, {
    disputed,
    next: disputed[0].command,
    next_by: "person",
    alternatives,
  });
}

async function hasMoved({ view, head }: Mending): Promise<boolean> {
  return (await view.ledger.repo.objects.resolveCommit("HEAD")) !== head;
}

/** No reviewer reads the last fix, so it must also pass the tests as they were. Gives the run that shows that it does not. */
async function failureOfOldTests(
  { view, crew, blockers, head }: Mending,
  { changes }: Attempt,
): Promise<TestRun[]> {
  const isOldTest = ({ path, old_mode }: FileChange): boolean =>
    old_mode !== ABSENT_MODE && isTestFile(path) && !blockers.some(({ file }) => file === path);
  if (view.lineage.count < MAX_REVIEWS || !changes.some(isOldTest)) return [];
  const { commit } = await commitFix(
    view.ledger,
    head,
    changes.filter((change) => !isOldTest(change)),
    "trial\n",
  );
  const remark = `No review is left, so the fix must also pass without its edits to ${someOf(changes.filter(isOldTest).map(({ path }) => path))}.`;
  const failed = (await testCommit(view, commit, crew.tests)).filter(hasFailed);
  return failed.map((run) => ({ ...run, output: `${run.output}\n${remark}` }));
}

/** Commits an attempt on top of `head`, and runs the tests on that. No ref moves. */
async function commitAndTest(mending: Mending, attempt: Attempt): Promise<Attempt["tested"]> {
  const { view, crew, fix, blockers, options, head } = mending;
  const made = await commitFix(view.ledger, head, attempt.changes, fixMessage(fix.ordinal, blockers));
  options.onStep?.(`Fix ${fix.ordinal}: running ${crew.tests.map(commandLine).join(", ")}.`);
  const runs = await testCommit(view, made.commit, crew.tests);
  if (!runs.some(hasFailed)) runs.push(...(await failureOfOldTests(mending, attempt)));
  return { parent: head, ...made, runs };
}

/** Takes the last attempt one stage on: it lands if it is ready, and is tested if not. `refused` calls for another attempt. */
async function advance(mending: Mending, last: Attempt): Promise<"refused" | "ask_planner"> {
  const { view, crew, notes, blockers, options, head, branch } = mending;
  requireUndisputed(mending, last);
  last.fault = await faultOf(view, crew, blockers, last.changes);
  if (last.fault) {
    last.tested = undefined;
    notes.save("fixes");
    return "refused";
  }

  const ready = await readyCommit(mending, last);
  if (ready) {
    const inTheWay = await landFix(view.ledger, branch, ready, last.changes);
    if (inTheWay.length === 0) return "ask_planner";
    throw yieldTo(
      options,
      inTheWay,
      `The fix changes the same, so it waits as the commit ${shortHash(ready.commit)}.`,
    );
  }

  const tested = await commitAndTest(mending, last);
  // The user has committed meanwhile, so these results are of a commit that can no longer land.
  if (await hasMoved(mending)) return "ask_planner";
  last.tested = tested;
  notes.save("fixes");
  if (!failedRun(last)) return "ask_planner";
  mending.failsWithout ??= (await testCommit(view, head, crew.tests)).some(hasFailed);
  return "refused";
}

/** It returns once a fix has passed its tests, or the user has committed, so that the planner is asked before the branch moves. */
export async function mend(mending: Mending): Promise<void> {
  const { fix, options } = mending;
  while (!(await hasMoved(mending))) {
    const last = fix.attempts.at(-1);
    if (last) {
      if ((await advance(mending, last)) === "ask_planner") return;
      const stopped = givingUp(mending, last);
      if (stopped) throw stopped;
      options.onStep?.(`Fix ${fix.ordinal}: ${problemOf(last, mending)}`);
    }
    await askOnceMore(mending);
  }
}
