// The baseline is the commit whose content is taken as given. Only what landed after it needs a review.

import { recordFilesAdded } from "../../gate/read/branch.js";
import type { LandedLedger } from "../../gate/read/landed-history.js";
import type { FileChange } from "../../git/diff.js";
import { diffLandedCommits, firstParents, type LandedCommit } from "../../git/history.js";
import { emptyTree } from "../../git/objects.js";
import { descendantsOf, mergeBase } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import { type RecordFile, RecordFileSet, readGroups } from "../../ledger/read/store.js";
import { commitFingerprint } from "../../records/commit-fingerprint.js";
import { parseRecordName } from "../../records/name.js";
import type { LedgerRecord } from "../../records/record.js";
import { headCommitOf } from "../../records/snapshot.js";
import { stampToTime } from "../../records/time.js";
import { readableSettingsAt } from "../../settings/policy.js";
import { invalidValue } from "../../util/errors.js";
import { compareUtf8 } from "../../util/paths.js";
import { shortHash } from "../../util/text.js";
import type { ReleaseRange } from "./release.js";

export interface Baseline {
  /** Null when all of history comes after it. */
  commit: string | null;
  source: ReleaseRange["since_source"];
  /** The place on the first-parent line of the first commit that it lacks. */
  start: number;
  /** For a baseline that is off that line: the merge that brought it in. */
  merge?: LandedCommit;
}

/** The command that was run, with another baseline, and perhaps another commit. */
export type CommandSince = (since: string, at?: string) => string;

export async function givenBaseline(
  repo: Repository,
  line: readonly LandedCommit[],
  since: string,
  commandSince: CommandSince,
): Promise<Baseline> {
  const nothing = emptyTree(repo.layout.format);
  if (since === nothing) return { commit: null, source: "given", start: 0 };
  const commit = await repo.objects.resolveCommit(since);
  const hint = "--since takes a commit or a tag, and no date. See the tags with `git tag`.";
  if (!commit) throw invalidValue("--since", `"${since}" names no commit`, hint);
  const place = line.findIndex(({ id }) => id === commit);
  if (place >= 0) return { commit, source: "given", start: place + 1 };

  const at = (line.at(-1) as LandedCommit).id;
  const later = await descendantsOf(repo, commit, at);
  const merge = line.find(({ id }) => later.has(id));
  if (merge)
    return {
      commit,
      source: "given",
      start: line.length - (await firstParents(repo, at, commit)).length,
      merge,
    };
  const shared = await mergeBase(repo, commit, at);
  const remedy =
    shared === at
      ? `It is the later of the two. Swap them with \`${commandSince(shortHash(at), since)}\`.`
      : `Start from ${shared ? "the last commit that they share" : "the first commit"} with \`${commandSince(shared ? shortHash(shared) : nothing)}\`.`;
  throw invalidValue("--since", `"${since}" is no ancestor of commit ${shortHash(at)}`, remedy);
}

function stampOf({ path }: { path: string }): string {
  return parseRecordName(path)?.reviewedAt ?? "";
}

async function recordsIn(repo: Repository, files: readonly RecordFile[]): Promise<LedgerRecord[]> {
  const records: LedgerRecord[] = [];
  await readGroups(repo.objects, [files], (group) =>
    records.push(...group.flatMap(({ record }) => record ?? [])),
  );
  return records;
}

/** Where the work that a record reviewed begins, given the place at which the record itself came. */
function startOfWork(
  repo: Repository,
  line: readonly LandedCommit[],
  record: LedgerRecord,
  place: number,
): number {
  const target = record.authority.normalized_target;
  if (target.kind !== "delivery-git-diff") return place;
  const placeOf = (commit: string): number => line.findIndex(({ id }) => id === commit);
  const earliest = placeOf(target.fixed_point_sha) + 1;
  const startsOnLine = earliest > 0 || target.fixed_point_sha === emptyTree(repo.layout.format);
  if (startsOnLine && placeOf(headCommitOf(target)) >= earliest) return earliest;
  // A rebase has rewritten its commits.
  const listed = new Set(record.terms.commits);
  let start = Math.max(place, earliest);
  while (start > earliest && listed.has(commitFingerprint(line[start - 1] as LandedCommit))) start--;
  return start;
}

/** What each commit changed, from the first that has a file named like a record. A long history may come before that. */
export async function changesSinceAnyRecord(
  repo: Repository,
  line: readonly LandedCommit[],
): Promise<Map<LandedCommit, FileChange[]>> {
  const known = new Map<LandedCommit, FileChange[]>();
  await diffLandedCommits(repo, line, (changes, commit) => {
    if (known.size > 0 || changes.some(stampOf)) known.set(commit, changes);
  });
  return known;
}

/** The history is searched, so that neither deleting a record nor moving `dir` moves the baseline. */
async function firstArrival(
  repo: Repository,
  changed: ReadonlyMap<LandedCommit, FileChange[]>,
): Promise<{ commit: string | null; files: RecordFile[] }> {
  for (const [{ id }, all] of changed) {
    const named = all.filter(stampOf);
    const added = named.length > 0 ? recordFilesAdded([await readableSettingsAt(repo, id)], named) : [];
    const index = new RecordFileSet();
    if (added.length > 0) return { commit: id, files: added.flatMap((file) => index.add(file) ?? []) };
  }
  return { commit: null, files: [] };
}

/** Just before the work that the ledger's first record reviewed. */
export async function defaultBaseline(
  { ledger: { repo }, head, index }: LandedLedger,
  line: readonly LandedCommit[],
  changed: ReadonlyMap<LandedCommit, FileChange[]>,
  commandSince: CommandSince,
): Promise<Baseline> {
  const arrival = await firstArrival(repo, changed);
  const arrivedAt = arrival.commit ? line.findIndex(({ id }) => id === arrival.commit) : line.length;
  const starts = (await recordsIn(repo, arrival.files)).map((record) =>
    startOfWork(repo, line, record, arrivedAt),
  );

  // A record on another branch has only its time to go by. Anchors differ between clones, so they come last.
  const named = [...index.byLineage().values()].flat().filter(stampOf);
  const onBranches = named.filter(({ tips }) => tips.length > 0);
  const earlier = (onBranches.length > 0 || arrival.commit ? onBranches : named).filter((file) =>
    arrival.files.every((own) => stampOf(file) < stampOf(own)),
  );
  const all = earlier.length > 0 ? [...changed.values()].flat() : [];
  const arrived = new Set(all.filter(stampOf).map(({ new_id }) => new_id));
  const [oldest] = earlier
    .filter(({ blob }) => !arrived.has(blob))
    .sort((left, right) => compareUtf8(stampOf(left), stampOf(right)));
  for (const record of await recordsIn(repo, oldest ? [oldest] : [])) {
    const madeAt = stampToTime(record.reviewedAt);
    const next = line.findIndex(({ time }) => time >= madeAt);
    starts.push(startOfWork(repo, line, record, next < 0 ? line.length : next));
  }

  const start = Math.min(arrivedAt, ...starts);
  if (start < line.length) return { commit: line[start - 1]?.id ?? null, source: "first_record", start };
  throw invalidValue(
    "--since",
    `is needed, since the ledger has no record from before commit ${shortHash(head)}`,
    `Name the last release with --since, or take in all of history with \`${commandSince(emptyTree(repo.layout.format))}\`.`,
  );
}
