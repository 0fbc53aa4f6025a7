/**
 * Which records may leave this clone. A finding may quote what it reviews, so a record goes to a remote only if the
 * remote has all that it reviews, or the user names it. So the review of a branch that was never pushed stays here.
 */

import type { FileChange } from "../../git/diff.js";
import { walkHistory } from "../../git/history.js";
import { ABSENT_MODE } from "../../git/tree.js";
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

function outcomeOf({ path, old_id, new_id, new_mode }: FileChange): PathState {
  return new_mode === ABSENT_MODE ? pathState(path, old_id, "deleted") : pathState(path, new_id, new_mode);
}

/** All that a remote must show to have a record's content. A reviewer of a change has read both of its sides. */
function contentStates(record: LedgerRecord): PathState[] {
  return snapshotOf(record).manifest.flatMap((file): PathState[] => {
    if ("id" in file) return [pathState(file.path, file.id)];
    return [outcomeOf(file), ...(file.old_mode === ABSENT_MODE ? [] : [pathState(file.path, file.old_id)])];
  });
}

/** As much of a record as decides whether it may leave. A whole ledger of these is small. */
export interface OutgoingRecord extends Pick<LedgerEntry, "path" | "blob" | "sha256"> {
  /** The user has named it, or the remote has or once had its anchor. */
  isCleared: boolean;
  /** The versions of files that the remote must have. Empty if it is cleared, withdrawn, damaged or not about files. */
  content: PathState[];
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
  const content = record && goesByContent ? contentStates(record) : [];
  const about = override && { sha256: override.record_sha256, name: override.record_name };
  return { path, blob, sha256, isCleared, content, about };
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
  const content = waiting.flatMap((outgoing) => outgoing.content);
  const files = waiting.map(({ path, blob }) => pathState(path, blob));
  const [there, sent] = await Promise.all([
    signsIn(ledger, tips, [...files, ...content], folders),
    signsIn(ledger, alongside, content),
  ]);
  admit(
    (one) =>
      there.has(pathState(one.path, one.blob)) ||
      (isOrphan(one) && there.has(one.about?.name ?? "")) ||
      (one.content.length > 0 && one.content.every((state) => there.has(state) || sent.has(state))),
  );
  return going;
}

/** The command by which the user names records, so that they go whatever the remote has. */
export function publishCommand(records: readonly { sha256: string }[], remote?: string): string {
  return spell("sync", { remote, record: records.map(({ sha256 }) => shortHash(sha256)) });
}
