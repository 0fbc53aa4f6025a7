import { isUtf8 } from "node:buffer";
import { maskerOf, secretsIn } from "../util/credentials.js";
import { shownText } from "../util/input.js";
import { LIMITS } from "../util/limits.js";
import { type FilePair, type PairedTrees, treesOf } from "./compare-files.js";
import { diffTrees } from "./diff.js";
import { emptyTree } from "./objects.js";
import type { Repository } from "./repository.js";
import { temporaryFolder } from "./scratch.js";
import { openSubmodule } from "./submodule.js";
import { ABSENT_MODE, isRegularFile, SUBMODULE_MODE } from "./tree.js";

export interface FilePatch {
  /** For a file inside a submodule, the path leads through it. */
  path: string;
  /** The path that it was moved from, if it was. */
  from?: string;
  /** Empty when it is too large to hold. */
  text: string;
  /** Why the text does not show the change, if it does not. */
  gap: "size" | "binary" | "lfs" | "submodule" | null;
  /** The secrets that the change holds, which the text does not show. */
  secrets: string[];
}

const HEADER = "diff --git ";
const MOST_HEADER_BYTES = 32_768;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };
const LFS_POINTER = /^[-+ ]version https:\/\/git-lfs\.github\.com\/spec\/v1\n[-+]/m;

const NOT_UTF8 = "not UTF-8: each \\xNN in a line that is not stands for one byte";

function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_match, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}

/** The start of a file's patch says which file it is. */
function pathsIn(start: string): Pick<FilePatch, "path" | "from"> {
  const [, from, to] = /\nrename from ([^\n]+)\nrename to ([^\n]+)\n/.exec(start) ?? [];
  if (from && to) return { path: unquoted(to), from: unquoted(from) };
  // Any other header names the same path twice, so it splits in the middle.
  const sides = start.slice(HEADER.length, start.indexOf("\n"));
  return { path: unquoted(sides.slice(0, (sides.length - 1) / 2)).slice(2) };
}

function textOf(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : shownText(bytes).replace("\n", `\n${NOT_UTF8}\n`);
}

/** Splits Git's output by file as it comes, and holds no file past the input limit, nor more than `room` in all. */
class PatchSplitter {
  private readonly patches = new Map<string, FilePatch>();
  private chunks: Buffer[] = [];
  private size = 0;
  private unread = Buffer.alloc(0);

  constructor(private readonly room: { bytes: number }) {}

  add(chunk: Buffer): void {
    let bytes = Buffer.concat([this.unread, chunk]);
    for (let end = bytes.indexOf(`\n${HEADER}`); end >= 0; end = bytes.indexOf(`\n${HEADER}`)) {
      this.hold(bytes.subarray(0, end + 1));
      this.endFile();
      bytes = bytes.subarray(end + 1);
    }
    // The next header may have begun already.
    const sure = Math.max(bytes.length - HEADER.length, 0);
    this.hold(bytes.subarray(0, sure));
    this.unread = bytes.subarray(sure);
  }

  finish(): FilePatch[] {
    this.hold(this.unread);
    if (this.size > 0) this.endFile();
    return [...this.patches.values()];
  }

  private hold(bytes: Buffer): void {
    if (this.size <= LIMITS.inputBytes) this.chunks.push(bytes);
    this.size += bytes.length;
  }

  private endFile(): void {
    const bytes = Buffer.concat(this.chunks.splice(0));
    const { path, from } = pathsIn(bytes.toString("utf8", 0, MOST_HEADER_BYTES));
    const fits = this.size <= Math.min(this.room.bytes, LIMITS.inputBytes);
    if (fits) this.room.bytes -= this.size;
    this.size = 0;
    const text = fits ? textOf(bytes) : "";
    const hidden = /^Binary files .* differ$/m.test(text) ? "binary" : LFS_POINTER.test(text) ? "lfs" : null;
    // A file that becomes a link, or the reverse, comes in two parts.
    const earlier = this.patches.get(path);
    const gap = earlier?.gap ?? (fits ? hidden : "size");
    this.patches.set(path, { path, from, text: (earlier?.text ?? "") + text, gap, secrets: [] });
  }
}

