import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { readIfPresent, writeAtomically } from "../util/files.js";
import { foldersAbove } from "../util/paths.js";
import type { Repository } from "./repository.js";
import { type Content, temporaryFolder } from "./scratch.js";
import { TreeReader } from "./tree.js";

/** With any of these, a file in the work tree is not the bytes that Git stores, even apart from line ends. */
const CONVERSIONS = ["filter", "working-tree-encoding", "ident"];

/** For each path, the conversions that apply to it, as they are written in `.gitattributes`. */
export type Conversions = Map<string, string[]>;

async function checkAttributes(
  repo: Repository,
  workTree: string,
  paths: readonly string[],
  names: readonly string[] = CONVERSIONS,
): Promise<string[]> {
  return repo
    .gitIn(workTree)
    .fields(["check-attr", "-z", "--stdin", ...names], "\0", { input: paths.join("\0") });
}

/** Most repositories have no filter and name no conversion anywhere, which spares a process. */
async function mayConvert(repo: Repository, inTree: readonly (Buffer | null)[]): Promise<boolean> {
  const config = await repo.config();
  // A filter may be assigned in a system file that we cannot find. LFS is set up everywhere, and assigned in the tree.
  if ([...config.keys()].some((key) => /^filter\.(?!lfs\.)|^core\.attributesfile$/.test(key))) return true;
  const { XDG_CONFIG_HOME, HOME = "" } = repo.git.env;
  const outside = [join(repo.layout.commonDir, "info"), join(XDG_CONFIG_HOME || join(HOME, ".config"), "git")]
    .map((folder) => join(folder, "attributes"))
    .filter((file) => existsSync(file));
  return outside.length > 0 || inTree.some((bytes) => CONVERSIONS.some((name) => bytes?.includes(name)));
}

type AttributeFile = { path: string; bytes: Buffer | null };

function attributeFiles(
  repo: Repository,
  tree: string | null,
  paths: readonly string[],
): Promise<AttributeFile[]> {
  const trees = new TreeReader(repo.objects);
  const names = foldersAbove(paths).map((folder) => posix.join(folder, ".gitattributes"));
  return Promise.all(
    names.map(async (path) => ({ path, bytes: tree ? await trees.readFile(tree, path) : null })),
  );
}

/** Git reads a commit's own attributes only from version 2.40 on. */
function workTreeWith(repo: Repository, files: readonly AttributeFile[]): string {
  const copy = temporaryFolder(repo);
  for (const { path, bytes } of files) if (bytes) writeAtomically(join(copy, path), bytes);
  return copy;
}

/** Whether a tree's own attributes say `merge=union` of a path. */
export async function mergesByUnion({ repo, tree }: Content, path: string): Promise<boolean> {
  const files = await attributeFiles(repo, tree, [path]);
  if (!files.some(({ bytes }) => bytes?.includes("merge=union"))) return false;
  return (await checkAttributes(repo, workTreeWith(repo, files), [path], ["merge"]))[2] === "union";
}

/** Those of the paths that a tree's own attributes mark as generated, for GitHub or for GitLab. */
export async function generatedPaths(
  repo: Repository,
  tree: string | null,
  paths: readonly string[],
): Promise<Set<string>> {
  const files = await attributeFiles(repo, tree, paths);
  if (!files.some(({ bytes }) => bytes?.includes("-generated"))) return new Set();
  const names = ["linguist-generated", "gitlab-generated"];
  const fields = await checkAttributes(repo, workTreeWith(repo, files), paths, names);
  return new Set(fields.filter((_path, at) => at % 3 === 0 && /^(?:set|true)$/.test(fields[at + 2] ?? "")));
}

async function readConversions(
  repo: Repository,
  commit: string | null,
  paths: readonly string[],
  withWorkTree: boolean,
): Promise<Conversions> {
  const files = await attributeFiles(
    repo,
    commit && (await new TreeReader(repo.objects).rootOf(commit)),
    paths,
  );
  const { root } = repo.layout;
  const onDisk = files.map(({ path }) => (root ? readIfPresent(join(root, path)) : null));
  if (!(await mayConvert(repo, [...onDisk, ...files.map(({ bytes }) => bytes)]))) return new Map();
  const isSameOnDisk =
    root !== null && files.every(({ bytes }, index) => onDisk[index]?.toString() === bytes?.toString());
  const workTrees = root && (isSameOnDisk || withWorkTree) ? [root] : [];
  if (!isSameOnDisk) workTrees.push(workTreeWith(repo, files));
  const fields = (await Promise.all(workTrees.map((folder) => checkAttributes(repo, folder, paths)))).flat();
  const found: Conversions = new Map();
  for (let at = 0; at < fields.length; at += 3) {
    const [path = "", name = "", value = ""] = fields.slice(at, at + 3);
    if (/^(?:unspecified|unset)$/.test(value) || /^working-tree-encoding=utf-?8$/i.test(`${name}=${value}`))
      continue;
    found.set(path, [...(found.get(path) ?? []), value === "set" ? name : `${name}=${value}`]);
  }
  return found;
}

const answers = new WeakMap<Repository, { question: string; answer: Promise<Conversions> }>();

/** What a checkout of `commit` would do to these paths and, with `withWorkTree`, what this work tree does. */
export function conversionsOf(
  repo: Repository,
  commit: string | null,
  paths: readonly string[],
  withWorkTree: boolean,
): Promise<Conversions> {
  // A write asks before it saves the record, and again when it commits.
  const question = JSON.stringify([commit, paths, withWorkTree]);
  let last = answers.get(repo);
  if (last?.question !== question)
    last = { question, answer: readConversions(repo, commit, paths, withWorkTree) };
  answers.set(repo, last);
  return last.answer;
}

/** Those of the paths that an ignore rule matches, whether or not they exist. `git` may stand in another work tree. */
export async function ignoredPaths(
  repo: Repository,
  paths: readonly string[],
  git = repo.git,
): Promise<Set<string>> {
  if (paths.length === 0 || repo.layout.root === null) return new Set();
  const input = paths.map((path) => `./${path}`).join("\0");
  const ignored = await git.fields(["check-ignore", "--no-index", "-z", "--stdin"], "\0", {
    input,
    accept: [1],
  });
  return new Set(ignored.map((path) => path.slice(2)));
}
