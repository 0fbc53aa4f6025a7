import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { KEY_VARIABLE } from "../../git/process.js";
import type { Repository } from "../../git/repository.js";
import { decodeRecord } from "../../records/decode.js";
import { sha256 } from "../../records/identity.js";
import { lineageKey } from "../../records/name.js";
import type { LedgerRecord } from "../../records/record.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue, systemCode } from "../../util/errors.js";
import { listFolder, readIfPresent, rename, unlessMissing } from "../../util/files.js";
import { inMiB, LIMITS } from "../../util/limits.js";
import { fileName } from "../../util/paths.js";
import { jsonIn } from "../../util/text.js";
import type { Ledger } from "../ledger.js";
import type { ValidEntry } from "../lineage.js";
import type { SigningKey } from "../signing-key.js";
import { type Destination, defaultRef } from "./destination.js";
import { withJournal } from "./journal.js";

/** A complete record, and the bytes that are to be retained. */
export interface EncodedRecord {
  path: string;
  bytes: Buffer;
  sha256: string;
  record: LedgerRecord;
}

/** A record that is saved under Git's common directory, and not yet verified in a ref. */
export interface Pending extends Destination {
  folder: string;
  file: string;
  sha256: string;
  /** Null when the saved file is no longer what was written. */
  encoded: EncodedRecord | null;
  /** The ref that it would have gone to by default when it was saved. */
  home: string | null;
  /** The key that was named to sign it. */
  key: SigningKey | null;
  /** Whether this worktree wrote it. */
  isOwn: boolean;
}

export type IntactPending = Pending & { encoded: EncodedRecord };

export function isIntact(pending: Pending): pending is IntactPending {
  return pending.encoded !== null;
}

const NOTE_FILE = "pending.json";

const orNull = z.string().nullable().default(null);

const noteSchema = z.object({
  path: z.string(),
  ref: orNull,
  remote: orNull,
  home: orNull,
  worktree: z.string(),
  key: z
    .object({ key: z.string(), source: z.enum(["--sign", KEY_VARIABLE]) })
    .nullable()
    .default(null),
});

/** Reads new bytes back through the one decoder, so that the writer can retain nothing that a reader would refuse. */
export function validateEncoded(path: string, bytes: Buffer): EncodedRecord {
  if (bytes.length > LIMITS.recordBytes) {
    const hint = `Shorten the longest texts, or review less with --scope; see ${mention("write", { help: true })}.`;
    throw invalidValue("record", `would be larger than the limit of ${inMiB(LIMITS.recordBytes)}`, hint);
  }
  const { record, fault } = decodeRecord(path, bytes);
  if (!record) throw new Error(`A new record does not decode: ${fault.message}`);
  return { path, bytes, sha256: sha256(bytes), record };
}

function lineageFolder(repo: Repository, lineage: string): string {
  return repo.sharedPath("pending", lineageKey(lineage));
}

export async function savePending(
  ledger: Ledger,
  encoded: EncodedRecord,
  asked: Destination,
): Promise<IntactPending> {
  const { repo } = ledger;
  const place = { ...asked, home: defaultRef(ledger, encoded.record), key: ledger.key };
  const folder = join(lineageFolder(repo, encoded.record.lineage), encoded.sha256);
  await withJournal(repo, async (journal) => {
    // Both files appear at once, or neither does.
    const draft = join(journal.folder, "pending");
    repo.writeState(join(draft, fileName(encoded.path)), encoded.bytes, { flush: true });
    const note = { path: encoded.path, ...place, worktree: repo.layout.gitDir };
    repo.writeState(join(draft, NOTE_FILE), JSON.stringify(note));
    repo.makeStateFolder(dirname(folder));
    moveUnlessTaken(draft, folder);
  });
  const file = join(folder, fileName(encoded.path));
  return { ...place, folder, file, sha256: encoded.sha256, encoded, isOwn: true };
}

/** The name of a pending folder is the hash of its bytes, so one that is there already holds the same. */
function moveUnlessTaken(from: string, to: string): void {
  try {
    rename(from, to);
  } catch (error) {
    // Each system has its own code for a name that is taken.
    if (!existsSync(to) && !["ENOTEMPTY", "EEXIST"].includes(systemCode(error) ?? "")) throw error;
    rmSync(from, { recursive: true, force: true });
  }
}

/** What tells a repository's worktrees apart wherever it is moved to. The main one has no name. */
function worktreeName(gitDir: string): string {
  return basename(dirname(gitDir)) === "worktrees" ? basename(gitDir) : "";
}

/** A lineage's pending records, or with none named, every lineage's. */
export function listPending(repo: Repository, lineage?: string): Pending[] {
  const keys = lineage === undefined ? listFolder(repo.sharedPath("pending")) : [lineage];
  const folders = keys
    .map((key) => lineageFolder(repo, key))
    .flatMap((top) => listFolder(top).map((name) => join(top, name)));
  return folders.flatMap((folder): Pending[] => {
    const name = basename(folder);
    const note = noteSchema.safeParse(jsonIn(readIfPresent(join(folder, NOTE_FILE)))).data;
    const file = join(folder, fileName(note?.path ?? ""));
    const bytes = note ? readIfPresent(file) : null;
    // Its writer has just finished with it.
    if (!bytes && listFolder(folder).length === 0) return [];
    const record = note && bytes && sha256(bytes) === name ? decodeRecord(note.path, bytes).record : null;
    const encoded =
      note && bytes && record?.allowedPaths[0] === note.path
        ? { path: note.path, bytes, sha256: name, record }
        : null;
    const { ref = null, remote = null, home = null, key = null } = note ?? {};
    const isOwn = !note || worktreeName(note.worktree) === worktreeName(repo.layout.gitDir);
    return [{ folder, file, sha256: name, encoded, ref, remote, home, key, isOwn }];
  });
}

/** For a record that is now retained. */
export async function clearPending(repo: Repository, { folder }: Pending): Promise<void> {
  // Moved first, so that no reader meets half of it.
  await withJournal(repo, async (journal) =>
    unlessMissing(() => rename(folder, join(journal.folder, "retained")), undefined),
  );
}

/** Keeps a record that went stale or lost a race, since a review's work is never deleted. Gives its new path. */
export function setAside(repo: Repository, { folder, file, sha256: name, encoded }: Pending): string {
  const kept = repo.sharedPath("set-aside", encoded ? name : `${name}-edited-${Date.now()}`);
  repo.makeStateFolder(dirname(kept));
  unlessMissing(() => moveUnlessTaken(folder, kept), undefined);
  return kept + file.slice(folder.length);
}

export type KeptRecord = IntactPending | ValidEntry;

export function recordIn(stored: KeptRecord): LedgerRecord {
  return "encoded" in stored ? stored.encoded.record : stored.record;
}