async function diffOf(
  { from, to: { repo, tree } }: PairedTrees,
  prefix: string,
  room: { bytes: number },
  renames: readonly string[] = ["--no-renames"],
): Promise<FilePatch[]> {
  // In an empty work tree no `.gitattributes` can call a text file binary, and so hide its change.
  const git = repo.gitIn(temporaryFolder(repo));
  const settings = ["-c", "core.quotePath=false", "-c", "core.attributesFile=/dev/null"];
  const flags = ["-r", "-p", ...renames, "--ignore-submodules=none", "--submodule=short"];
  const sides = [`--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`, from, tree];
  const splitter = new PatchSplitter(room);
  await git.stream([...settings, "diff-tree", ...flags, ...sides], (chunk) => splitter.add(chunk));
  return splitter.finish();
}

async function patchesUnder(
  trees: PairedTrees,
  prefix: string,
  room: { bytes: number },
): Promise<FilePatch[]> {
  const {
    pairs,
    to: { repo },
  } = trees;
  const moved = new Map(
    pairs.filter(({ new_mode }) => new_mode === SUBMODULE_MODE).map((pair) => [prefix + pair.path, pair]),
  );
  const patches: FilePatch[][] = [];
  for (const patch of await diffOf(trees, prefix, room)) {
    const pair = moved.get(patch.path);
    const inner = pair ? await insideSubmodule(repo, pair, `${patch.path}/`, room) : [];
    patches.push(inner ? [patch, ...inner] : [{ ...patch, gap: "submodule" }]);
  }
  return patches.flat();
}

/** Null when this clone lacks the submodule, or one of its two commits. */
async function insideSubmodule(
  parent: Repository,
  { path, old_mode, old_id, new_id }: FilePair,
  prefix: string,
  room: { bytes: number },
): Promise<FilePatch[] | null> {
  const old = old_mode === SUBMODULE_MODE ? [old_id] : [];
  const repo = await openSubmodule(parent, path, [...old, new_id]);
  if (!repo) return null;
  const changes = await diffTrees(repo, old[0] ?? emptyTree(repo.layout.format), new_id);
  return patchesUnder(await treesOf(repo, changes), prefix, room);
}

/**
 * Each file's change as text for a reader, with that of the files inside a submodule. At most `maxBytes` are held.
 * The reader is most often a model, so secrets are masked.
 */
export async function filePatches(trees: PairedTrees, maxBytes: number): Promise<FilePatch[]> {
  const patches = await patchesUnder(trees, "", { bytes: maxBytes });
  const found = patches.map((patch) => ({ ...patch, secrets: secretsIn(patch.path, patch.text) }));
  const mask = maskerOf(found.flatMap(({ secrets }) => secrets));
  return found.map((patch) => ({ ...patch, text: mask(patch.text) }));
}

/** `patches`, which are those of `trees`, with each moved text file as one rename. */
export async function withRenames(trees: PairedTrees, patches: readonly FilePatch[]): Promise<FilePatch[]> {
  const { pairs } = trees;
  const added = new Set(
    pairs
      .filter((pair) => pair.old_mode === ABSENT_MODE && isRegularFile(pair.new_mode))
      .map(({ path }) => path),
  );
  if (added.size === 0 || !pairs.some(({ new_mode }) => new_mode === ABSENT_MODE)) return [...patches];
  const whole = new Set(patches.filter(({ gap }) => !gap).map(({ path }) => path));
  const found = await diffOf(trees, "", { bytes: LIMITS.recordBytes }, ["-M", "-l10000", "--diff-filter=R"]);
  const renames = found.filter(
    ({ path, from = "", gap }) => !gap && added.has(path) && whole.has(path) && whole.has(from),
  );
  const [byPath, gone] = [
    new Map(renames.map((one) => [one.path, one])),
    new Set(renames.map(({ from }) => from)),
  ];
  // A rename shows only a few lines, which may not tell that they are in a secret.
  const secrets = patches.flatMap((patch) => patch.secrets);
  const mask = maskerOf(secrets);
  return patches
    .filter(({ path }) => !gone.has(path))
    .map((patch) => {
      const rename = byPath.get(patch.path);
      return rename ? { ...rename, text: mask(rename.text), secrets: patch.secrets } : patch;
    });
}
