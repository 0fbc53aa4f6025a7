import { availableParallelism } from "node:os";
import { inBackground } from "../util/errors.js";
import { type FileChange, parseRawChange } from "./diff.js";
import type { Repository } from "./repository.js";

export type VisitRaw = (header: string, changes: FileChange[]) => void;

/** Splits the NUL-separated output of `log --raw` or `diff-tree --stdin` into a header and its changes. */
class RawParser {
  private rest: Buffer = Buffer.alloc(0);
  private current: { header: string; changes: FileChange[] } | undefined;
  private change: string | undefined;

  constructor(private readonly visit: VisitRaw) {}

  feed(chunk: Buffer): void {
    const bytes = this.rest.length > 0 ? Buffer.concat([this.rest, chunk]) : chunk;
    let start = 0;
    for (let end = bytes.indexOf(0); end >= 0; start = end + 1, end = bytes.indexOf(0, start)) {
      const isAfterHeader = this.change === undefined && bytes[start] === 10;
      const field = bytes.toString("utf8", isAfterHeader ? start + 1 : start, end);
      if (this.change !== undefined) {
        this.current?.changes.push(parseRawChange(this.change, field));
        this.change = undefined;
      } else if (field.startsWith(":")) this.change = field;
      else {
        this.flush();
        this.current = { header: field, changes: [] };
      }
    }
    this.rest = bytes.subarray(start);
  }

  flush(): void {
    if (this.current) this.visit(this.current.header, this.current.changes);
  }
}

/** How far Git may run ahead of its turn. */
const MOST_BYTES_HELD = 16 * 1024 * 1024;

/** Runs Git at once, and visits what it prints as soon as `after` is done. */
export async function streamRaw(
  repo: Repository,
  args: readonly string[],
  input: string,
  visit: VisitRaw,
  after: Promise<void> = Promise.resolve(),
): Promise<void> {
  const parser = new RawParser(visit);
  let held: Buffer[] | null = [];
  let heldBytes = 0;
  const turn = after.then(() => {
    for (const chunk of held ?? []) parser.feed(chunk);
    held = null;
  });
  const onData = (chunk: Buffer): unknown => {
    if (!held) return parser.feed(chunk);
    held.push(chunk);
    heldBytes += chunk.length;
    return heldBytes < MOST_BYTES_HELD ? undefined : turn;
  };
  await Promise.all([turn, repo.git.stream(args, onData, { input, needs: turn })]);
  parser.flush();
}

const COMMITS_PER_PROCESS = 5_000;
/** A share reads only trees, and filling Git's usual 96 MiB with them takes longer than it saves. */
const SMALL_CACHE = ["-c", "core.deltaBaseCacheLimit=32m"];

/** How many Git processes share one long job. */
export const PROCESSES_AT_ONCE = Math.min(availableParallelism(), 4);

/** Gives Git a line for each item, and visits in order. A process frees nothing until it ends, so each gets a share. */
export async function streamInShares<T>(
  repo: Repository,
  args: readonly string[],
  items: readonly T[],
  lineOf: (item: T) => string,
  visit: VisitRaw,
  share = COMMITS_PER_PROCESS,
): Promise<void> {
  const streams: Promise<void>[] = [];
  for (let start = 0; start < items.length; start += share) {
    await streams.at(-PROCESSES_AT_ONCE);
    const input = `${items
      .slice(start, start + share)
      .map(lineOf)
      .join("\n")}\n`;
    // Each waits for the one before it, and so passes its failure on.
    streams.push(inBackground(streamRaw(repo, [...SMALL_CACHE, ...args], input, visit, streams.at(-1))));
  }
  await streams.at(-1);
}
