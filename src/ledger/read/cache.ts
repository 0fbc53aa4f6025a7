// Files that only save time, for commands that only show things. Nothing that passes or fails a change reads them.

import { createHash } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import type { Repository } from "../../git/repository.js";
import { listFolder } from "../../support/files.js";

/** A smaller ledger is read about as quickly as a cache of it. */
export const FEWEST_RECORDS_CACHED = 200;

const SEAL_BYTES = 32;

/** It ties the content to its name, and to the build that worked it out. */
function seal(name: string, content: Buffer): Buffer {
  return createHash("sha256").update(`${BUILD_ID} ${name}\n`).update(content).digest();
}

/** No trouble with a file of the cache may change an answer. */
function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

/** Undefined when it is missing, damaged, or of another build. */
export function readCache<T>(repo: Repository, name: string): T | undefined {
  const saved = attempt(() => readFileSync(repo.sharedPath("cache", name)));
  const content = saved?.subarray(SEAL_BYTES);
  const isWhole = content && saved?.subarray(0, SEAL_BYTES).equals(seal(name, content));
  return isWhole ? JSON.parse(content.toString()) : undefined;
}

/** Also removes the files that this one outdates. */
export function writeCache(
  repo: Repository,
  name: string,
  value: unknown,
  isOutdated: (name: string) => boolean = () => false,
): void {
  attempt(() => {
    const content = Buffer.from(JSON.stringify(value));
    repo.writeState(repo.sharedPath("cache", name), Buffer.concat([seal(name, content), content]));
    for (const other of listFolder(repo.sharedPath("cache")).filter(isOutdated))
      rmSync(repo.sharedPath("cache", other), { force: true });
  });
}
