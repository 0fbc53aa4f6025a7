// Which records may leave this clone. A finding may quote what it reviews, so it is as private as that is.

import { spell } from "../../util/commands/spell.js";
import type { FileChange } from "../../git/diff.js";
import { walkHistory } from "../../git/history.js";
import { ABSENT_MODE } from "../../git/tree.js";
import { parseRecordName } from "../../records/name.js";
import { type LedgerRecord, snapshotOf } from "../../records/record.js";
import { type RecordKind, STORAGE } from "../../records/storage.js";
import { recordFolders } from "../../settings/layout.js";
import { fileName } from "../../util/paths.js";
import { shortHash } from "../../util/text.js";
import type { Ledger } from "../ledger.js";
import type { Member } from "../lineage.js";
import { RecordIndex } from "../read/store.js";

/** The kinds that speak of files alone. Any other, such as a deal review, is its own content. */
const ABOUT_FILES: readonly string[] = [
  "review-report",
  "closeout",
  "approval",
  "contract-report",
] satisfies RecordKind[];

/** Past this many paths, one look at everything is quicker. */
const MOST_PATHS_SOUGHT = 200;

/** Something that a history can show of one path: a blob, a blob with a mode, or a blob's deletion. */
type Sign = `${string}\0${string}`;

const signOf = (path: string, ...state: string[]): Sign => `${path}\0${state.join(" ")}`;

function outcomeOf({ path, old_id, new_id, new_mode }: FileChange): Sign {
  return new_mode === ABSENT_MODE ? signOf(path, old_id, "deleted") : signOf(path, new_id, new_mode);
}

/** All that a remote must show to have a record's content. A reviewer of a change has read both of its sides. */
function contentSigns(record: LedgerRecord): Sign[] {
  return snapshotOf(record).manifest.flatMap((entry): Sign[] => {
    if ("id" in entry) return [signOf(entry.path, entry.id)];
    return [outcomeOf(entry), ...(entry.old_mode === ABSENT_MODE ? [] : [signOf(entry.path, entry.old_id)])];
  });
}

/** As much of a record as decides whether it may leave. A whole ledger of these is small. */
export interface Traveller extends Pick<Member, "path" | "blob" | "sha256"> {
  /** The user has named it, or the remote has or once had its anchor. */
  isCleared: boolean;
  /** Empty when no content speaks for it. */
  content: Sign[];
  /** The record that it overrides. */
  about: { sha256: string; name: string } | null;
}

export function travellerOf(member: Member, remote: string, isNamed: boolean): Traveller {
  const { path, blob, sha256, record, anchors } = member;
  const isCleared = isNamed || anchors.some((anchor) => anchor.remote === remote);
  const override = record?.kind === "override" ? record.result : null;
  // A withdrawal has its record's manifest, and stands in for that record even after a purge.
  const kind = override?.form === "withdraw" ? parseRecordName(override.record_name)?.kind : record?.kind;
  const goesByContent = !isCleared && member.standing !== "withdrawn" && ABOUT_FILES.includes(kind ?? "");
  const content = record && goesByContent ? contentSigns(record) : [];
  const about = override && { sha256: override.record_sha256, name: override.record_name };
  return { path, blob, sha256, isCleared, content, about };
}

/** Which of `wanted` the history of `tips` shows, and the name of each record that it has beside them. */
async function signsIn(
  { repo }: Ledger,
  tips: readonly string[],
  wanted: readonly Sign[],
  folders: readonly string[] = [],
): Promise<Set<string>> {
  const sought = new Set(wanted);
  const paths = [...new Set([...wanted.map((sign) => sign.slice(0, sign.indexOf("\0"))), ...folders])];
  const found = new Set<string>();
  const note = ({ changes }: { changes: FileChange[] }): void => {
    for (const change of changes) {
      for (const sign of [outcomeOf(change), signOf(change.path, change.new_id)])
        if (sought.has(sign)) found.add(sign);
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
  travellers: readonly Traveller[],
  tips: readonly string[],
  alongside: readonly string[] = [],
): Promise<Set<Traveller>> {
  const { repo, settings } = ledger;
  const going = new Set<Traveller>();
  const hashes = new Set<string>();
  let waiting = travellers;
  const admit = (mayGo: (traveller: Traveller) => boolean): void => {
    const admitted = waiting.filter(mayGo);
    for (const traveller of admitted) {
      going.add(traveller);
      hashes.add(traveller.sha256);
    }
    waiting = waiting.filter((traveller) => !going.has(traveller));
    if (admitted.length > 0) admit(({ about }) => about !== null && hashes.has(about.sha256));
  };
  admit(({ isCleared }) => isCleared);
  if (waiting.length === 0) return going;

  // Nearly every record is still in some tip, which spares a walk of the history.
  const inTips = new RecordIndex();
  await inTips.addTips(
    repo.objects,
    tips.map((commit) => ({ ref: commit, commit })),
    settings,
  );
  const blobs = new Set(inTips.files().map(({ blob }) => blob));
  admit(({ blob }) => blobs.has(blob));

  const known = new Set(travellers.map(({ sha256 }) => sha256));
  const isOrphan = ({ about }: Traveller): boolean => about !== null && !known.has(about.sha256);
  const folders = waiting.some(isOrphan) ? recordFolders(settings, STORAGE.override.files) : [];
  const content = waiting.flatMap((traveller) => traveller.content);
  const files = waiting.map(({ path, blob }) => signOf(path, blob));
  const [there, sent] = await Promise.all([
    signsIn(ledger, tips, [...files, ...content], folders),
    signsIn(ledger, alongside, content),
  ]);
  admit(
    (one) =>
      there.has(signOf(one.path, one.blob)) ||
      (isOrphan(one) && there.has(one.about?.name ?? "")) ||
      (one.content.length > 0 && one.content.every((sign) => there.has(sign) || sent.has(sign))),
  );
  return going;
}

/** The command by which the user names records, so that they go whatever the remote has. */
export function publishCommand(records: readonly { sha256: string }[], remote?: string): string {
  return spell("sync", { remote, record: records.map(({ sha256 }) => shortHash(sha256)) });
}
