import { isOnDefaultBranch } from "../../gate/read/default-branch.js";
import type { WorkBase } from "../../gate/read/work-base.js";
import { findWorkBase } from "../../gate/read/work-base.js";
import { diffTrees } from "../../git/diff.js";
import { emptyTree, isObjectId } from "../../git/objects.js";
import { fullRefName } from "../../git/refs.js";
import { Renames } from "../../git/renames.js";
import type { Repository } from "../../git/repository.js";
import { uncommittedWork } from "../../git/uncommitted.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { FindLineage, FoundLineage } from "../../ledger/read/find.js";
import { type Base, isRelative } from "../../ledger/snapshot/base.js";
import { findDefaultBase } from "../../ledger/snapshot/base-choice.js";
import { bundleLocator, captureBundle } from "../../ledger/snapshot/bundle.js";
import type { Capture } from "../../ledger/snapshot/capture.js";
import { captureRules } from "../../ledger/snapshot/capture.js";
import { captureDelivery, type DeliveryCapture } from "../../ledger/snapshot/delivery.js";
import { deliveryRules } from "../../ledger/snapshot/own-files.js";
import { listPending, type Pending } from "../../ledger/write/pending.js";
import { deliveryLineage, identityHash, sha256, standaloneLineage } from "../../records/identity.js";
import { lineageKey } from "../../records/name.js";
import { type ReportRecord, snapshotOf } from "../../records/record.js";
import { EMPTY_REQUEST, headCommitOf, type TargetRequest } from "../../records/snapshot.js";
import { spell } from "../../util/commands/spell.js";
import { inBackground } from "../../util/errors.js";
import { MOST_FILES_NAMED } from "../../util/limits.js";
import { isRepositoryPath, sortedUnique } from "../../util/paths.js";
import { shortHash, sortedJson } from "../../util/text.js";
import type { AskedTarget } from "./asked.js";
import { driftSince, isFresh } from "./freshness.js";
import { newGoalName } from "./goal-name.js";
import { baseAfterMove } from "./moved-base.js";
import { type OpenRun, readRun } from "./open-run.js";
import { chooseSide, isNameTaken, type Side, type WantedSide } from "./side.js";

/** A target as it is now, and what is stored of it. */
export interface TakenTarget extends Side {
  /** Null for a standalone review. It is not the one that was asked for when that name is taken. */
  goal: string | null;
  /** The goals whose names were taken. */
  passedOver: string[];
  /** Names the open run's file. */
  runKey: string;
  capture: Capture;
  /** The same capture, when the target is a delivery. */
  delivery: DeliveryCapture | null;
  /** Nobody named the base, so it may not be the one that was meant. */
  hasDefaultBase: boolean;
  /** Where the checkout's work starts, whatever this target's base is. */
  work(): Promise<WorkBase>;
  /** The default base, if there is one. */
  defaultBase: Base | undefined;
  /** Its goal began with a named commit, against a base that is no branch. So it is no change to be merged. */
  isOfNamedCommit: boolean;
  /** The merge gate's command. It names the goal's base when the gate would pick another. */
  mergeGateCommand: string;
  run: OpenRun | null;
  pending: Pending[];
}

export interface TargetSearch extends AskedTarget {
  /** Result and candidate files, relative to the repository. */
  excluded: readonly string[];
  find: FindLineage;
  side?: WantedSide;
}

/** What was typed now, on top of how the target was asked for before. */
function mergeRequest(
  remembered: TargetRequest | undefined,
  { given, excluded }: TargetSearch,
): TargetRequest {
  const { head, ...previous } = remembered ?? EMPTY_REQUEST;
  const place = given.head ? { worktree: false } : head && !given.worktree && { head };
  return {
    ...previous,
    ...place,
    ...given,
    // A typed `--base` goes to the capture separately, which resolves it and puts it here.
    base: previous.base,
    excluded: sortedUnique([...previous.excluded, ...excluded]),
  };
}

/** A `$review-phase` report has no annex, but its authority block tells most of how it was asked for. */
export function requestOf(record: ReportRecord): TargetRequest {
  if (record.annex) return record.annex.request;
  const { normalized_target: target, accepted_bounds_identity: bounds } = record.authority;
  const base = "actual_base_ref" in target ? target.actual_base_ref : null;
  const files = record.workflow?.isNarrow ? target.inclusive_scope : [];
  const scope = files.length > MOST_FILES_NAMED ? [] : files.map((path) => `:(literal)${path}`);
  const sources = record.authority.source_paths_and_hashes.map(({ path }) => path).filter(isRepositoryPath);
  return { ...EMPTY_REQUEST, base, bounds, locator: target.locator, scope, sources };
}

