import { type LedgerEntry, ofKind, runHolder } from "../../ledger/lineage.js";
import { localFinder } from "../../ledger/read/find.js";
import { type Destination, type DestinationOptions, isLost } from "../../ledger/write/destination.js";
import { recordIn, setAside } from "../../ledger/write/pending.js";
import { labelOf, snapshotOf } from "../../records/record.js";
import { spell } from "../../util/commands/spell.js";
import { refusal } from "../../util/errors.js";
import { type Status, statusOf } from "../status/status.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import { isTwin } from "../submit/retention.js";
import { submitStored } from "../submit/stored.js";
import { type Submission, withSubmission } from "../submit/submission.js";
import { type RecordRoute, resubmit, type SubmitResult } from "../submit/submit.js";
import { followingTarget, notedInHandoff } from "../submit/target-draft.js";
import { namesNoTarget, type TargetOptions } from "../target/asked.js";
import { noteChange } from "../target/handoff/note.js";
import { askOrFind, goalsInProgress } from "../target/in-progress.js";
import { isMerged, judgeGoal } from "../target/judged.js";
import { writeCommand } from "../target/next-command.js";
import { closeRun } from "../target/open-run.js";
import { type SortedPending, setAsideUnusable, sortPending } from "../target/pending-records.js";
import { requireSoundLineage, rerolled, staleRun } from "../target/refusals.js";
import { loadTarget, reloadTarget, type TargetView } from "../target/view.js";
import { putBack, putBackDeleted, recordsThatGateLacks, skippedRecords } from "./put-back.js";
import { finishUntargeted, namesDelivery, resumedAlone } from "./untargeted.js";

export interface ResumeOptions extends TargetOptions, DestinationOptions {
  /** In place of a target: the start of the SHA-256 of a record that follows none, such as an override. */
  record?: string;
}

/** A status, together with the envelope of the record that describes the target, when there is one. */
export type Resumed = Partial<Omit<Envelope, keyof Status>> &
  Status & {
    /** The records that this command retained, or put back on their branch. */
    retained: string[];
  };

/** Says where a target stands, having finished whatever a kill or a failure left half done. It never starts a review. */
export function resumeReview(options: ResumeOptions = {}): Promise<Resumed> {
  return withSubmission(options, async (submission) => {
    const { ledger } = submission;
    const asked = await submission.destination;
    // These come first, since a pending override may be what makes the target's lineage sound.
    const finished = await finishUntargeted(submission, options);
    const isOfBranch = options.record === undefined && !options.files?.length;
    const others = [...finished, ...(isOfBranch ? await putBackDeleted(submission, options.base) : [])];
    const last = others.at(-1);
    const isUnnamed = isOfBranch && namesNoTarget(options);
    const hasOneGoal = async (): Promise<boolean> =>
      (await goalsInProgress(ledger, options.base)).length === 1;
    const isAlone = last && (finished.length > 0 || (isUnnamed && !(await hasOneGoal())));
    if (isAlone && !(await namesDelivery(ledger, options)))
      return resumedAlone(ledger, last, others, finished.includes(last) ? undefined : spell("check"));

    const find = localFinder(ledger, asked.ref);
    const before = await loadTarget(ledger, await askOrFind(ledger, options), { find });
    requireSoundLineage(before.lineage);
    const pending = await sortPending(before);
    if (pending.fresh.length === 0) await refuseUnusable(before, pending);
    const warnings = setAsideUnusable(before, pending);

    const done = [...others, ...(await restoreRecords(submission, before))];
    for (const saved of pending.fresh)
      done.push(await submitStored(submission, notedInHandoff(before, recordIn(saved)), saved));
    let view = done.length + before.pending.length > 0 ? await reloadTarget(before, asked.ref) : before;
    // A record that has only just gone where it was sent is not also put where the gate wants it.
    const lacking = done.length === 0 ? await recordsThatGateLacks(view) : [];
    const needed = await putBack(ledger, lacking, ledger.settings.ref ?? ledger.branch);
    if (needed.length > 0) view = await reloadTarget(view, asked.ref);
    done.push(...needed);
    warnings.push(...done.flatMap(({ retention }) => retention.warnings ?? []));
    return conclude(submission, view, done, warnings);
  });
}

