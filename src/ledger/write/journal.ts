import { chmodSync, linkSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { StagedFile } from "../../git/index-file.js";
import type { Repository } from "../../git/repository.js";
import { systemCode } from "../../util/errors.js";
import { readIfPresent, rename, unlessMissing } from "../../util/files.js";
import { newOwnerName } from "../../util/owner.js";
import { isObject, jsonIn } from "../../util/text.js";

export const INTENT_FILE = "intent.json";
export const LOCK_MARK = "review-report";
/** Starts the name of a journal that its owner has left for the next command to finish. */
export const LEFT_OVER = "left-";
const HEARTBEAT_MS = 1_000;

/** The index and work-tree files, changed ahead of moving `ref` to `commit`. */
export interface CheckoutNote {
  ref: string;
  commit: string;
  /** The worktree's index. */
  index: string;
  files: {
    /** From the top of the work tree. */
    path: string;
    /** In base64; null when there was no file. */
    before: string | null;
    /** Its permissions, where a new file would not get them back. */
    permissions?: number;
    /** Null when the file is removed. */
    afterSha256: string | null;
    /** The index entry as it was, and the blob that we stage, if any. */
    staged?: { before: StagedFile | null; afterId?: string; afterMode?: string };
  }[];
}

/**
 * What a journal says its operation may have done. Paths in the Git folder are relative to the common
 * directory, so that they hold when the repository is moved. Absolute ones are read as well.
 */
export interface Intent {
  /** The content of each lock that the operation took itself. */
  token: string;
  locks: string[];
  checkout?: CheckoutNote;
  /** The locks that Git takes for us, in its order, each with the object id that it writes there, if any. */
  refLocks?: { path: string; id: string | null }[];
  /** The same locks once Git has them, each with its file's stamp. */
  heldRefLocks?: { path: string; stamp: string | null }[];
  /** The commit that is being pushed, ahead of moving its ref here. */
  pushing?: string;
  /** The number of a record that is on its way into a commit, and a hash of what that record says. */
  claim?: { lineage: string; number: number; words: string };
}

/** A journal's file has a line of JSON for each step. Null when the kill came before the first. */
export function readIntent(folder: string): Intent | null {
  const lines = readIfPresent(join(folder, INTENT_FILE))?.toString().split("\n") ?? [];
  // A step that is not noted in full has not begun.
  const steps = lines.map(jsonIn).filter(isObject);
  return steps.length > 0 ? Object.assign({}, ...steps) : null;
}

export function toNoted({ layout }: Repository, path: string): string {
  return relative(layout.commonDir, path);
}

export function fromNoted({ layout }: Repository, path: string): string {
  return resolve(layout.commonDir, path);
}

/** The locks that still hold the operation's token. */
export function heldLocks(repo: Repository, { locks, token }: Intent): string[] {
  return locks
    .map((lock) => fromNoted(repo, lock))
    .filter((lock) => readIfPresent(lock)?.toString() === token);
}

/** Says what an operation is about to do before it does it, so that a later command can clean up after a kill. */
export class Journal {
  readonly folder: string;
  private intent: Intent;
  private isOpen = true;
  /** Shows that we are alive to those who cannot see our process, as from another container. */
  private readonly heartbeat: NodeJS.Timeout;

  constructor(private readonly repo: Repository) {
    const owner = newOwnerName();
    this.folder = repo.sharedPath("journal", owner);
    this.intent = { token: `${LOCK_MARK} ${owner}\n`, locks: [] };
    repo.onClose(() => this.close());
    const beat = (): void => unlessMissing(() => utimesSync(this.folder, new Date(), new Date()), undefined);
    this.heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    repo.makeStateFolder(this.folder);
  }

  note(step: Partial<Intent>): void {
    const added = { token: this.intent.token, locks: this.intent.locks, ...step };
    this.writeFile(INTENT_FILE, `${JSON.stringify(added)}\n`, "a");
    this.intent = { ...this.intent, ...added };
  }

  private writeFile(name: string, text: string, flag: "a" | "w"): string {
    const [file, { mode }] = [join(this.folder, name), this.repo.layout.modes];
    writeFileSync(file, text, { flag });
    if (mode) chmodSync(file, mode);
    return file;
  }

  /** Takes a lock file if it is free. The file holds our token, which proves whose it is. */
  tryLock(path: string): boolean {
    const noted = toNoted(this.repo, path);
    if (!this.intent.locks.includes(noted)) this.note({ locks: [...this.intent.locks, noted] });
    const token = this.writeFile("token", this.intent.token, "w");
    try {
      try {
        // A link appears with its content in one step, so no kill leaves a lock that cannot be proved ours.
        linkSync(token, path);
      } catch (error) {
        if (systemCode(error) === "EEXIST") throw error;
        writeFileSync(path, this.intent.token, { flag: "wx" });
      }
      return true;
    } catch (error) {
      if (systemCode(error) === "EEXIST") return false;
      throw error;
    }
  }

  unlock(): void {
    for (const lock of heldLocks(this.repo, this.intent)) rmSync(lock, { force: true });
  }

  /** Marks the noted checkout as landed or undone. */
  closeCheckout(): void {
    this.intent = { ...this.intent, checkout: undefined };
  }

  /** Lets go of every lock. A checkout that is not closed is left for the next command. */
  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearInterval(this.heartbeat);
    this.unlock();
    if (this.intent.checkout)
      rename(this.folder, this.repo.sharedPath("journal", LEFT_OVER + newOwnerName()));
    else rmSync(this.folder, { recursive: true, force: true });
  }
}

export async function withJournal<T>(repo: Repository, work: (journal: Journal) => Promise<T>): Promise<T> {
  const journal = new Journal(repo);
  try {
    return await work(journal);
  } finally {
    journal.close();
  }
}
