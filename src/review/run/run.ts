// `run`, its preview and its dry run. Each is `prepare`, then `execute`, then `record`, as far as it goes.

import type { Ledger } from "../../ledger/ledger.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { awaitHolder, withLock } from "../../ledger/write/locks.js";
import type { EncodedRecord } from "../../ledger/write/pending.js";
import { recordIn } from "../../ledger/write/pending.js";
import { withRecoveredLedger } from "../../ledger/write/recovery.js";
import { sha256 } from "../../records/identity.js";
import type { Flags } from "../../util/commands/spell.js";
import type { Masker } from "../../util/credentials.js";
import { shortHash } from "../../util/text.js";
import type { Meter } from "../agents/agent.js";
import { rememberAgent } from "../agents/remembered-agent.js";
import { submitStored } from "../submit/stored.js";
import type { Submission } from "../submit/submission.js";
import { withSubmission } from "../submit/submission.js";
import { notedInHandoff } from "../submit/target-draft.js";
import { judgeGoal } from "../target/judged.js";
import { commandFor, nextIn } from "../target/next-command.js";
import type { TargetView } from "../target/view.js";
import type { Concluded } from "../write/conclude.js";
import { concludeReport, stepWhenUnchanged } from "../write/conclude.js";
import { encodeResult, shownByDiff } from "../write/write-report.js";
import { executeRun } from "./execute.js";
import { runStateOf } from "./kept-answers.js";
import type { FinishedRun, NotNeeded, Preview, Undecided } from "./outcome.js";
import { findingsOfRun, IS_REVERT, notNeeded, undecidedPreview, undecidedRun } from "./outcome.js";
import type { RunOptions, Written } from "./prepare.js";
import { prepareRun, repeatedFlags, typedCommand } from "./prepare.js";
import { recordRun, resultOfRun } from "./record.js";
import { requireRetainable } from "./retainable.js";
import type { RunPlan } from "./size.js";
import { describePlan, emptyPlan, requireAgreedSize } from "./size.js";

/** A second run of the same review waits for the first, and then finds its report, or its answers. */
export function inTurn<T>(options: RunOptions, work: (ledger: Ledger) => Promise<T>): Promise<T> {
  return withRecoveredLedger(options, (ledger) => {
    const { repo, branch } = ledger;
    const review = sha256(JSON.stringify([options.files ?? [], options.head ?? branch]));
    const lock = repo.worktreePath("runs", `${shortHash(review)}.lock`);
    const wait = (): Promise<void> => awaitHolder(repo, lock, "another `run` of this review");
    return withLock(repo, lock, () => work(ledger), wait);
  });
}

function submitInTurn<T>(options: RunOptions, work: (submission: Submission) => Promise<T>): Promise<T> {
  return inTurn(options, () => withSubmission(options, work));
}

async function finished(
  view: TargetView,
  concluded: Concluded,
  calls: number,
  mask: Masker,
  earlier: readonly string[] = [],
): Promise<FinishedRun> {
  const { envelope, record } = concluded;
  return {
    ...envelope,
    warnings: [...new Set([...earlier, ...envelope.warnings])],
    goal: record.authority.mode === "delivery" ? (record.annex?.subject ?? null) : null,
    ...(await findingsOfRun(view, concluded, calls, mask)),
  };
}

/** The content has its report. If that blocks, and nothing was fixed, the step is no longer the author's. */
async function finishedBefore(
  submission: Submission,
  { view, written, warnings, next }: Written,
): Promise<FinishedRun> {
  const submitted = await submitStored(submission, notedInHandoff(view, recordIn(written)), written);
  const run = await finished(
    view,
    await concludeReport(view, submitted, warnings),
    0,
    (await shownByDiff(view)).mask,
  );
  const { fix_first, ...rest } = run;
  if (next) return { ...rest, next };
  return submitted.reused
    ? { ...rest, ...(await stepWhenUnchanged(view, { state: run.state, ...nextIn(run) })) }
    : run;
}

/** What a loop adds to each of its reviews. */
export interface InLoop {
  /** Its own flags, for hints. */
  flags: Flags;
  meterFor(view: TargetView): Meter;
}

