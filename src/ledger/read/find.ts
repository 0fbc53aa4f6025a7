import { PartialClone } from "../../git/partial-clone.js";
import { fullRefName, isValidRefName, listRefs, type Ref, shortRefName } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import type { TreeFile } from "../../git/tree.js";
import { allKinds, fileLayouts } from "../../records/registry.js";
import type { Snapshot } from "../../records/snapshot.js";
import type { FileLayout } from "../../records/storage.js";
import { LEDGER_FILES } from "../../records/storage.js";
import type { Policy } from "../../settings/policy.js";
import type { Settings } from "../../settings/settings.js";
import { USUAL_LEDGER } from "../../settings/settings.js";
import { inBackground, unlessFailing } from "../../util/errors.js";
import { fileName } from "../../util/paths.js";
import { shortHash } from "../../util/text.js";
import {
  ANCHORS,
  type Anchor,
  type AnchorContent,
  anchorFolder,
  FETCHED_ANCHORS,
  fetchedRef,
  isAnchorRef,
  readAnchors,
} from "../anchors.js";
import type { Ledger } from "../ledger.js";
import type { LedgerEntry, Lineage } from "../lineage.js";
import { findDefaultBase } from "../snapshot/base-choice.js";
import { policyWithPast, teamPolicy } from "../team-policy.js";
import type { GoalSides } from "../trust.js";
import { lineagesOf, sidesOf, withTrust } from "../trust.js";
import { addFormerVersions, damageWarnings, editsUpTo } from "./first-bytes.js";
import { IndexTable } from "./index-table.js";
import { addOutlines } from "./outlines.js";
import {
  type ReadOptions,
  type RecordFile,
  RecordFileSet,
  readGroups,
  type StoredRecord,
  type Tip,
} from "./store.js";
import { markTakenBack } from "./taken-back.js";

export const REVIEW_BRANCHES = "refs/heads/review";

/** The layouts whose records may be on a review branch of their own. */
function ownBranchLayouts(): FileLayout[] {
  const stored = allKinds().map(({ storage }) => storage);
  return [...new Set(stored.filter(({ staysOnBranch }) => !staysOnBranch).map(({ files }) => files))];
}

export function trackingRef(remote: string, ref: string): string {
  return `refs/remotes/${remote}/${shortRefName(ref).replace(/^refs\//, "")}`;
}

/** What a branch is set to pull from: a remote, and a ref's name there. */
export function upstreamOf(
  config: ReadonlyMap<string, string>,
  branch: string,
): { remote: string; ref: string } | null {
  const [remote, ref] = ["remote", "merge"].map((key) => config.get(`branch.${shortRefName(branch)}.${key}`));
  return remote && ref ? { remote, ref } : null;
}

async function resolveTips({ repo }: Ledger, refs: readonly string[]): Promise<Tip[]> {
  const names = [...new Set(refs)];
  const commits = await repo.objects.describe(names.map((ref) => `${ref}^{commit}`));
  return names.flatMap((ref, index) => (commits[index] ? [{ ref, commit: commits[index].id }] : []));
}

/** HEAD, the ledger branch, any other refs named, and their remote-tracking branches. */
export function ledgerTips(ledger: Ledger, others: readonly (string | null)[] = []): Promise<Tip[]> {
  const refs = [ledger.branch ?? "HEAD", ledger.settings.ref, USUAL_LEDGER, ...others].filter(
    (ref) => ref !== null,
  );
  return tipsWithTracking(ledger, refs);
}

async function tipsWithTracking(ledger: Ledger, refs: readonly string[]): Promise<Tip[]> {
  const config = await ledger.repo.config();
  const tracking = refs
    .filter((ref) => ref !== "HEAD")
    .flatMap((ref) => {
      const upstream = upstreamOf(config, ref);
      return [
        ...(upstream ? [trackingRef(upstream.remote, upstream.ref)] : []),
        ...ledger.remotes.map((name) => trackingRef(name, ref)),
      ];
    });
  return resolveTips(ledger, [...refs, ...tracking]);
}

/** The ledger branch, here and on the remotes. A branch that `approved_refs` names in full serves as one too. */
export function ledgerBranchTips(ledger: Ledger): Promise<Tip[]> {
  const { ref, approved_refs: approved } = ledger.settings;
  const named = approved.filter((name) => isValidRefName(name)).map(fullRefName);
  return tipsWithTracking(ledger, [...(ref ? [ref] : []), USUAL_LEDGER, ...named]);
}

