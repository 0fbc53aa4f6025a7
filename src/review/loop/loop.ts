/**
 * `run --fix`. It asks the planner for the next step, takes it, and asks again, until the step is to merge or is a person's.
 *
 * So the limit of three reviews, and the validation after fix 3, are the planner's. A step that cannot go on throws
 * `Stopped`, with one of the outcomes in outcome.ts.
 */

import { shortRefName } from "../../git/refs.js";
import { type Ledger, withLedger } from "../../ledger/ledger.js";
import { withRecoveredLedger } from "../../ledger/write/recovery.js";
import { reportFindings } from "../../records/record.js";
import { ReviewReportError, refusal, withSystemCode } from "../../util/errors.js";
import { commandLine, sortedJson } from "../../util/text.js";
import { inTurn } from "../run/run.js";
import { judgeGoal } from "../target/judged.js";
import { nextIn } from "../target/next-command.js";
import type { Fix } from "./notes.js";
import { checkOptions, type FixOptions, loopCommand } from "./options.js";
import { type FixCommit, type FixedRun, Stopped } from "./outcome.js";
import { costOf } from "./spending.js";
import { readStanding, type Standing } from "./standing.js";
import { Steps } from "./steps.js";

function landed({ ordinal, commit, blockers, attempts }: Fix): FixCommit[] {
  const last = attempts.at(-1);
  if (!commit || !last) return [];
  return [
    {
      review_ordinal: ordinal,
      commit,
      finding_ids: blockers,
      files: last.changes.map(({ path }) => path),
      summary: last.answer.summary || null,
      attempts: attempts.length,
      tests: last.tested?.runs.map(({ command }) => command) ?? [],
    },
  ];
}

async function summarise(
  { status, view, notes }: Standing,
  stopped: Stopped,
  warnings: Iterable<string>,
): Promise<FixedRun> {
  const { verdictOf } = await judgeGoal(view);
  const {
    next,
    next_by = "agent",
    alternatives = [],
    disputed = [],
    test_output = null,
    error,
  } = stopped.more;
  return {
    ok: status.mergeable && !error,
    outcome: stopped.outcome,
    reason: stopped.message,
    goal: view.lineage.records.length + notes.calls.length > 0 ? view.goal : null,
    reviews: view.lineage.reports.map(({ record, path, sha256 }) => ({
      review_ordinal: record.ordinal,
      verdict: verdictOf({ sha256 }).verdict,
      finding_ids: reportFindings(record).map(({ id }) => id),
      report_path: path,
      report_sha256: sha256,
    })),
    fixes: notes.fixes.flatMap(landed),
    findings: status.findings,
    disputed,
    test_output,
    ...costOf(notes.calls),
    error,
    ...(next
      ? { next, next_by, alternatives }
      : { ...nextIn(status), alternatives: [...status.alternatives, ...alternatives] }),
    warnings: [...new Set([...warnings, ...status.warnings])],
  };
}

/** All that a step could change. If it comes again, the step would only do again what it did. */
function fingerprint({ view, status, action, fix }: Standing): string {
  return sortedJson([
    view.goal,
    view.capture.head,
    status.state,
    action.do,
    status.next,
    view.pending.length,
    view.lineage.entries.length,
    fix ?? null,
  ]);
}

function requireBranch(ledger: Ledger, branch: string, options: FixOptions): void {
  if (ledger.branch === branch) return;
  const name = shortRefName(branch);
  const hint = `All that was paid for is kept. Go on with \`${commandLine(["git", "switch", name])} && ${loopCommand(options)}\`.`;
  throw refusal("stale_snapshot", `You have left the branch ${name}, so the loop has stopped.`, hint);
}

async function takeSteps(options: FixOptions, branch: string, steps: Steps): Promise<FixedRun> {
  const seen = new Set<string>();
  for (;;) {
    const ended = await withRecoveredLedger(options, async (ledger) => {
      requireBranch(ledger, branch, options);
      const standing = await readStanding(ledger, options, steps.goal);
      const state = fingerprint(standing);
      if (seen.has(state))
        throw new Stopped("repeated", "The last step changed nothing, and would only be taken again.");
      seen.add(state);
      if (standing.action.do === "merge" && standing.view.lineage.records.length > 0)
        return summarise(standing, passed(standing), steps.warnings);
      await steps.take(standing);
      return null;
    });
    if (ended) return ended;
  }
}

function passed({ status }: Standing): Stopped {
  return status.state === "clean_handoff"
    ? new Stopped(
        "validated",
        "Fix 3 has passed the tests, and so the gate passes. No reviewer has read that fix.",
      )
    : new Stopped("passed", "The gate passes.");
}

/** An error too ends with the account of what was done, once something has been paid for. */
async function afterStop(
  options: FixOptions,
  branch: string,
  steps: Steps,
  thrown: unknown,
): Promise<FixedRun> {
  const cause = withSystemCode(thrown);
  const isFailure = cause instanceof ReviewReportError;
  if (!(cause instanceof Stopped) && !(isFailure && steps.hasWorked && steps.goal !== undefined)) throw cause;
  return withLedger(options, async (ledger) => {
    requireBranch(ledger, branch, options);
    if (!isFailure)
      return summarise(
        await readStanding(ledger, options, steps.goal, cause.more.wasTried),
        cause,
        steps.warnings,
      );
    const standing = await readStanding(ledger, options, steps.goal).catch(() => null);
    if (!standing?.notes.calls.length) throw cause;
    const { code, message, hint, problems } = cause;
    const more = { error: { code, message, hint, problems }, next: loopCommand(options) };
    return summarise(standing, new Stopped("failed", message, more), steps.warnings);
  });
}

/** Reviews, has the blockers mended and tested, commits that, and reviews again. Safe to repeat, and to kill. */
export async function reviewAndFix(options: FixOptions = {}): Promise<FixedRun> {
  checkOptions(options);
  return inTurn(options, async ({ branch }) => {
    if (branch === null)
      throw refusal(
        "wrong_state",
        "HEAD is detached, so a fix would have no branch to go on.",
        `Finish any rebase first. Then run \`git switch -c BRANCH && ${loopCommand(options)}\`.`,
      );
    const steps = new Steps(options, branch);
    return takeSteps(options, branch, steps).catch((thrown: unknown) =>
      afterStop(options, branch, steps, thrown),
    );
  });
}
