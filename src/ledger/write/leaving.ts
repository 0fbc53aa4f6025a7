/**
 * Which records may leave this clone. A finding may quote what it reviews, so a record goes to a remote only if the
 * remote has all that it reviews, or the user names it. So the review of a branch that was never pushed stays here.
 */

import type { FileChange } from "../../git/diff.js";
import { walkHistory } from "../../git/history.js";
import { holdsChange } from "../../git/holds-change.js";
import { ABSENT_MODE, TreeReader } from "../../git/tree.js";
import { parseRecordName } from "../../records/name.js";
import { type LedgerRecord, snapshotOf } from "../../records/record.js";
import { findKind } from "../../records/registry.js";
import { LEDGER_FILES } from "../../records/storage.js";
import { recordFolders } from "../../settings/layout.js";
import { spell } from "../../util/commands/spell.js";
import { fileName } from "../../util/paths.js";
import { shortHash } from "../../util/text.js";
import type { Ledger } from "../ledger.js";
import type { LedgerEntry } from "../lineage.js";
import { RecordFileSet } from "../read/store.js";

/** Past this many paths, one look at everything is quicker. */
const MOST_PATHS_SOUGHT = 200;

/** Something that a history can show of one path: a blob, a blob with a mode, or a blob's deletion. */
type PathState = `${string}\0${string}`;

const pathState = (path: string, ...state: string[]): PathState => `${path}\0${state.join(" ")}`;

interface ReviewedFile {
  path: string;
  before?: PathState;
  after: PathState;
  change?: FileChange;
}

function outcomeOf({ path, old_id, new_id, new_mode }: FileChange): PathState {
  return new_mode === ABSENT_MODE ? pathState(path, old_id, "deleted") : pathState(path, new_id, new_mode);
}

/** What a record reviews. A file that was read whole counts as new. */
function reviewedIn(record: LedgerRecord): ReviewedFile[] {
  return snapshotOf(record).manifest.map((file) =>
    "id" in file
      ? { path: file.path, after: pathState(file.path, file.id) }
      : {
          path: file.path,
          after: outcomeOf(file),
          // A reviewer of a change has read both of its sides.
          before: file.old_mode === ABSENT_MODE ? undefined : pathState(file.path, file.old_id),
          change: file,
        },
  );
}

/** As much of a record as decides whether it may leave. A whole ledger of these is small. */
export interface OutgoingRecord extends Pick<LedgerEntry, "path" | "blob" | "sha256"> {
  /** The user has named it, or the remote has or once had its anchor. */
  isCleared: boolean;
  /** The versions of files that the remote must have. Empty if it is cleared, withdrawn, damaged or not about files. */
  content: ReviewedFile[];
  /** The hash of the record before it. */
  previous: string | null;
  /** The record that it overrides. */
  about: { sha256: string; name: string } | null;
}

export function outgoingRecord(entry: LedgerEntry, remote: string, isNamed: boolean): OutgoingRecord {
  const { path, blob, sha256, record, anchors } = entry;
  const isCleared = isNamed || anchors.some((anchor) => anchor.remote === remote);
  const override = record?.kind === "override" ? record.result : null;
  // A withdrawal has its record's manifest, and stands in for that record even after a purge.
  const kind = override?.form === "withdraw" ? parseRecordName(override.record_name)?.kind : record?.kind;
  const goesByContent =
    !isCleared && entry.standing !== "withdrawn" && findKind(kind ?? "")?.storage.isAboutFiles;
  const content = record && goesByContent ? reviewedIn(record) : [];
  const about = override && { sha256: override.record_sha256, name: override.record_name };
  return { path, blob, sha256, isCleared, content, previous: record?.previous ?? null, about };
}

/** Which of `wanted` the history of `tips` shows, and the name of each record that it has beside them. */
async function signsIn(
  { repo }: Ledger,
  tips: readonly string[],
  wanted: readonly PathState[],
  folders: readonly string[] = [],
): Promise<Set<string>> {
  const sought = new Set(wanted);
  const paths = [...new Set([...wanted.map((state) => state.slice(0, state.indexOf("\0"))), ...folders])];
  const found = new Set<string>();
  const note = ({ changes }: { changes: FileChange[] }): void => {
    for (const change of changes) {
      for (const state of [outcomeOf(change), pathState(change.path, change.new_id)])
        if (sought.has(state)) found.add(state);
      if (folders.length > 0 && parseRecordName(change.path)) found.add(fileName(change.path));
    }
  };
  if (paths.length > 0) await walkHistory(repo, tips, note, paths.length > MOST_PATHS_SOUGHT ? [] : paths);
  return found;
}

