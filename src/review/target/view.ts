import { resolve } from "node:path";
import type { ProposalRecords } from "../../gate/judge-branch.js";
import { recordsAround } from "../../gate/judge-branch.js";
import { type BranchPast, type BranchRange, readBranchPast } from "../../gate/read/branch.js";
import type { FileChange } from "../../git/diff.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { type FoundLineage, localFinder } from "../../ledger/read/find.js";
import { type ReportRecord, snapshotOf } from "../../records/record.js";
import type { Snapshot } from "../../records/snapshot.js";
import { inBackground } from "../../util/errors.js";
import { remember } from "../../util/groups.js";
import { pathWithin } from "../../util/paths.js";
import type { AskedTarget } from "./asked.js";
import { type Drift, driftSince, isFresh } from "./freshness.js";
import { readHandoff, readOwnHandoffs } from "./handoff/files.js";
import type { FixProgress, Handoff } from "./handoff/format.js";
import { isCheckedOut, type TakenTarget, type TargetSearch, takeBundle, takeDelivery } from "./take.js";

/** Everything that is known of one target: in Git, pending, in the handoff, and in the work tree now. */
export interface TargetView extends TakenTarget {
  ledger: Ledger;
  asked: AskedTarget;
  /** The goal, or a standalone review's locator. */
  subject: string;
  handoffFile: string | null;
  fixProgress: FixProgress;
  /** The state that the handoff last recorded, if any. */
  notedState: string | null;
  /** The newest report that still describes the target. */
  freshReport: ValidEntry<ReportRecord> | null;
  /** The records that the gate can see of this branch. */
  records(): Promise<ProposalRecords>;
  /** What has happened on this branch since the default base. */
  past(): Promise<BranchPast>;
  driftSince(frozen: Snapshot): Promise<Drift>;
  isFresh(frozen: Snapshot): Promise<boolean>;
}

/** A path that comes from a record is followed only to a file that is this lineage's handoff already. */
function rememberedHandoff(
  { repo }: Ledger,
  known: TakenTarget,
): { file: string; handoff: Handoff | null } | null {
  const path = known.capture.request.handoff;
  const file =
    known.run?.handoffFile ??
    (path && pathWithin(repo.root, resolve(repo.root, path)) === path ? resolve(repo.root, path) : null);
  if (!file || !/\.(?:md|mdx|markdown)$/i.test(file)) return null;
  const handoff = readHandoff(file, path ?? file);
  return handoff?.states.at(-1)?.review_lineage_id === known.lineage.id ? { file, handoff } : null;
}

function readFixProgress(
  handoffs: readonly (Handoff | null | undefined)[],
  { id, count }: FoundLineage,
): Pick<TargetView, "fixProgress" | "notedState"> {
  const entries = handoffs
    .flatMap((handoff) => handoff?.states.at(-1) ?? [])
    .filter((entry) => entry.review_lineage_id === id);
  const newest = entries.sort((left, right) => left.at.localeCompare(right.at)).at(-1);
  const ordinals = new Set(entries.flatMap(({ fix }) => fix.started));
  const started = [...ordinals].filter((ordinal) => ordinal <= count).sort();
  // Marks made at another count belong to a repair that is over, or that Git knows nothing of.
  const fixProgress =
    newest?.review_count === count ? { ...newest.fix, started } : { started, active: false, failing: [] };
  return { fixProgress, notedState: newest?.state ?? null };
}

