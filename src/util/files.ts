import {
  type BigIntStats,
  chmodSync,
  closeSync,
  existsSync,
  fchmodSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { systemCode } from "./errors.js";

/** Runs a file operation, and gives `fallback` when the path does not exist. Other failures are thrown. */
export function unlessMissing<T, F>(operation: () => T, fallback: F): T | F {
  try {
    return operation();
  } catch (error) {
    if (systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR") return fallback;
    throw error;
  }
}

/** Most of what is asked for is absent, and looking first is far quicker than an exception. */
function ifPresent<T, F>(path: string, read: (found: BigIntStats) => T, fallback: F): T | F {
  return unlessMissing(() => {
    const found = statSync(path, { bigint: true, throwIfNoEntry: false });
    return found ? read(found) : fallback;
  }, fallback);
}

export function readIfPresent(path: string): Buffer | null {
  return ifPresent(path, () => readFileSync(path), null);
}

/** Null also for a folder or a device. */
export function readIfFile(path: string): Buffer | null {
  return ifPresent(path, (found) => (found.isFile() ? readFileSync(path) : null), null);
}

export function listFolder(path: string): string[] {
  return ifPresent(path, () => readdirSync(path).sort(), []);
}

/** Differs whenever the file has been written or replaced. Null when there is none. */
export function fileStamp(path: string): string | null {
  return ifPresent(path, ({ ino, size, mtimeNs }) => `${ino}-${size}-${mtimeNs}`, null);
}

const RENAME_TRIES = 40;
const RENAME_PAUSE_MS = 50;

/** Windows refuses to rename over a file while an editor, an indexer or a virus scanner has it open. */
export function rename(from: string, to: string): void {
  for (let tries = 1; ; tries++) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      if (!["EPERM", "EBUSY"].includes(systemCode(error) ?? "") || tries === RENAME_TRIES) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RENAME_PAUSE_MS);
    }
  }
}

/** Makes a folder and its parents. Those that are new get `mode`, whatever the umask. */
export function makeFolder(path: string, mode?: number): void {
  if (mode !== undefined && !existsSync(dirname(path))) makeFolder(dirname(path), mode);
  if (mkdirSync(path, { recursive: true }) && mode !== undefined) chmodSync(path, mode);
}

export interface FileWriteOptions {
  /** Where the unfinished copy lives, so that a kill leaves nothing beside the file. */
  stagingFolder?: string;
  /** Also survive a power cut. */
  flush?: boolean;
  /** The file's permissions, whatever the umask. Default: those of the file that it replaces. */
  mode?: number;
  folderMode?: number;
}

/** After a crash the file holds either its old content or all of the new. */
export function writeAtomically(
  path: string,
  content: string | Uint8Array,
  options: FileWriteOptions = {},
): void {
  makeFolder(dirname(path), options.folderMode);
  const mode = options.mode ?? statSync(path, { throwIfNoEntry: false })?.mode;
  const unique = `${process.pid}-${Math.random().toString(36).slice(2)}`;
  const name = `.${basename(path).slice(0, 40)}.${unique}.tmp`;
  const staged = join(options.stagingFolder ?? dirname(path), name);
  try {
    const file = openSync(staged, "wx", mode);
    try {
      if (mode !== undefined) fchmodSync(file, mode);
      writeFileSync(file, content);
      if (options.flush) fsyncSync(file);
    } finally {
      closeSync(file);
    }
    rename(staged, path);
  } catch (error) {
    rmSync(staged, { force: true });
    if (systemCode(error) !== "EXDEV") throw error;
    // A linked worktree can be on another disk than its repository.
    writeAtomically(path, content, { ...options, stagingFolder: dirname(path) });
  }
}