/** Asked to finish a retention that can never be finished: say why, once. */
async function refuseUnusable(view: TargetView, { stale, edited }: SortedPending): Promise<void> {
  const { ledger, lineage } = view;
  if (edited[0]) {
    const problems = edited.map((pending) => ({
      path: setAside(ledger.repo, pending),
      message: "was edited after it was saved, and is set aside here",
    }));
    const message = "The saved report was edited, so it is not committed. No review was used.";
    const hint = `Write the result again with \`${writeCommand(view)}\`.`;
    throw refusal("damaged_record", message, hint, problems);
  }
  for (const pending of stale) {
    const { record } = pending.encoded;
    const rival = runHolder(lineage, record);
    if (!rival) throw await staleRun(view, snapshotOf(record), setAside(ledger.repo, pending));
    if (!isTwin(record, rival.record)) {
      const holder = `Another command has committed this ${labelOf(record)} first`;
      throw rerolled(view, holder, setAside(ledger.repo, pending));
    }
  }
}

/** The route of a record that the ledger holds. Only `mayPush` lets it reach the remote. */
function routeAgain(view: TargetView, { ref, remote }: Destination, mayPush: boolean): RecordRoute {
  return { ...followingTarget(view), destination: { ref, remote: mayPush ? remote : null } };
}

/** Rolls forward what is anchored but still pending, and puts back what the branch has lost. */
async function restoreRecords(submission: Submission, view: TargetView): Promise<SubmitResult[]> {
  const { ledger, lineage, capture, delivery } = view;
  // Reports do not belong on a branch that has nothing of their change.
  const isOnTarget =
    capture.snapshot.manifest.length > 0 &&
    !(delivery && (await isMerged(ledger, lineage, view.defaultBase)));
  const restored = await putBack(ledger, skippedRecords(ledger, lineage));
  for (const entry of lineage.records) {
    const isPending = view.pending.some(({ sha256 }) => sha256 === entry.sha256);
    const isHome = entry.anchors.some(({ retainedRef }) => retainedRef === ledger.branch);
    if (isPending || ((isOnTarget || isHome) && isLost(ledger, entry)))
      restored.push(
        await resubmit(submission, routeAgain(view, await submission.destination, isPending), entry),
      );
  }
  return restored;
}

async function conclude(
  submission: Submission,
  view: TargetView,
  done: SubmitResult[],
  more: string[],
): Promise<Resumed> {
  const { ledger, lineage, capture, freshReport, run, notedState, fixProgress } = view;
  const isDone = ({ sha256 }: LedgerEntry): boolean => done.some(({ entry }) => entry.sha256 === sha256);
  if (freshReport && run && (await view.isFresh(run.snapshot))) closeRun(ledger.repo, view.runKey);
  const status = await statusOf(view);
  const { state, next, next_by } = status;

  const closeout = state === "clean_handoff" ? ofKind(lineage.records, "closeout").at(-1) : undefined;
  const entry = closeout ?? freshReport ?? lineage.records.findLast(isDone);
  // Only an explicit flag pushes a record whose retention was complete.
  const mayPush = Boolean(submission.options.push) || submission.options.remote !== undefined;
  const route = routeAgain(view, await submission.destination, mayPush);
  const found = entry && !isLost(ledger, entry) ? await resubmit(submission, route, entry) : undefined;
  const approval = status.approved && mayPush && ofKind(lineage.records, "approval").at(-1);
  if (approval) await resubmit(submission, route, approval);
  const kept = found && { ...found.entry, ...found.retention };
  const warnings = [...status.warnings, ...more];
  if (notedState !== state && (notedState !== null || kept) && capture.snapshot.manifest.length > 0) {
    const snapshot = kept ? snapshotOf(kept.record) : capture.snapshot;
    warnings.push(
      ...(await noteChange(view, { state, snapshot, count: lineage.count, next, fixProgress, kept })),
    );
  }
  const judged = entry && (await judgeGoal(view)).verdictOf(entry);
  return {
    ...status,
    warnings,
    ...(found &&
      judged &&
      envelopeOf({ ...found, reused: !isDone(entry) }, { state, next, next_by, judged, warnings })),
    overridden: status.overridden && (!entry || entry === freshReport),
    retained: done.map(({ retention }) => retention.path),
  };
}