/** `runReview`, for a caller whose turn it is. */
export async function reviewInTurn(
  submission: Submission,
  options: RunOptions,
  loop?: InLoop,
): Promise<FinishedRun | Undecided | NotNeeded> {
  const prepared = await prepareRun(submission, options, loop?.flags);
  if ("passes" in prepared) return notNeeded(prepared, typedCommand({ ...options, whole: true }));
  if ("written" in prepared) return finishedBefore(submission, prepared);
  await requireRetainable(submission, prepared.briefing.view, (ref) =>
    typedCommand({ ...options, ref }, loop?.flags),
  );
  await requireAgreedSize(prepared);
  if (options.with && prepared.account.run_with)
    rememberAgent(submission.ledger.repo, prepared.account.run_with);
  const { view, material } = prepared.briefing;
  const frozen = await prepared.freeze.open();
  const state = runStateOf(view, prepared.freeze.snapshot);
  if (options.fresh) state.drop();
  state.dropEarlier();
  const flags = { with: prepared.account.run_with, ...repeatedFlags(options), ...loop?.flags };
  const executed = await executeRun(prepared, commandFor(view, ["run", flags]), state, loop?.meterFor(view));
  if (!executed.result) return undecidedRun(frozen, executed, material.mask);
  const concluded = await recordRun(submission, prepared, executed, executed.result);
  return finished(view, concluded, executed.paid, material.mask, frozen.warnings);
}

/** Runs the reviewers on one snapshot, and retains what the verifier accepts. Safe to repeat. */
export function runReview(options: RunOptions = {}): Promise<FinishedRun | Undecided | NotNeeded> {
  return submitInTurn(options, (submission) => reviewInTurn(submission, options));
}

/** Has the reviewers judge as `runReview` would, and records nothing. A later run of the same content uses their answers. */
export function previewReview(options: RunOptions = {}): Promise<Preview | NotNeeded> {
  const repeated = { ...options, fresh: undefined };
  const [flags, next] = [{ preview: true }, typedCommand(repeated)];
  const shown = async (
    view: TargetView,
    entry: EncodedRecord | ValidEntry,
    calls: number,
    mask: Masker,
    warnings: string[],
  ): Promise<Preview> => {
    const { findings, verdictOf } = await judgeGoal(view, { added: entry });
    const { verdict, passes } = verdictOf(entry);
    const found = await findingsOfRun(view, { record: entry.record, findings }, calls, mask);
    return { verdict, passes, ...found, undecided: [], warnings: [...new Set(warnings)], next };
  };
  return submitInTurn(options, async (submission) => {
    const prepared = await prepareRun(submission, options, flags);
    if ("passes" in prepared) return notNeeded(prepared, typedCommand({ ...options, whole: true }, flags));
    if ("written" in prepared) {
      const { view, written, warnings } = prepared;
      const entry = "encoded" in written ? written.encoded : written;
      return shown(view, entry, 0, (await shownByDiff(view)).mask, [HAS_REPORT, ...warnings]);
    }
    await requireAgreedSize(prepared);
    const { view, material, frozen } = prepared.briefing;
    const executed = await executeRun(prepared, typedCommand(repeated, flags), null);
    if (!executed.result) return undecidedPreview(frozen, executed, material.mask, next);
    const encoded = await encodeResult(view, resultOfRun(prepared, executed, executed.result));
    return shown(view, encoded, executed.paid, material.mask, [
      ...frozen.warnings,
      ...(encoded.record.annex?.warnings ?? []),
    ]);
  });
}

const HAS_REPORT = "This content has its report already, so no reviewer is called.";

/** The calls that `runReview` would make, and their sizes. It starts none, and writes nothing. */
export function planRun(options: RunOptions = {}): Promise<RunPlan> {
  return withSubmission(options, async (submission) => {
    const prepared = await prepareRun(submission, options, { "dry-run": true });
    if ("passes" in prepared) return emptyPlan(submission.ledger, [IS_REVERT]);
    return "written" in prepared ? emptyPlan(submission.ledger, [HAS_REPORT]) : describePlan(prepared);
  });
}
