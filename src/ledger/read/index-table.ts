/**
 * The index remembers what Git objects hold, so that each is read once. An object id never comes to mean anything
 * else, so no entry goes out of date, and a table only grows. Whatever it lacks is read from Git again.
 */

import { createHash } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import type { Repository } from "../../git/repository.js";
import { remember } from "../../util/groups.js";

const SEAL_LENGTH = 64;

/** No trouble with a file of the index may change an answer. */
function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

const opened = new WeakMap<Repository, Map<string, IndexTable<unknown>>>();
const forgone = new WeakSet<Repository>();

/** A proof rests on Git's objects alone, so from here on nothing that was saved is read, and nothing is saved. */
export function forgoIndex(repo: Repository): void {
  forgone.add(repo);
  opened.delete(repo);
}

/** One file of the index. Each line is a hash, and then a batch of entries as JSON. */
export class IndexTable<T> {
  private readonly entries = new Map<string, T>();
  private readonly file: string;
  /** Whether a batch can be added to the file as it is. */
  private isWhole = false;

  private constructor(
    private readonly repo: Repository,
    private readonly name: string,
  ) {
    this.file = repo.sharedPath("index", name);
    const saved = forgone.has(repo) ? undefined : attempt(() => readFileSync(this.file));
    if (saved?.length) this.isWhole = this.load(saved);
  }

  static of<T>(repo: Repository, name: "outlines" | "records" | "anchors" | "history"): IndexTable<T> {
    const tables = remember(opened, repo, () => new Map<string, IndexTable<unknown>>());
    return remember(tables, name, () => new IndexTable(repo, name)) as IndexTable<T>;
  }

  get(id: string): T | undefined {
    return this.entries.get(id);
  }

  /** The oldest first. */
  all(): [id: string, value: T][] {
    return [...this.entries];
  }

  /** The values must come back from JSON as they are, and nobody may change them. */
  add(batch: readonly [id: string, value: T][]): void {
    if (batch.length === 0) return;
    for (const [id, value] of batch) this.entries.set(id, value);
    if (forgone.has(this.repo)) return;
    attempt(() => {
      if (this.isWhole) appendFileSync(this.file, this.lineOf(batch));
      else this.repo.writeState(this.file, this.lineOf(this.all()));
      this.isWhole = true;
    });
  }

  /** It ties a batch to its table, and to the build that worked it out. */
  private seal(json: Buffer): string {
    return createHash("sha256").update(`${BUILD_ID} ${this.name}\n`).update(json).digest("hex");
  }

  private lineOf(batch: readonly [string, T][]): Buffer {
    const json = Buffer.from(`${JSON.stringify(batch)}\n`);
    return Buffer.concat([Buffer.from(this.seal(json)), json]);
  }

  /** Stops at the first line that is torn, altered or of another build. Gives whether there was none. */
  private load(saved: Buffer): boolean {
    let start = 0;
    while (start < saved.length) {
      const end = saved.indexOf(10, start) + 1;
      const json = saved.subarray(start + SEAL_LENGTH, end);
      if (saved.toString("latin1", start, start + SEAL_LENGTH) !== this.seal(json)) return false;
      for (const [id, value] of JSON.parse(json.toString())) this.entries.set(id, value);
      start = end;
    }
    return true;
  }
}