/** The default base, which may have taken in records that this branch lacks. */
export async function baseTips(ledger: Ledger): Promise<Tip[]> {
  const { defaultBase } = await findDefaultBase(ledger.repo, ledger.settings.base);
  const refs = defaultBase?.isBranch
    ? [`refs/remotes/${defaultBase.name}`, `refs/heads/${defaultBase.name}`]
    : [];
  return (await resolveTips(ledger, refs)).slice(0, 1);
}

function reviewBranchPatterns({ remotes }: Ledger, glob: string): string[] {
  const own = `${REVIEW_BRANCHES}/${glob}`;
  return [own, ...remotes.map((remote) => trackingRef(remote, own))];
}

/** The branches among `refs` that standalone records are kept on by default. */
export function reviewBranchTips(refs: readonly Ref[]): Tip[] {
  return refs
    .filter(({ name }) => !isAnchorRef(name) && /\/review\/[a-z0-9-]+-[0-9a-f]{12}$/.test(name))
    .map(({ name, id }) => ({ ref: name, commit: id }));
}

/** One side of a goal's records, at first the one that counts, together with both. */
export interface FoundLineage extends Lineage, GoalSides {
  isAdvice: boolean;
  id: string;
  anchors: Anchor[];
  tips: Tip[];
  /** For a delivery, the tip that is the default base. */
  baseRef: string | null;
}

/** A delivery has no `review/` branches, so only a `standalone` search looks at those. */
export type FindLineage = (id: string, mode: Snapshot["mode"]) => Promise<FoundLineage>;

/** One lineage's records: its anchors, local and fetched, and the tips. The cost of a delivery's does not grow with the ledger. */
export async function findLineage(
  ledger: Ledger,
  id: string,
  mode: Snapshot["mode"],
  furtherRef: string | null = null,
): Promise<FoundLineage> {
  const { repo } = ledger;
  const policy = inBackground(teamPolicy(ledger));
  const prefix = shortHash(id);
  const own = anchorFolder(id);
  const patterns = [own, ...ledger.remotes.map((remote) => fetchedRef(remote, own))];
  if (mode !== "delivery") patterns.push(...reviewBranchPatterns(ledger, `*${prefix}*`));
  const index = new RecordFileSet();
  const tips: Tip[] = [];
  // A delivery's records are all of the report's layout.
  const layouts = mode === "delivery" ? [LEDGER_FILES] : fileLayouts();
  const addTips = (found: readonly Tip[]): Promise<void> => {
    const added = found.filter(
      (tip, at) => ![...tips, ...found.slice(0, at)].some(({ ref }) => ref === tip.ref),
    );
    tips.push(...added);
    return index.addTips(repo.objects, added, ledger.settings, { layouts, lineagePrefix: prefix });
  };

  const [refs, base] = await Promise.all([
    listRefs(repo, patterns),
    mode === "delivery" ? baseTips(ledger) : [],
    ledgerTips(ledger, [furtherRef]).then(addTips),
  ]);
  const anchors = await readAnchors(repo.objects, refs);
  const homes = anchors
    .flatMap(({ retainedRef }) => retainedRef ?? [])
    .filter((home) => !tips.some(({ ref }) => ref === home));
  await addTips([
    ...(homes.length > 0 ? await ledgerTips(ledger, homes) : []),
    ...reviewBranchTips(refs),
    ...base,
  ]);
  index.addAnchors(anchors);
  addFormerVersions(index, await editsUpTo(repo, tips, ledger.settings, prefix));
  let stored: StoredRecord[] = [];
  await readGroups(repo.objects, [index.byLineage().get(prefix) ?? []], (group) => {
    // An override of an unreadable record knows no more of its lineage than the name tells.
    stored = group.filter(({ record }) => !record || record.kind === "override" || record.lineage === id);
  });
  const sides = sidesOf(withTrust(stored, await policy));
  return { ...sides.counted, ...sides, isAdvice: false, id, anchors, tips, baseRef: base[0]?.ref ?? null };
}

export function onSide(found: FoundLineage, isAdvice: boolean): FoundLineage {
  return { ...found, ...(isAdvice ? found.advice : found.counted), isAdvice };
}

export function hasOnlyAdvice({ counted, advice }: GoalSides): boolean {
  return counted.entries.length === 0 && advice.entries.length > 0;
}

export function entriesOfBoth({ counted, advice }: GoalSides): LedgerEntry[] {
  return [...counted.entries, ...advice.entries];
}

/** The side that has a record, else the one that counts. */
export function sideWith(found: FoundLineage, sha256: string): FoundLineage {
  const has = ({ entries }: Lineage): boolean => entries.some((entry) => entry.sha256 === sha256);
  return onSide(found, !has(found.counted) && has(found.advice));
}

/** Finds lineages in this clone alone, with a further ref whose tip counts. */
export function localFinder(ledger: Ledger, ref: string | null): FindLineage {
  return (id, mode) => findLineage(ledger, id, mode, ref);
}