export function isCheckedOut({ branch }: Ledger, base: Base): boolean {
  return fullRefName(base.name) === branch;
}

/** Whether a review's uncommitted work has been committed. Its `--worktree` then ends, so that no later file is sent unasked. */
async function isCommittedSince(repo: Repository, report: ReportRecord): Promise<boolean> {
  const { normalized_target: target } = report.authority;
  const [then, now] = await Promise.all([
    repo.objects.resolveCommit(target.kind === "delivery-git-diff" ? headCommitOf(target) : "HEAD"),
    repo.objects.resolveCommit("HEAD"),
  ]);
  if (!now || now === then || repo.layout.root === null) return false;
  const since = await diffTrees(repo, then ?? emptyTree(repo.layout.format), now);
  const committed = new Set(since.map(({ path }) => path));
  const waiting = target.inclusive_scope.filter((path) => !committed.has(path));
  if (waiting.length === target.inclusive_scope.length) return false;
  const uncommitted = new Set(waiting.length > 0 ? await uncommittedWork(repo) : []);
  return !waiting.some((path) => uncommitted.has(path));
}

/**
 * A named commit cannot be mended, so the work that follows its review is in the checkout.
 * On a branch that has a change of its own, it is that change. Elsewhere it is the change to the same files.
 */
async function requestAfter(
  repo: Repository,
  report: ReportRecord,
  isOnTopic: boolean,
): Promise<TargetRequest> {
  const { head, ...request } = requestOf(report);
  if (request.worktree && (await isCommittedSince(repo, report))) return { ...request, worktree: false };
  if (head === undefined || !isObjectId(request.base)) return request;
  if (isOnTopic) return { ...request, base: null, scope: [] };
  const files = report.authority.normalized_target.inclusive_scope;
  if (files.length > MOST_FILES_NAMED) return request;
  const isHere = async (path: string): Promise<boolean> =>
    Boolean((await repo.objects.describe([`HEAD:${path}`]))[0]);
  const [names, renames] = [new Set(files), new Renames(repo)];
  for (const path of files)
    if (!(await isHere(path))) names.add((await renames.laterName("HEAD", path, isHere)) ?? path);
  return { ...request, scope: [...names].map((path) => `:(literal)${path}`) };
}

/** Whether a request gives what `taken` gave. A given base outranks the remembered one. */
function isSameRequest(taken: TargetRequest, request: TargetRequest, givenBase: string | undefined): boolean {
  const isSameBase = givenBase !== undefined || request.base === null || request.base === taken.base;
  return isSameBase && sortedJson({ ...taken, base: null }) === sortedJson({ ...request, base: null });
}

/** A base that is no branch, such as `HEAD~1`, is not what the change merges into, so the gate is not narrowed to it. */
function gateCommand({ base, request: { head } }: DeliveryCapture, defaultBase: Base | undefined): string {
  if (base.commit === null) return spell("check", { each: true });
  const isUsual = !base.isBranch || base.commit === defaultBase?.commit;
  return spell("check", { base: isUsual ? undefined : base.name, head });
}

/** It names its range, since the default one may lack this change. */
function coverageCommand({ base, request, snapshot }: DeliveryCapture): string {
  const { fixed_point_sha: from } = snapshot.normalized_target;
  const since = base.commit === null ? from : shortHash(from);
  return spell("coverage", { at: request.head && shortHash(request.head), since });
}

/** Retained or pending. */
function newestReport({ reports }: FoundLineage, pending: readonly Pending[]): ReportRecord | undefined {
  const waiting = pending.filter(({ isOwn }) => isOwn).map(({ encoded }) => encoded?.record);
  return [...reports.map(({ record }) => record), ...waiting].findLast(
    (record) => record?.kind === "review-report",
  );
}

/** How a goal with no open run was last asked for: by its newest report, the goal that it takes over, or its handoff. */
async function requestBefore(
  repo: Repository,
  search: TargetSearch,
  lineage: FoundLineage,
  newest: ReportRecord | undefined,
  isOnTopic: boolean,
): Promise<TargetRequest | undefined> {
  if (!newest) return search.inherited ?? search.handoff?.states.at(-1)?.request;
  const isRetained = newest === lineage.reports.at(-1)?.record;
  return isRetained && !search.given.head ? requestAfter(repo, newest, isOnTopic) : requestOf(newest);
}

