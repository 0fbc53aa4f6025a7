import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { hash } from "node:crypto";
import { LIMITS } from "../util/limits.js";
import { type Git, gitFailure } from "./process.js";

export type ObjectFormat = "sha1" | "sha256";

export interface GitObject {
  id: string;
  type: string;
  size: number;
  /** Null when the object is larger than any record may be. */
  bytes: Buffer | null;
}

/** All that reading a ledger needs from an object database. */
export interface ObjectReader {
  readonly format: ObjectFormat;
  /** Calls `visit` for each id, in order, with null for a missing object. Nothing is kept. */
  readEach(ids: readonly string[], visit: (object: GitObject | null, index: number) => void): Promise<void>;
}

export function objectId(format: ObjectFormat, type: string, bytes: Buffer): string {
  return hash(format, Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]));
}

export function isObjectId(name: string | null): boolean {
  return /^[0-9a-f]{40,64}$/.test(name ?? "");
}

/** The id of the tree with nothing in it, which Git knows whether or not it is stored. */
export function emptyTree(format: ObjectFormat): string {
  return objectId(format, "tree", Buffer.alloc(0));
}

export async function readObjects(
  reader: ObjectReader,
  ids: readonly string[],
): Promise<(GitObject | null)[]> {
  const objects: (GitObject | null)[] = [];
  await reader.readEach(ids, (object) => objects.push(object));
  return objects;
}

/** The bytes of an object that must be there. */
export async function readBytes(reader: ObjectReader, id: string): Promise<Buffer> {
  const [object] = await readObjects(reader, [id]);
  if (!object?.bytes)
    throw gitFailure(["cat-file"], `object ${id} is ${object ? "too large to read" : "missing"}`);
  return object.bytes;
}

interface Request {
  withContents: boolean;
  total: number;
  answered: number;
  visit(object: GitObject | null, index: number): void;
  resolve(): void;
  reject(error: unknown): void;
}

const HEADER = /^([0-9a-f]+) (blob|tree|commit|tag) (\d+)$/;
const COMMAND = ["cat-file", "--batch-command", "--buffer"];
const RECENT = { objects: 64, bytesEach: 256 * 1024 };

/** One `git cat-file` for the life of a command, so that reading costs no further process. */
export class ObjectStore implements ObjectReader {
  private child: ChildProcessWithoutNullStreams | undefined;
  private failure: unknown;
  private readonly requests: Request[] = [];
  private readonly unsent: string[] = [];
  private readonly recent = new Map<string, GitObject>();
  private partialHeader = "";
  /** An object whose contents span chunks. `filled` also counts the line end that follows them. */
  private body: { object: GitObject; filled: number } | undefined;

  constructor(
    private readonly git: Git,
    readonly format: ObjectFormat,
  ) {}

  readEach(ids: readonly string[], visit: Request["visit"]): Promise<void> {
    const [only] = ids;
    return only && ids.length === 1
      ? this.readOne(only).then((object) => void visit(object, 0))
      : this.ask(true, ids, visit);
  }

  /** The ids and sizes that revisions name, without contents; null for one that names nothing. */
  async describe(revisions: readonly string[]): Promise<(GitObject | null)[]> {
    const objects: (GitObject | null)[] = [];
    // A line end would start a second command.
    const safe = revisions.map((revision) => revision.replace(/[\n\r\0]/g, "?"));
    await this.ask(false, safe, (object) => objects.push(object));
    return objects;
  }

  async resolveCommit(revision: string): Promise<string | null> {
    const [object] = await this.describe([`${revision}^{commit}`]);
    return object?.id ?? null;
  }

  /** Starts Git ahead of the first question, beside whatever else is starting. */
  warmUp(): void {
    this.child ??= this.launch();
  }

  close(): void {
    this.send();
    this.child?.stdin.end();
  }

