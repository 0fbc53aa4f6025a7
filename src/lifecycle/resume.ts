import { sameFindings } from "../kinds/five-lens/result.js";
import { withLedger } from "../ledger/ledger.js";
import type { DecodedMember } from "../ledger/lineage.js";
import { type DestinationOptions, isLost, resolveDestination } from "../ledger/write/destination.js";
import { type Destination, setAside } from "../ledger/write/pending.js";
import { recover } from "../ledger/write/recovery.js";
import { labelOf, snapshotOf } from "../record/record.js";
import { retainPending } from "../review/conclude.js";
import { noteOnBranch } from "../review/overlap.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import { ensureRetained } from "../submit/retention.js";
import { ReviewReportError } from "../support/errors.js";
import { askTarget, type TargetOptions } from "../target/asked.js";
import { noteChange } from "../target/handoff/note.js";
import { isMerged } from "../target/merged.js";
import { closeRun } from "../target/open-run.js";
import { type SortedPending, setAsideUnusable, sortPending } from "../target/pending-records.js";
import { commandFor, requireSoundLineage, rerolled, staleRun } from "../target/refusals.js";
import { writeCommand } from "../target/result-file.js";
import { loadTarget, reloadTarget, type TargetView } from "../target/view.js";
import { type Status, statusOf } from "./status.js";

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
    const before = await loadTarget(ledger, askTarget(ledger.repo, options), { ref: asked.ref });
    requireSoundLineage(before.lineage);
    const pending = await sortPending(before);
    if (pending.fresh.length === 0) await refuseUnusable(before, pending);
    const warnings = setAsideUnusable(before, pending);

    const done = await restoreRecords(before, asked, warnings);
    for (const saved of pending.fresh) {
      const delivered = await retainPending(before, saved, saved.encoded, {
        ref: asked.ref ?? saved.ref,
        remote: asked.remote ?? saved.remote,
      });
      if (!("rival" in delivered)) {
        done.push(saved.sha256);
        warnings.push(...(delivered.warnings ?? []));
      } else if (!saysTheSame(saved.encoded, delivered.rival))
        throw rerolled(
          before,
          `Another writer has retained this ${labelOf(saved.encoded.record)} first`,
          delivered.keptAt,
        );
    }
    const view =
      done.length > 0 || before.pending.length > 0 ? await reloadTarget(before, asked.ref) : before;
    // Only an explicit flag pushes a record whose retention was complete.
    const remote = options.push || options.remote !== undefined ? asked.remote : null;
    return conclude(view, done, { ref: asked.ref, remote }, warnings);
  });
}

function saysTheSame(
  { record }: Pick<DecodedMember, "record">,
  rival: { record: DecodedMember["record"] | null } | null | undefined,
): boolean {
  if (record.kind !== "review-report") return rival?.record?.runId === record.runId;
  return (
    rival?.record?.kind === "review-report" &&
    sameFindings(record.authority.findings, rival.record.authority.findings)
  );
}

/** Asked to finish a retention that can never be finished: say why, once. */
async function refuseUnusable(view: TargetView, { stale, edited }: SortedPending): Promise<void> {
  const { ledger, lineage } = view;
  if (edited[0]) {
    const problems = edited.map((pending) => ({
      path: setAside(ledger.repo, pending),
      message: "was edited after it was saved, and is set aside here",
    }));
    throw new ReviewReportError(
      "damaged_record",
      "The pending report is not the one that was written, so it is not retained. No review was used.",
      {
        hint: `Write the result again with \`${writeCommand(view)}\`.`,
        problems,
      },
    );
  }
  for (const pending of stale) {
    const { record } = pending.encoded;
    const rival = lineage.members.find((member) => member.record?.runId === record.runId);
    if (!rival)
      throw staleRun(view, await view.driftSince(snapshotOf(record)), setAside(ledger.repo, pending));
    if (!saysTheSame(pending.encoded, rival))
      throw rerolled(
        view,
        `Another writer has retained this ${labelOf(record)} first`,
        setAside(ledger.repo, pending),
      );
  }
}

/** Rolls forward what is anchored but still pending, and puts back what the branch has lost. Gives their hashes. */
async function restoreRecords(view: TargetView, asked: Destination, warnings: string[]): Promise<string[]> {
  const { ledger, lineage, capture, delivery } = view;
  // Reports do not belong on a branch that has nothing of their change.
  const isOnTarget =
    capture.snapshot.manifest.length > 0 && !(delivery && (await isMerged(ledger, lineage, delivery)));
  const restored: string[] = [];
  for (const member of lineage.records) {
    const isPending = view.pending.some(({ sha256 }) => sha256 === member.sha256);
    const isHome = member.anchors.some(({ retainedRef }) => retainedRef === ledger.branch);
    if (!isPending && !((isOnTarget || isHome) && isLost(ledger, member))) continue;
    const retention = await ensureRetained(ledger, lineage, member, {
      ref: asked.ref,
      remote: isPending ? asked.remote : null,
      retry: commandFor(view, "resume"),
    });
    restored.push(member.sha256);
    warnings.push(...(retention.warnings ?? []));
  }
  return restored;
}

async function conclude(
  view: TargetView,
  done: readonly string[],
  destination: Destination,
  warnings: string[],
): Promise<Resumed> {
  const { ledger, lineage, freshReport, run } = view;
  if (freshReport && run && (await view.isFresh(run.snapshot))) closeRun(ledger.repo, view.runKey);
  const status = await statusOf(view);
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
          retry: commandFor(view, "resume"),
        })
      : undefined;
  const kept = member && retention && { record: member.record, sha256: member.sha256, ...retention };
  if (
    view.notedState !== status.state &&
    (view.notedState !== null || kept) &&
    view.capture.snapshot.manifest.length > 0
  ) {
    const snapshot = kept ? snapshotOf(kept.record) : view.capture.snapshot;
    warnings.push(
      ...(await noteChange(view, {
        state: status.state,
        snapshot,
        count: lineage.count,
        next: status.next,
        marks: view.marks,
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