/** Whether a tip has a reviewed edit on top of other text, as it does after a rebase. */
async function isCarriedBy(
  { repo }: Ledger,
  trees: TreeReader,
  tips: readonly string[],
  change: FileChange,
): Promise<boolean> {
  const files = await Promise.all(tips.map(async (tip) => trees.find(await trees.rootOf(tip), change.path)));
  for (const blob of new Set(files.flatMap((file) => file?.id ?? [])))
    if (blob !== change.old_id && (await holdsChange(repo, blob, change))) return true;
  return false;
}

/**
 * The records that may go to a remote whose branches and tags are at `tips`: those that are cleared, those whose file
 * or whole content it has, and the overrides of all these. The content of `alongside` is sent in the same push.
 * Give whole lineages. Whoever sends them still leaves out a withdrawn record.
 */
export async function mayLeave(
  ledger: Ledger,
  outgoingRecords: readonly OutgoingRecord[],
  tips: readonly string[],
  alongside: readonly string[] = [],
): Promise<Set<OutgoingRecord>> {
  const { repo, settings } = ledger;
  const going = new Set<OutgoingRecord>();
  const hashes = new Set<string>();
  let waiting = outgoingRecords;
  const admit = (mayGo: (outgoing: OutgoingRecord) => boolean): void => {
    const admitted = waiting.filter(mayGo);
    for (const outgoing of admitted) {
      going.add(outgoing);
      hashes.add(outgoing.sha256);
    }
    waiting = waiting.filter((outgoing) => !going.has(outgoing));
    if (admitted.length > 0) admit(({ about }) => about !== null && hashes.has(about.sha256));
  };
  admit(({ isCleared }) => isCleared);
  if (waiting.length === 0) return going;

  // Nearly every record is still in some tip, which spares a walk of the history.
  const inTips = new RecordFileSet();
  await inTips.addTips(
    repo.objects,
    tips.map((commit) => ({ ref: commit, commit })),
    settings,
  );
  const blobs = new Set(inTips.files().map(({ blob }) => blob));
  admit(({ blob }) => blobs.has(blob));

  const known = new Set(outgoingRecords.map(({ sha256 }) => sha256));
  const isOrphan = ({ about }: OutgoingRecord): boolean => about !== null && !known.has(about.sha256);
  const folders = waiting.some(isOrphan) ? recordFolders(settings, LEDGER_FILES) : [];
  const content = waiting.flatMap((outgoing) =>
    outgoing.content.flatMap(({ before, after }) => [before ?? [], after].flat()),
  );
  const files = waiting.map(({ path, blob }) => pathState(path, blob));
  const [there, sent] = await Promise.all([
    signsIn(ledger, tips, [...files, ...content], folders),
    signsIn(ledger, alongside, content),
  ]);
  const trees = new TreeReader(repo.objects);
  const isThere = (state: PathState): boolean => there.has(state) || sent.has(state);
  const hasContent = async (reviewed: readonly ReviewedFile[]): Promise<boolean> => {
    if (reviewed.length === 0 || !reviewed.every(({ before }) => !before || isThere(before))) return false;
    for (const { change } of reviewed.filter(({ after }) => !isThere(after)))
      if (!change || !(await isCarriedBy(ledger, trees, [...tips, ...alongside], change))) return false;
    for (const { change } of reviewed) if (change) sent.add(pathState(change.path, change.new_id));
    return true;
  };
  // The review of a stacked branch starts from the text that the one beneath it leaves, so that may have to go first.
  for (let known = -1; known < sent.size; ) {
    known = sent.size;
    const cleared = new Set<OutgoingRecord>();
    for (const one of waiting) {
      const isKnown =
        there.has(pathState(one.path, one.blob)) || (isOrphan(one) && there.has(one.about?.name ?? ""));
      if (isKnown || (await hasContent(one.content))) cleared.add(one);
    }
    admit((one) => cleared.has(one));
  }
  return going;
}

/** The command by which the user names records, so that they go whatever the remote has. */
export function publishCommand(records: readonly { sha256: string }[], remote?: string): string {
  return spell("sync", { remote, record: records.map(({ sha256 }) => shortHash(sha256)) });
}
