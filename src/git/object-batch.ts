import { hash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { groupBy } from "../util/groups.js";
import { objectId, readBytes } from "./objects.js";
import { gitFailure } from "./process.js";
import type { Repository } from "./repository.js";
import type { TreeFile } from "./tree.js";
import { FILE_MODE, isRegularFile, parseTree, TREE_MODE, type TreeEntry } from "./tree.js";

const PACK_TYPES = { tree: 2, blob: 3 } as const;
// Git compresses them again anyway. The small window spares zlib most of its set-up.
const UNCOMPRESSED = { level: 0, windowBits: 9, memLevel: 1 };

/**
 * New blobs and trees, stored with one Git process. Only the folders along each path are read, so
 * the cost does not grow with the repository, and no filter or index touches the bytes.
 */
export class ObjectBatch {
  private readonly packed = new Map<string, Buffer>();

  constructor(private readonly repo: Repository) {}

  addBlob(bytes: Buffer): string {
    return this.add("blob", bytes);
  }

  /** The id of `tree` with these blobs put at their paths. A null tree is an empty one. */
  async addTree(tree: string | null, blobs: ReadonlyMap<string, string>, prefix = ""): Promise<string> {
    const bytes = tree ? await readBytes(this.repo.objects, tree) : Buffer.alloc(0);
    const entries = parseTree(bytes, this.repo.layout.format);
    const changed = new Map<string, Buffer>();
    for (const [name, below] of groupByFirstName(blobs)) {
      const old = entries.find((entry) => entry.name === name);
      const blob = blobs.get(name);
      if (old && !(blob ? isRegularFile(old.mode) : old.mode === TREE_MODE)) {
        throw gitFailure(
          ["mktree"],
          `${prefix}${name} is in the way: it is not ${blob ? "a regular file" : "a folder"}`,
        );
      }
      const id = blob ?? (await this.addTree(old?.id ?? null, below, `${prefix}${name}/`));
      const mode = blob ? (old?.mode ?? FILE_MODE) : "40000";
      changed.set(name, treeEntry(mode, name, id));
    }
    const kept = entries
      .filter(({ name }) => !changed.has(name))
      .map((entry: TreeEntry) => bytes.subarray(entry.start, entry.end));
    for (const entry of changed.values()) kept.splice(placeOf(entry, kept), 0, entry);
    return this.add("tree", Buffer.concat(kept));
  }

  /** The id of a tree that holds these files, of any mode, and no others. Their blobs need not be here. */
  addTreeOf(files: readonly TreeFile[]): string {
    const entries: Buffer[] = [];
    for (const [name, group] of groupBy(files, ({ path }) => path.split("/", 1)[0] ?? "")) {
      const below = group.map((file) => ({ ...file, path: file.path.slice(name.length + 1) }));
      const file = below.findLast(({ path }) => path === "");
      entries.push(
        file ? treeEntry(file.mode, name, file.id) : treeEntry("40000", name, this.addTreeOf(below)),
      );
    }
    const keyed = entries.map((entry) => ({ entry, key: sortKey(entry) }));
    keyed.sort((left, right) => (left.key < right.key ? -1 : 1));
    return this.add("tree", Buffer.concat(keyed.map(({ entry }) => entry)));
  }

  /** Git starts up meanwhile, if objects are still being added until `complete`. */
  async store(complete?: Promise<unknown>): Promise<void> {
    await this.repo.git.run(["unpack-objects", "-q"], {
      input: Promise.resolve(complete).then(() => this.pack()),
    });
  }

  private pack(): Buffer {
    const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0", "latin1");
    header.writeUInt32BE(this.packed.size, 8);
    const pack = Buffer.concat([header, ...this.packed.values()]);
    return Buffer.concat([pack, hash(this.repo.layout.format, pack, "buffer")]);
  }

  private add(type: keyof typeof PACK_TYPES, bytes: Buffer): string {
    const id = objectId(this.repo.layout.format, type, bytes);
    // The entry header of gitformat-pack(5): the type, then the size in groups of seven bits.
    const header = [(PACK_TYPES[type] << 4) | (bytes.length & 15)];
    for (let rest = bytes.length >>> 4; rest > 0; rest >>>= 7) header.push(rest & 127);
    const continued = header.map((byte, index) => (index < header.length - 1 ? byte | 128 : byte));
    this.packed.set(id, Buffer.concat([Buffer.from(continued), deflateSync(bytes, UNCOMPRESSED)]));
    return id;
  }
}

function treeEntry(mode: string, name: string, id: string): Buffer {
  return Buffer.concat([Buffer.from(`${mode} ${name}\0`), Buffer.from(id, "hex")]);
}

function groupByFirstName(blobs: ReadonlyMap<string, string>): Map<string, Map<string, string>> {
  const groups = new Map<string, Map<string, string>>();
  for (const [path, id] of blobs) {
    const [name = "", ...rest] = path.split("/");
    groups.set(name, (groups.get(name) ?? new Map<string, string>()).set(rest.join("/"), id));
  }
  return groups;
}

/** Git orders entries by the bytes of their names, a folder as if its name ended in a slash. */
function sortKey(entry: Buffer): string {
  const name = entry.toString("latin1", entry.indexOf(32) + 1, entry.indexOf(0));
  return /^0?40000 /.test(entry.toString("latin1", 0, 7)) ? `${name}/` : name;
}

function placeOf(entry: Buffer, sorted: readonly Buffer[]): number {
  const key = sortKey(entry);
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sortKey(sorted[middle] ?? entry) < key) low = middle + 1;
    else high = middle;
  }
  return low;
}