/** Reads, and writes nothing. By default it knows only what this clone has. */
export async function loadTarget(
  ledger: Ledger,
  asked: AskedTarget,
  more: Partial<TargetSearch> = {},
): Promise<TargetView> {
  const { goal: named, handoffFile: file, handoff } = asked;
  const search = { ...asked, excluded: [], find: localFinder(ledger, null), ...more };
  const known = await (named === null ? takeBundle(ledger, search) : takeDelivery(ledger, named, search));
  const { goal, capture, delivery, lineage } = known;
  const caller = goal === null ? null : file ? { file, handoff } : rememberedHandoff(ledger, known);
  const handoffs = goal === null ? [] : [...readOwnHandoffs(ledger.repo, lineage.id), caller?.handoff];

  let found: Promise<ProposalRecords> | undefined;
  const records = (): Promise<ProposalRecords> => {
    found ??= inBackground(recordsAround(ledger, delivery?.base.commit ?? null, capture.head));
    return found;
  };
  let read: Promise<BranchPast> | undefined;
  const past = (): Promise<BranchPast> => {
    read ??= inBackground(
      readBranchPast(ledger, rangeOf(ledger, known), async () => (await records()).index),
    );
    return read;
  };
  let beneath: Promise<FileChange[]> | undefined;
  const drifts = new Map<string, Promise<Drift>>();
  const measure = async (frozen: Snapshot): Promise<Drift> => {
    const baseMoved =
      frozen.mode === "delivery" &&
      frozen.normalized_target.fixed_point_sha !== delivery?.snapshot.normalized_target.fixed_point_sha;
    if (delivery && baseMoved) beneath ??= past().then((branch) => changesBeneath(branch, lineage));
    return driftSince(frozen, capture, baseMoved ? await beneath : []);
  };
  const drift = (frozen: Snapshot): Promise<Drift> => {
    const key = frozen.snapshot_hash + frozen.source_set_hash + frozen.accepted_bounds_hash;
    return remember(drifts, key, () => measure(frozen));
  };
  const fresh = async (frozen: Snapshot): Promise<boolean> => isFresh(await drift(frozen), frozen.mode);

  let freshReport: TargetView["freshReport"] = null;
  for (const report of lineage.reports.toReversed()) {
    if (!freshReport && (await fresh(snapshotOf(report.record)))) freshReport = report;
  }
  return {
    ...known,
    ledger,
    asked,
    subject: goal ?? capture.snapshot.normalized_target.locator,
    handoffFile: caller?.file ?? null,
    ...readFixProgress(handoffs, lineage),
    freshReport,
    records,
    past,
    driftSince: drift,
    isFresh: fresh,
  };
}

/** Work on the default base itself, as with `--base HEAD~1`, has only its own base to go by. */
function rangeOf(ledger: Ledger, { delivery, defaultBase }: TakenTarget): BranchRange {
  if (!delivery) return { base: null, from: "", head: null, paths: new Set() };
  const {
    head,
    base,
    request,
    snapshot: { normalized_target: target },
  } = delivery;
  const isOnBase =
    !defaultBase?.commit ||
    (!request.head &&
      ((defaultBase.commit === head && base.commit !== head) || isCheckedOut(ledger, defaultBase)));
  return {
    base: isOnBase ? base.commit : defaultBase.commit,
    from: target.fixed_point_sha,
    head,
    paths: new Set(target.inclusive_scope),
  };
}

/** What other goals on this branch had reviewed by the time of this goal's newest report. */
function changesBeneath({ goals }: BranchPast, own: FoundLineage): FileChange[] {
  const until = own.reports.at(-1)?.record.reviewedAt ?? "";
  return [...goals.values()]
    .flat()
    .filter(({ lineage, reviewedAt }) => lineage !== own.id && reviewedAt <= until)
    .map(snapshotOf)
    .flatMap((snapshot) => (snapshot.mode === "delivery" ? snapshot.manifest : []));
}

/** The same target after something has happened. The settled request stands in for the flags, since a relative base may mean another commit by now. */
export function reloadTarget(view: TargetView, ref: string | null = null): Promise<TargetView> {
  const { ledger, asked, capture, handoffFile } = view;
  const handoff = handoffFile ? readHandoff(handoffFile, handoffFile) : null;
  const search = {
    excluded: capture.request.excluded,
    find: localFinder(ledger, ref),
    side: view.lineage.isAdvice ? "own" : "counted",
  } as const;
  return loadTarget(ledger, { ...asked, given: capture.request, handoffFile, handoff }, search);
}
