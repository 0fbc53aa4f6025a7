import { sameFindings } from "../gates/five-lens/result.js";
import { type DestinationOptions, resolveDestination } from "../ledger/destination.js";
import { withLedger } from "../ledger/ledger.js";
import type { Valid } from "../ledger/lineage.js";
import { type Destination, setAside } from "../ledger/pending.js";
import { recover } from "../ledger/recovery.js";
import { labelOf, snapshotOf } from "../record/record.js";
import { ReviewReportError } from "../support/errors.js";
import { type Envelope, envelopeOf } from "./envelope.js";
import { retainPending } from "./finish.js";
import { noteChange } from "./handoff/note.js";
import { isMerged } from "./merged.js";
import { closeRun } from "./open-run.js";
import { noteOnBranch } from "./overlap.js";
import { type SortedPending, setAsideUnusable, sortPending } from "./pending-reports.js";
import { commandFor, requireSoundLineage, rerolled, staleRun } from "./refusals.js";
import { writeCommand } from "./result-file.js";
import { ensureRetained, isLost } from "./retention.js";
import { inspect, inspectAgain, type Situation } from "./situation.js";
import { type Status, statusOf } from "./status.js";
import { askTarget, type TargetOptions } from "./target.js";

export interface ResumeOptions extends TargetOptions, DestinationOptions {}

/** A status, together with the envelope of the record that describes the target, when there is one. */
export type Resumed = Partial<Omit<Envelope, keyof Status>> &
  Status & {
    /** The records that this command retained, or put back on their branch. */
    retained: string[];
  };

/** Says where a target stands, having finished whatever a kill or a failure left half done. It never starts a review. */
export function resumeReview(options: ResumeOptions): Promise<Resumed> {
  return withLedger(options, async (ledger) => {
    await recover(ledger.repo);
    const asked = await resolveDestination(ledger, options);
    const before = await inspect(ledger, askTarget(ledger.repo, options), { ref: asked.ref });
    requireSoundLineage(before.lineage);
    const pending = await sortPending(before);
    if (pending.fresh.length === 0) await refuseUnusable(before, pending);
    const warnings = setAsideUnusable(before, pending);

    const done = await restoreRecords(before, asked, warnings);
    for (const saved of pending.fresh) {
      const delivered = await retainPending(before, saved, saved.parcel, {
        ref: asked.ref ?? saved.ref,
        remote: asked.remote ?? saved.remote,
      });
      if (!("rival" in delivered)) {
        done.push(saved.sha256);
        warnings.push(...(delivered.warnings ?? []));
      } else if (!saysTheSame(saved.parcel, delivered.rival))
        throw rerolled(
          before,
          `Another writer has retained this ${labelOf(saved.parcel.record)} first`,
          delivered.keptAt,
        );
    }
    const situation =
      done.length > 0 || before.pending.length > 0 ? await inspectAgain(before, asked.ref) : before;
    // Only an explicit flag pushes a record whose retention was complete.
    const remote = options.push || options.remote !== undefined ? asked.remote : null;
    return conclude(situation, done, { ref: asked.ref, remote }, warnings);
  });
}

function saysTheSame(
  { record }: Pick<Valid, "record">,
  rival: { record: Valid["record"] | null } | null | undefined,
): boolean {
  if (record.kind !== "review-report") return rival?.record?.runId === record.runId;
  return (
    rival?.record?.kind === "review-report" &&
    sameFindings(record.authority.findings, rival.record.authority.findings)
  );
}

/** Asked to finish a retention that can never be finished: say why, once. */
async function refuseUnusable(situation: Situation, { stale, edited }: SortedPending): Promise<void> {
  const { ledger, lineage } = situation;
  if (edited[0]) {
    const problems = edited.map((pending) => ({
      path: setAside(ledger.repo, pending),
      message: "was edited after it was saved, and is set aside here",
    }));
    throw new ReviewReportError(
      "damaged_record",
      "The pending report is not the one that was written, so it is not retained. No review was used.",
      {
        hint: `Write the result again with \`${writeCommand(situation)}\`.`,
        problems,
      },
    );
  }
  for (const pending of stale) {
    const { record } = pending.parcel;
    const rival = lineage.members.find((member) => member.record?.runId === record.runId);
    if (!rival)
      throw staleRun(
        situation,
        await situation.driftSince(snapshotOf(record)),
        setAside(ledger.repo, pending),
      );
    if (!saysTheSame(pending.parcel, rival))
      throw rerolled(
        situation,
        `Another writer has retained this ${labelOf(record)} first`,
        setAside(ledger.repo, pending),
      );
  }
}

/** Rolls forward what is anchored but still pending, and puts back what the branch has lost. Gives their hashes. */
async function restoreRecords(
  situation: Situation,
  asked: Destination,
  warnings: string[],
): Promise<string[]> {
  const { ledger, lineage, capture, delivery } = situation;
  // Reports do not belong on a branch that has nothing of their change.
  const isOnTarget =
    capture.snapshot.manifest.length > 0 && !(delivery && (await isMerged(ledger, lineage, delivery)));
  const restored: string[] = [];
  for (const member of lineage.records) {
    const isPending = situation.pending.some(({ sha256 }) => sha256 === member.sha256);
    const isHome = member.anchors.some(({ retainedRef }) => retainedRef === ledger.branch);
    if (!isPending && !((isOnTarget || isHome) && isLost(ledger, member))) continue;
    const retention = await ensureRetained(ledger, lineage, member, {
      ref: asked.ref,
      remote: isPending ? asked.remote : null,
      retry: commandFor(situation, "resume"),
    });
    restored.push(member.sha256);
    warnings.push(...(retention.warnings ?? []));
  }
  return restored;
}

async function conclude(
  situation: Situation,
  done: readonly string[],
  destination: Destination,
  warnings: string[],
): Promise<Resumed> {
  const { ledger, lineage, freshReport, run } = situation;
  if (freshReport && run && (await situation.isFresh(run.snapshot))) closeRun(ledger.repo, situation.runKey);
  const status = await statusOf(situation);
  const retained = lineage.records.filter(({ sha256 }) => done.includes(sha256));
  const newest = lineage.reports.at(-1);
  if (newest && done.includes(newest.sha256)) noteOnBranch(ledger, newest.record);

  const member =
    status.state === "clean_handoff"
      ? lineage.records.findLast(({ record }) => record.kind === "closeout")
      : (freshReport ?? retained.at(-1));
  const retention =
    member && !isLost(ledger, member)
      ? await ensureRetained(ledger, lineage, member, {
          ...destination,
          retry: commandFor(situation, "resume"),
        })
      : undefined;
  const kept = member && retention && { record: member.record, sha256: member.sha256, ...retention };
  if (
    situation.notedState !== status.state &&
    (situation.notedState !== null || kept) &&
    situation.capture.snapshot.manifest.length > 0
  ) {
    const snapshot = kept ? snapshotOf(kept.record) : situation.capture.snapshot;
    warnings.push(
      ...(await noteChange(situation, {
        state: status.state,
        snapshot,
        count: lineage.count,
        next: status.next,
        marks: situation.marks,
        kept,
      })),
    );
  }

  const envelope =
    member &&
    retention &&
    envelopeOf(member, lineage, retention, {
      ...status,
      reused: !done.includes(member.sha256),
      warnings: [...status.warnings, ...warnings],
    });
  return {
    ...status,
    warnings: [...status.warnings, ...warnings],
    ...envelope,
    overridden: status.overridden && (!member || member === freshReport),
    retained: retained.map(({ path }) => path),
  };
}
