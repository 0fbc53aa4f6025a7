import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { mention } from "../util/commands/spell.js";
import { ReviewReportError } from "../util/errors.js";
import { listFolder, readIfPresent, unlessMissing } from "../util/files.js";
import type { Ref } from "./refs.js";
import { requireFolder } from "./repository.js";

export interface PlainLayout {
  root: string | null;
  gitDir: string;
  config: string;
}

export function unreadableLayout(what: string): ReviewReportError {
  return new ReviewReportError("not_a_repository", `The isomorphic reader cannot read ${what}.`, {
    hint: `Run ${mention("audit")} with the Git reader, or audit a plain copy made with \`git clone --mirror --no-local\`.`,
  });
}

function findRepository(start: string): Omit<PlainLayout, "config"> {
  for (let folder = requireFolder(start); ; folder = dirname(folder)) {
    const gitDir = join(folder, ".git");
    if (existsSync(gitDir) && !statSync(gitDir).isDirectory())
      throw unreadableLayout("a linked worktree or a submodule");
    if (existsSync(gitDir)) return { root: folder, gitDir };
    if (["HEAD", "objects", "refs"].every((name) => existsSync(join(folder, name))))
      return { root: null, gitDir: folder };
    if (dirname(folder) === folder) throw unreadableLayout(`${start}, which is not in a Git repository`);
  }
}

/** isomorphic-git fails on these layouts, sometimes by finding no refs at all, so they are refused by name. */
export function requirePlainLayout(start: string): PlainLayout {
  const found = findRepository(start);
  const config = readIfPresent(join(found.gitDir, "config"))?.toString() ?? "";
  const isPartial =
    /^\s*(?:partialclone|promisor)\s*=/im.test(config) ||
    listFolder(join(found.gitDir, "objects/pack")).some((name) => name.endsWith(".promisor"));
  const unsupported = {
    "a SHA-256 repository": /^\s*objectformat\s*=\s*sha256/im.test(config),
    "a repository that keeps its refs in a reftable": /^\s*refstorage\s*=\s*reftable/im.test(config),
    "a partial clone": isPartial,
    "a repository that borrows objects through alternates": Boolean(
      readIfPresent(join(found.gitDir, "objects/info/alternates"))?.toString().trim(),
    ),
  };
  for (const [what, applies] of Object.entries(unsupported)) if (applies) throw unreadableLayout(what);
  return { ...found, config };
}

/** All refs and HEAD. The library reads `packed-refs` anew for each ref, which is quadratic in a large ledger. */
export function readRefs(gitDir: string): { refs: Ref[]; head: string | null } {
  const values = new Map<string, string>();
  const packed = readIfPresent(join(gitDir, "packed-refs"))?.toString() ?? "";
  for (const [, id = "", name = ""] of packed.matchAll(/^([0-9a-f]{40}) (.+)$/gm)) values.set(name, id);
  for (const entry of unlessMissing(
    () => readdirSync(join(gitDir, "refs"), { recursive: true, withFileTypes: true }),
    [],
  )) {
    const file = join(entry.parentPath, entry.name);
    if (entry.isFile() && !file.endsWith(".lock"))
      values.set(relative(gitDir, file).split(sep).join("/"), readIfPresent(file)?.toString().trim() ?? "");
  }
  const resolve = (value: string | undefined): string | null =>
    /^[0-9a-f]{40}$/.exec((value?.startsWith("ref: ") ? values.get(value.slice(5)) : value) ?? "")?.[0] ??
    null;
  const refs = [...values.keys()].sort().flatMap((name) => {
    const id = resolve(values.get(name));
    return id ? [{ name, id }] : [];
  });
  return { refs, head: resolve(readIfPresent(join(gitDir, "HEAD"))?.toString().trim()) };
}