  /** The steps of one command read the same few commits and trees, and each question is a round trip. */
  private async readOne(id: string): Promise<GitObject | null> {
    let found = this.recent.get(id) ?? null;
    if (found) return found;
    await this.ask(true, [id], (object) => {
      found = object;
      if (object?.id !== id || object.size > RECENT.bytesEach) return;
      if (this.recent.size === RECENT.objects) this.recent.clear();
      this.recent.set(id, object);
    });
    return found;
  }

  private ask(withContents: boolean, names: readonly string[], visit: Request["visit"]): Promise<void> {
    if (names.length === 0) return Promise.resolve();
    if (this.failure) return Promise.reject(this.failure);
    this.child ??= this.launch();
    const verb = withContents ? "contents " : "info ";
    if (this.unsent.length === 0) process.nextTick(() => this.send());
    for (const name of names) this.unsent.push(verb + name);
    return new Promise((resolve, reject) => {
      this.requests.push({ withContents, total: names.length, answered: 0, visit, resolve, reject });
    });
  }

  /** What was asked side by side goes out together. Git answers only at a flush; frequent ones let us work while it reads on. */
  private send(): void {
    const commands = this.unsent.splice(0);
    for (let start = 0; start < commands.length; start += 512)
      this.child?.stdin.write(`${commands.slice(start, start + 512).join("\n")}\nflush\n`);
  }

  private launch(): ChildProcessWithoutNullStreams {
    const child = this.git.start(COMMAND);
    let stderr = "";
    const fail = (reason: string): void => {
      const failure = gitFailure(COMMAND, reason);
      for (const request of this.requests.splice(0)) request.reject(failure);
      this.failure = failure;
    };
    child.stdout.on("data", (chunk: Buffer) => this.consume(chunk));
    child.stderr.on("data", (chunk: Buffer) => {
      stderr += chunk;
    });
    child.on("error", (error) => fail(error.message));
    child.on("close", () => fail(stderr || "it ended early"));
    return child;
  }

  private consume(chunk: Buffer): void {
    let offset = 0;
    while (offset < chunk.length)
      offset = this.body ? this.consumeBody(this.body, chunk, offset) : this.consumeHeader(chunk, offset);
  }

  private consumeHeader(chunk: Buffer, offset: number): number {
    const lineEnd = chunk.indexOf(10, offset);
    const header =
      this.partialHeader + chunk.toString("latin1", offset, lineEnd < 0 ? chunk.length : lineEnd);
    this.partialHeader = lineEnd < 0 ? header : "";
    if (lineEnd < 0) return chunk.length;

    const match = HEADER.exec(header);
    const id = match?.[1];
    const type = match?.[2];
    const start = lineEnd + 1;
    const size = Number(match?.[3]);
    if (!id || !type) this.deliver(null);
    else if (!this.requests[0]?.withContents) this.deliver({ id, type, size, bytes: null });
    else if (start + size < chunk.length) {
      this.deliver({ id, type, size, bytes: chunk.subarray(start, start + size) });
      return start + size + 1;
    } else {
      const bytes = size > LIMITS.recordBytes ? null : Buffer.allocUnsafe(size);
      this.body = { object: { id, type, size, bytes }, filled: 0 };
    }
    return start;
  }

  private consumeBody(body: { object: GitObject; filled: number }, chunk: Buffer, offset: number): number {
    const { object } = body;
    const taken = Math.min(object.size + 1 - body.filled, chunk.length - offset);
    if (object.bytes) chunk.copy(object.bytes, body.filled, offset, offset + taken);
    body.filled += taken;
    if (body.filled > object.size) {
      this.body = undefined;
      this.deliver(object);
    }
    return offset + taken;
  }

  private deliver(object: GitObject | null): void {
    const [request] = this.requests;
    if (!request) return;
    try {
      request.visit(object, request.answered);
    } catch (error) {
      request.reject(error);
    }
    request.answered++;
    if (request.answered < request.total) return;
    this.requests.shift();
    request.resolve();
  }
}
