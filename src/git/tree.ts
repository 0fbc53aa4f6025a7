import { hash } from "node:crypto";
import { fileName } from "../util/paths.js";
import { type ObjectFormat, type ObjectReader, readBytes } from "./objects.js";

export const TREE_MODE = "040000";
export const FILE_MODE = "100644";
export const LINK_MODE = "120000";
export const SUBMODULE_MODE = "160000";
export const ABSENT_MODE = "000000";

export interface TreeEntry {
  /** Six octal digits. */
  mode: string;
  name: string;
  id: string;
  /** Where the entry starts and ends in the tree's bytes. */
  start: number;
  end: number;
}

export interface TreeFile {
  path: string;
  mode: string;
  id: string;
}

export function isRegularFile(mode: string): boolean {
  return mode.startsWith("100");
}

export function parseTree(bytes: Buffer, format: ObjectFormat): TreeEntry[] {
  const idLength = format === "sha1" ? 20 : 32;
  const entries: TreeEntry[] = [];
  for (let start = 0; start < bytes.length; ) {
    const space = bytes[start + 6] === 32 && bytes[start] === 49 ? start + 6 : bytes.indexOf(32, start);
    const nameEnd = bytes.indexOf(0, space);
    if (space < 0 || nameEnd < 0) break;
    const end = nameEnd + 1 + idLength;
    const mode =
      space - start === 5 && bytes[start] === 52
        ? TREE_MODE
        : bytes.toString("latin1", start, space).padStart(6, "0");
    entries.push({
      mode,
      name: bytes.toString("utf8", space + 1, nameEnd),
      id: bytes.toString("hex", nameEnd + 1, end),
      start,
      end,
    });
    start = end;
  }
  return entries;
}

const loneEntry = Buffer.allocUnsafe(8192);

/** The id of a tree that holds nothing but a few files of one folder, which are given in Git's order. */
export function loneFolderTree(format: ObjectFormat, files: readonly TreeFile[]): string {
  const treeOf = (entries: readonly TreeFile[]): string => {
    const named = entries.map(({ mode, path }) => `${mode} ${fileName(path)}\0`);
    const size = Buffer.byteLength(named.join("")) + (entries.length * (entries[0]?.id.length ?? 0)) / 2;
    let end = loneEntry.write(`tree ${size}\0`);
    for (const [at, { id }] of entries.entries()) {
      end += loneEntry.write(named[at] as string, end);
      end += loneEntry.write(id, end, "hex");
    }
    return hash(format, loneEntry.subarray(0, end));
  };
  const folders = (files[0]?.path ?? "").split("/").slice(0, -1);
  return folders.reduceRight((id, path) => treeOf([{ mode: "40000", path, id }]), treeOf(files));
}

export interface Commit {
  tree: string;
  parents: string[];
  message: string;
  isSigned: boolean;
}

/** The last second that has a year of four digits. */
export const LATEST_TIME = Date.UTC(9999, 11, 31, 23, 59, 59);

/** A commit's date in milliseconds. A commit can say anything, so this is kept to what a date can show. */
export function commitTime(seconds: string): number {
  return Math.min(Math.max(Number(seconds) * 1000 || 0, 0), LATEST_TIME);
}

export function parseCommit(bytes: Buffer): Commit {
  const text = bytes.toString();
  const split = text.indexOf("\n\n");
  const header = split < 0 ? text : text.slice(0, split);
  return {
    tree: header.slice(5, header.indexOf("\n")),
    parents: header.match(/\nparent [0-9a-f]+/g)?.map((line) => line.slice(8)) ?? [],
    message: split < 0 ? "" : text.slice(split + 2),
    isSigned: header.includes("\ngpgsig"),
  };
}

/** Looks paths up in trees, and reads each tree once. */
export class TreeReader {
  private readonly trees = new Map<string, Promise<Map<string, TreeEntry>>>();

  constructor(readonly reader: ObjectReader) {}

  async rootOf(commit: string): Promise<string> {
    return parseCommit(await readBytes(this.reader, commit)).tree;
  }

  entries(tree: string): Promise<Map<string, TreeEntry>> {
    let entries = this.trees.get(tree);
    if (!entries) {
      entries = readBytes(this.reader, tree).then(
        (bytes) => new Map(parseTree(bytes, this.reader.format).map((entry) => [entry.name, entry])),
      );
      this.trees.set(tree, entries);
    }
    return entries;
  }

  async find(tree: string, path: string): Promise<TreeFile | null> {
    let found: Omit<TreeFile, "path"> | undefined = { mode: TREE_MODE, id: tree };
    for (const name of path === "." ? [] : path.split("/")) {
      found = found?.mode === TREE_MODE ? (await this.entries(found.id)).get(name) : undefined;
    }
    return found ? { path, mode: found.mode, id: found.id } : null;
  }

  /** A regular file's bytes, or null when the tree has none at that path. */
  async readFile(tree: string, path: string): Promise<Buffer | null> {
    const file = await this.find(tree, path);
    return file && isRegularFile(file.mode) ? readBytes(this.reader, file.id) : null;
  }
}

export interface FileFilter {
  /** Only files whose name holds this. A folder that cannot hold one is not even parsed. */
  namePart?: string;
}

/** Visits the files below the roots, each with the labels of the roots that hold it. A folder that several hold is read once. */
export async function forEachSharedFile<Label>(
  reader: ObjectReader,
  roots: readonly { path: string; id: string; label: Label }[],
  { namePart = "" }: FileFilter,
  visit: (file: TreeFile, labels: readonly Label[]) => void,
): Promise<void> {
  const level = new Map<string, { prefix: string; id: string; labels: Label[] }>();
  const enter = (prefix: string, id: string, labels: readonly Label[]): void => {
    level.set(id + prefix, { prefix, id, labels: [...(level.get(id + prefix)?.labels ?? []), ...labels] });
  };
  for (const { path, id, label } of roots) enter(path === "." ? "" : `${path}/`, id, [label]);
  while (level.size > 0) {
    const folders = [...level.values()];
    level.clear();
    await reader.readEach(
      folders.map(({ id }) => id),
      (object, index) => {
        const folder = folders[index];
        if (!folder || !object?.bytes || object.type !== "tree") return;
        if (namePart && !object.bytes.includes(namePart) && !object.bytes.includes("40000 ")) return;
        for (const { mode, name, id } of parseTree(object.bytes, reader.format)) {
          if (mode === TREE_MODE) enter(`${folder.prefix}${name}/`, id, folder.labels);
          else if (name.includes(namePart)) visit({ path: folder.prefix + name, mode, id }, folder.labels);
        }
      },
    );
  }
}

/** The files below each root. */
export async function listFiles(
  reader: ObjectReader,
  roots: readonly { path: string; id: string }[],
  filter: FileFilter = {},
): Promise<TreeFile[][]> {
  const files = roots.map((): TreeFile[] => []);
  const labelled = roots.map(({ path, id }, label) => ({ path, id, label }));
  await forEachSharedFile(reader, labelled, filter, (file, labels) => {
    for (const root of labels) files[root]?.push(file);
  });
  return files;
}

/** A file as a commit has it. Null when there is no such commit yet, or no such file. */
export async function fileAt(
  reader: ObjectReader,
  commit: string | null,
  path: string,
): Promise<Buffer | null> {
  const trees = new TreeReader(reader);
  return commit ? trees.readFile(await trees.rootOf(commit), path) : null;
}
