import { PartialClone } from "../../git/partial-clone.js";
import { listRefs, type Ref, shortRefName } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import type { TreeFile } from "../../git/tree.js";
import type { Snapshot } from "../../record/snapshot.js";
import { FILE_LAYOUTS, STORAGE } from "../../record/storage.js";
import { unlessFailing } from "../../support/errors.js";
import { shortHash } from "../../support/text.js";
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
import { assembleLineage, type Lineage } from "../lineage.js";
import { usualBase } from "./base-choice.js";
import {
  type ReadOptions,
  type RecordFile,
  RecordIndex,
  readGroups,
  type StoredRecord,
  type Tip,
} from "./store.js";

export const REVIEW_BRANCHES = "refs/heads/review";
const OWN_BRANCH_LAYOUTS = FILE_LAYOUTS.filter((layout) =>
  Object.values(STORAGE).some(({ files, staysOnBranch }) => files === layout && !staysOnBranch),
);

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

/** HEAD, the `ref` setting, any other refs named, and their remote-tracking branches. */
export async function ledgerTips(ledger: Ledger, others: readonly (string | null)[] = []): Promise<Tip[]> {
  const refs = [ledger.branch, ledger.settings.ref, ...others].filter((ref) => ref !== null);
  const config = await ledger.repo.config();
  const tracking = refs.flatMap((ref) => {
    const upstream = upstreamOf(config, ref);
    return [
      ...(upstream ? [trackingRef(upstream.remote, upstream.ref)] : []),
      ...ledger.remotes.map((name) => trackingRef(name, ref)),
    ];
  });
  return resolveTips(ledger, [ledger.branch ?? "HEAD", ...refs, ...tracking]);
}

/** The default base, which may have taken in records that this branch lacks. */
export async function baseTips(ledger: Ledger): Promise<Tip[]> {
  const { usual } = await usualBase(ledger.repo, ledger.settings.base);
  const refs = usual?.isBranch ? [`refs/remotes/${usual.name}`, `refs/heads/${usual.name}`] : [];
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

export interface FoundLineage extends Lineage {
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
  const prefix = shortHash(id);
  const own = anchorFolder(id);
  const patterns = [own, ...ledger.remotes.map((remote) => fetchedRef(remote, own))];
  if (mode !== "delivery") patterns.push(...reviewBranchPatterns(ledger, `*${prefix}*`));
  const index = new RecordIndex();
  const tips: Tip[] = [];
  // A delivery's records are all of the report's layout.
  const layouts = mode === "delivery" ? [STORAGE["review-report"].files] : FILE_LAYOUTS;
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
  let stored: StoredRecord[] = [];
  await readGroups(repo.objects, [index.byLineage().get(prefix) ?? []], (group) => {
    // An override of an unreadable record knows no more of its lineage than the name tells.
    stored = group.filter(({ record }) => !record || record.kind === "override" || record.lineage === id);
  });
  return { ...assembleLineage(stored), id, anchors, tips, baseRef: base[0]?.ref ?? null };
}

/** Finds lineages in this clone alone, with a further ref whose tip counts. */
export function localFinder(ledger: Ledger, ref: string | null): FindLineage {
  return (id, mode) => findLineage(ledger, id, mode, ref);
}

export interface LedgerSearch {
  /** Default: those of `ledgerTips`. */
  tips?: readonly Tip[] | undefined;
  moreAnchors?: readonly Ref[];
  /** By commit, the anchors that need not be read. */
  knownAnchors?: ReadonlyMap<string, AnchorContent>;
  /** Is given the records of `tips` as soon as they can be read, for work that can go on beside the rest. */
  meanwhile?: (files: RecordFile[]) => void;
}

async function fetchRecords(repo: Repository, partial: PartialClone, files: RecordFile[]): Promise<void> {
  const blobs = files.map(({ blob }) => blob);
  // If the remote cannot be reached, the records that are here may be all that the command needs.
  await unlessFailing("git_failed", partial.fetch(repo, blobs), undefined);
  for (const file of files)
    if (!partial.has(file.blob)) file.glance = { namesGoals: true, hasFindings: true };
}

/** Every record that this clone's ledger holds, not yet read. */
export async function indexLedger(
  ledger: Ledger,
  { tips, moreAnchors = [], knownAnchors, meanwhile }: LedgerSearch = {},
): Promise<RecordIndex> {
  const { repo } = ledger;
  const index = new RecordIndex();
  const listing = listRefs(repo, [`${ANCHORS}/`, `${FETCHED_ANCHORS}/`, ...reviewBranchPatterns(ledger, "")]);
  const addTips = async (): Promise<void> =>
    index.addTips(repo.objects, tips ?? (await ledgerTips(ledger)), ledger.settings);
  const [refs, partial] = await Promise.all([listing, PartialClone.of(repo), addTips()]);
  if (!partial) meanwhile?.(index.files());
  await index.addTips(repo.objects, reviewBranchTips(refs), ledger.settings, { layouts: OWN_BRANCH_LAYOUTS });
  const seen = (): Map<string, TreeFile> => index.filesByName();
  index.addAnchors(await readAnchors(repo.objects, [...refs, ...moreAnchors], seen, knownAnchors));
  if (partial) await fetchRecords(repo, partial, index.files());
  return index;
}

/** Hands over every lineage in the ledger, one at a time. */
export async function forEachLineage(ledger: Ledger, visit: (lineage: Lineage) => void): Promise<void> {
  const index = await indexLedger(ledger);
  await readGroups(ledger.repo.objects, index.byLineage().values(), (group) => visit(assembleLineage(group)));
}

/** Each group of files as its lineage. For a whole ledger, `forEachLineage` needs less memory. */
export async function readLineages(
  repo: Repository,
  groups: Iterable<RecordFile[]>,
  options?: ReadOptions,
): Promise<Lineage[]> {
  const lineages: Lineage[] = [];
  await readGroups(repo.objects, groups, (group) => lineages.push(assembleLineage(group)), options);
  return lineages;
}
