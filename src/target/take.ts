import type { Ledger } from "../ledger/ledger.js";
import { usualBase } from "../ledger/read/base-choice.js";
import type { FindLineage, FoundLineage } from "../ledger/read/find.js";
import { listPending, type Pending } from "../ledger/write/pending.js";
import { deliveryLineage, identityHash, standaloneLineage } from "../record/identity.js";
import { lineageKey } from "../record/name.js";
import { type ReportRecord, snapshotOf } from "../record/record.js";
import { EMPTY_REQUEST, type TargetRequest } from "../record/snapshot.js";
import { captureRules } from "../settings/layout.js";
import { type Base, isRelative } from "../snapshot/base.js";
import { bundleLocator, captureBundle } from "../snapshot/bundle.js";
import type { Capture } from "../snapshot/capture.js";
import { captureDelivery, type DeliveryCapture } from "../snapshot/delivery.js";
import { driftSince, isFresh } from "../snapshot/freshness.js";
import { inBackground } from "../support/errors.js";
import { sortedUnique } from "../support/paths.js";
import { shellFlag, sortedJson } from "../support/text.js";
import type { AskedTarget } from "./asked.js";
import { type OpenRun, readRun } from "./open-run.js";

/** A target as it is now, and what is stored of it. */
export interface TakenTarget {
  /** Names the open run's file. */
  runKey: string;
  capture: Capture;
  /** The same capture, when the target is a delivery. */
  delivery: DeliveryCapture | null;
  /** Nobody named the base, so it may not be the one that was meant. */
  hasUsualBase: boolean;
  /** The merge gate's command. It names the goal's base when the gate would pick another. */
  mergeGateCommand: string;
  lineage: FoundLineage;
  run: OpenRun | null;
  pending: Pending[];
}

export interface TargetSearch {
  /** Result and candidate files, relative to the repository. */
  excluded?: readonly string[];
  /** Default: only what this clone has. */
  find?: FindLineage;
}

function mergeRequest(
  remembered: TargetRequest | undefined,
  given: Partial<TargetRequest>,
  excluded: readonly string[],
): TargetRequest {
  const base = remembered ?? EMPTY_REQUEST;
  return { ...base, ...given, base: base.base, excluded: sortedUnique([...base.excluded, ...excluded]) };
}

/** A `$review-phase` report has no annex, but its authority block tells most of how it was asked for. */
function requestOf(record: ReportRecord): TargetRequest {
  const { normalized_target: target, accepted_bounds_identity: bounds } = record.authority;
  return (
    record.annex?.request ?? {
      ...EMPTY_REQUEST,
      base: "actual_base_ref" in target ? target.actual_base_ref : null,
      bounds,
      locator: target.locator,
    }
  );
}

/** Whether a capture is what `request` would give. A given base outranks the remembered one. */
function isSameRequest(
  { request: taken }: DeliveryCapture,
  request: TargetRequest,
  givenBase: string | undefined,
): boolean {
  const isSameBase = givenBase !== undefined || request.base === null || request.base === taken.base;
  return isSameBase && sortedJson({ ...taken, base: null }) === sortedJson({ ...request, base: null });
}

/** A base that is no branch, such as `HEAD~1`, is not what the change merges into, so the gate is not narrowed to it. */
function gateCommand({ base }: DeliveryCapture, usual: Base | undefined): string {
  if (base.commit === null) return "review-report check --each";
  const isUsual = !base.isBranch || base.commit === usual?.commit;
  return `review-report check${isUsual ? "" : ` ${shellFlag("--base", base.name)}`}`;
}

export async function takeDelivery(
  ledger: Ledger,
  goal: string,
  asked: AskedTarget,
  search: Required<TargetSearch>,
): Promise<TakenTarget> {
  const { repo } = ledger;
  const id = deliveryLineage(goal);
  const runKey = lineageKey(id);
  const run = readRun(repo, runKey);
  const given = asked.given.base ?? undefined;
  const lineageSearch = inBackground(search.find(id, "delivery"));
  const { configured, usual } = await usualBase(repo, ledger.settings.base);
  const rules = captureRules(ledger.settings);
  // The newest report rarely asks for anything but the same, so the target is taken while the lineage is found.
  const likely = mergeRequest(run?.request, asked.given, search.excluded);
  const [early, lineage] = await Promise.all([
    captureDelivery(repo, goal, likely, rules, { given, configured, usual }).catch(() => null),
    lineageSearch,
  ]);
  const pending = listPending(repo, id);

  const newest = [...lineage.reports, ...pending.filter(({ isOwn }) => isOwn).map(({ encoded }) => encoded)]
    .map((kept) => kept?.record)
    .findLast((record) => record?.kind === "review-report");
  const request = mergeRequest(
    run?.request ?? (newest ? requestOf(newest) : asked.handoff?.states.at(-1)?.request),
    asked.given,
    search.excluded,
  );
  const take = (base: string | undefined): Promise<DeliveryCapture> =>
    captureDelivery(repo, goal, request, rules, { given: base, configured, usual });
  const isLikely = early && isSameRequest(early, request, given);

  // The same `--base HEAD~1` again means the commit it meant then, for as long as that review is fresh.
  const earlier = run?.snapshot ?? (newest && snapshotOf(newest));
  const isRepeat =
    given !== undefined &&
    isRelative(given) &&
    earlier?.mode === "delivery" &&
    earlier.normalized_target.actual_base_ref === given;
  const pinned = isRepeat ? await take(undefined) : null;
  const capture =
    pinned && earlier && isFresh(await driftSince(earlier, pinned), "delivery")
      ? pinned
      : isLikely
        ? early
        : await take(given);
  return {
    runKey,
    capture,
    delivery: capture,
    hasUsualBase: usual?.name === capture.base.name && given === undefined,
    mergeGateCommand: gateCommand(capture, usual),
    lineage,
    run,
    pending,
  };
}

export async function takeBundle(
  ledger: Ledger,
  asked: AskedTarget,
  search: Required<TargetSearch>,
): Promise<TakenTarget> {
  const { repo } = ledger;
  const rules = captureRules(ledger.settings);
  // The lineage changes with the list of files, so the run goes by the locator: a new file must make it stale.
  const runKey = identityHash("standalone-open-run", [
    bundleLocator({ ...EMPTY_REQUEST, ...asked.given }),
  ]).slice(0, 20);
  const run = readRun(repo, runKey);
  let capture = await captureBundle(repo, mergeRequest(run?.request, asked.given, search.excluded), rules);
  const id = standaloneLineage(
    capture.snapshot.normalized_target.locator,
    capture.snapshot.accepted_bounds_hash,
  );
  const lineage = await search.find(id, "standalone");
  const sources =
    run || asked.given.sources ? [] : (lineage.reports.at(-1)?.record.annex?.request.sources ?? []);
  if (sources.length > 0) capture = await captureBundle(repo, { ...capture.request, sources }, rules);
  return {
    runKey,
    capture,
    delivery: null,
    hasUsualBase: false,
    mergeGateCommand: "review-report check",
    lineage,
    run,
    pending: listPending(repo, id),
  };
}