export async function takeDelivery(ledger: Ledger, goal: string, search: TargetSearch): Promise<TakenTarget> {
  const { repo } = ledger;
  const id = deliveryLineage(goal);
  const runKey = lineageKey(id);
  const run = readRun(repo, runKey);
  const given = search.given.base ?? undefined;
  const finding = inBackground(search.find(id, "delivery"));
  const { configured, defaultBase } = await findDefaultBase(repo, ledger.settings.base);
  const take = (request: TargetRequest, base: string | undefined): Promise<DeliveryCapture> =>
    captureDelivery(repo, goal, request, deliveryRules(ledger), { given: base, configured, defaultBase });

  // The newest report rarely asks for anything but the same, so the target is taken while the lineage is found.
  const early = await take(mergeRequest(run?.request, search), given).catch(() => null);
  if (await isNameTaken(ledger, await finding, early)) {
    const next = await takeDelivery(ledger, newGoalName(goal, sha256(goal).slice(0, 6)), search);
    return { ...next, passedOver: [goal, ...next.passedOver] };
  }
  const pending = listPending(repo, id);
  const side = await chooseSide(ledger, await finding, search.side, early, pending);
  const { lineage } = side;
  const newest = newestReport(lineage, pending);
  const isOnTopic = Boolean(
    defaultBase && !isCheckedOut(ledger, defaultBase) && early?.snapshot.manifest.length,
  );
  const remembered = run?.request ?? (await requestBefore(repo, search, lineage, newest, isOnTopic));
  const request = mergeRequest(remembered, search);
  const earlier = run?.snapshot ?? (newest && snapshotOf(newest));
  let found = search.work && Promise.resolve(search.work);
  const work = (): Promise<WorkBase> => {
    found ??= findWorkBase(ledger, defaultBase, request.worktree);
    return found;
  };
  if (given === undefined && request.head === undefined) {
    // A push moves the default base past the goal's change, but not past its blocker.
    const isKept =
      defaultBase && (await isOnDefaultBranch(ledger, defaultBase)) && (await work()).keeps === goal;
    request.base =
      request.base === null || isKept
        ? ((await work()).base?.name ?? null)
        : await baseAfterMove(ledger, request.base, defaultBase, earlier);
  }

  // The same `--base HEAD~1` again means the commit it meant then, for as long as that review is fresh.
  const earlierBase = earlier?.mode === "delivery" && earlier.normalized_target.actual_base_ref;
  const pinned = given === earlierBase && isRelative(given) ? await take(request, undefined) : null;
  let capture = pinned && earlier && isFresh(await driftSince(earlier, pinned), "delivery") ? pinned : null;
  capture ??= early && isSameRequest(early.request, request, given) ? early : await take(request, given);

  const hasDefaultBase = defaultBase?.name === capture.base.name && given === undefined;
  const requests = [capture.request, ...lineage.reports.map(({ record }) => requestOf(record))];
  const isOfNamedCommit = !capture.base.isBranch && requests.some(({ head }) => head !== undefined);
  const mergeGateCommand = isOfNamedCommit ? coverageCommand(capture) : gateCommand(capture, defaultBase);
  const bases = { hasDefaultBase, work, defaultBase, isOfNamedCommit, mergeGateCommand };
  return { goal, passedOver: [], runKey, capture, delivery: capture, ...bases, ...side, run, pending };
}

export async function takeBundle(ledger: Ledger, search: TargetSearch): Promise<TakenTarget> {
  const { repo, settings } = ledger;
  const rules = captureRules(settings);
  // The lineage changes with the list of files, so the run goes by the locator: a new file must make it stale.
  const locator = bundleLocator({ ...EMPTY_REQUEST, ...search.given });
  const runKey = lineageKey(identityHash("standalone-open-run", [locator]));
  const run = readRun(repo, runKey);
  // Without `--head`, files are always those of the work tree.
  const remembered = run ? { ...run.request, head: undefined } : undefined;
  let capture = await captureBundle(repo, mergeRequest(remembered, search), rules);
  const { normalized_target: target, accepted_bounds_hash: bounds } = capture.snapshot;
  const found = await search.find(standaloneLineage(target.locator, bounds), "standalone");
  const pending = listPending(repo, found.id);
  const side = await chooseSide(ledger, found, search.side, capture, pending);

  const sources = side.lineage.reports.at(-1)?.record.annex?.request.sources;
  if (sources?.length && !run && !search.given.sources)
    capture = await captureBundle(repo, { ...capture.request, sources }, rules);
  const noBase = {
    goal: null,
    passedOver: [],
    delivery: null,
    hasDefaultBase: false,
    work: async () => ({ base: undefined, goals: undefined, gate: undefined }),
    defaultBase: undefined,
    isOfNamedCommit: false,
    mergeGateCommand: spell("check"),
  };
  return { runKey, capture, ...noBase, ...side, run, pending };
}