export interface LedgerSearch {
  /** Default: those of `ledgerTips`. */
  tips?: readonly Tip[] | undefined;
  moreAnchors?: readonly Ref[];
}

async function fetchRecords(repo: Repository, partial: PartialClone, files: RecordFile[]): Promise<void> {
  const blobs = files.flatMap((file) => [file, ...(file.signatures ?? [])]).map(({ blob }) => blob);
  // If the remote cannot be reached, the records that are here may be all that the command needs.
  await unlessFailing("git_failed", partial.fetch(repo, blobs), undefined);
  // Asking Git for one that is still missing would end it.
  for (const file of files) if (!partial.has(file.blob)) file.indexed = { sha256: "", outline: null };
}

/** Every record that this clone's ledger holds, each with its outline. */
export async function indexLedger(
  ledger: Ledger,
  { tips: given, moreAnchors = [] }: LedgerSearch = {},
): Promise<RecordFileSet> {
  const { repo, settings } = ledger;
  const index = new RecordFileSet();
  const listing = inBackground(
    listRefs(repo, [`${ANCHORS}/`, `${FETCHED_ANCHORS}/`, ...reviewBranchPatterns(ledger, "")]),
  );
  const [tips, partial] = await Promise.all([given ?? ledgerTips(ledger), PartialClone.of(repo)]);
  const editing = inBackground(editsUpTo(repo, tips, settings));
  await index.addTips(repo.objects, tips, settings);
  const refs = await listing;
  await index.addTips(repo.objects, reviewBranchTips(refs), settings, { layouts: ownBranchLayouts() });
  const seen = (): Map<string, TreeFile> => index.filesByName();
  const anchors = IndexTable.of<AnchorContent>(repo, "anchors");
  index.addAnchors(await readAnchors(repo.objects, [...refs, ...moreAnchors], seen, anchors));
  // Git goes through the history while the records are read.
  if (!partial) await addOutlines(repo, index.files());
  addFormerVersions(index, await editing);
  if (partial) await fetchRecords(repo, partial, index.files());
  await addOutlines(repo, index.files());
  await markTakenBack(repo.objects, index, await editing);
  return index;
}

/** Adds the records that other tips hold or have held, or that other settings keep elsewhere. */
export async function addToIndex(
  repo: Repository,
  index: RecordFileSet,
  tips: readonly Tip[],
  settings: Settings,
): Promise<void> {
  const [edits] = await Promise.all([
    editsUpTo(repo, tips, settings),
    index.addTips(repo.objects, tips, settings),
  ]);
  addFormerVersions(index, edits);
  await addOutlines(repo, index.files());
  await markTakenBack(repo.objects, index, edits);
}

/** Hands over every lineage in the ledger, one at a time. */
export async function forEachLineage(ledger: Ledger, visit: (lineage: Lineage) => void): Promise<void> {
  const [index, policy] = await Promise.all([indexLedger(ledger), policyWithPast(ledger)]);
  await readGroups(ledger.repo.objects, index.byLineage().values(), (group) => {
    for (const lineage of lineagesOf(group, policy)) visit(lineage);
  });
}

/** Each group of files as its lineage, and its advice as another. For a whole ledger, `forEachLineage` needs less memory. */
export async function readLineages(
  ledger: Ledger,
  groups: Iterable<RecordFile[]>,
  { policy: given, ...options }: ReadOptions & { policy?: Policy } = {},
): Promise<Lineage[]> {
  const [lineages, policy]: [Lineage[], Policy] = [[], given ?? (await teamPolicy(ledger))];
  await readGroups(
    ledger.repo.objects,
    groups,
    (group) => lineages.push(...lineagesOf(group, policy)),
    options,
  );
  return lineages;
}

/** The warnings about every record that has been edited or deleted, or that this release is too old to read. */
export async function ledgerWarnings(ledger: Ledger, index: RecordFileSet): Promise<string[]> {
  const isSuspect = (file: RecordFile): boolean => file.formerTips.length > 0 || !file.indexed?.outline;
  const hasTwins = (files: RecordFile[]): boolean =>
    files.length > 1 && new Set(files.map(({ path }) => fileName(path))).size < files.length;
  const groups = [...index.byLineage().values()].filter((files) => files.some(isSuspect) || hasTwins(files));
  return (await readLineages(ledger, groups)).flatMap((lineage) => [
    ...damageWarnings(lineage),
    ...lineage.entries
      .filter(({ fault }) => fault?.code === "record_too_new")
      .map(({ path, fault }) => `${path} needs a newer review-report: ${fault?.message}.`),
  ]);
}
