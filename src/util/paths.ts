import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, sep } from "node:path";

/** Orders like UTF-8 bytes, which differs from JavaScript's default only for surrogates. */
export function compareUtf8(left: string, right: string): number {
  const shared = Math.min(left.length, right.length);
  for (let index = 0; index < shared; index++) {
    if (left.charCodeAt(index) !== right.charCodeAt(index))
      return (left.codePointAt(index) ?? 0) - (right.codePointAt(index) ?? 0);
  }
  return left.length - right.length;
}

export function sortedUnique(paths: Iterable<string>): string[] {
  return [...new Set(paths)].sort(compareUtf8);
}

/** True for a `/`-separated path that stays inside a work tree and out of `.git`. */
export function isRepositoryPath(path: string): boolean {
  return !/(?:^|[/\\])(?:\.{0,2}|\.git[. ]*|git~1)(?:[/\\]|$)|\0|^[a-z]:[/\\]/i.test(path);
}

export function isInFolder(path: string, folder: string): boolean {
  return folder === "." || (path.startsWith(folder) && path[folder.length] === "/");
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Follows links as far as the path exists. Where the disk ignores case, it gives the names as they are stored. */
function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

/** The `/`-separated path from `root` ("." for the root), or null when it leads out, by a link too. */
export function pathWithin(root: string, absolutePath: string): string | null {
  return pathAsTyped(root, realPath(absolutePath));
}

/** The same without a look at the disk, for a file of some commit. */
export function pathAsTyped(root: string, absolutePath: string): string | null {
  const path = relative(root, absolutePath);
  if (path === "") return ".";
  const portable = path.split(sep).join("/");
  return isAbsolute(path) || !isRepositoryPath(portable) ? null : portable;
}

/** The top ("."), and every folder above any of the paths. */
export function foldersAbove(paths: readonly string[]): string[] {
  const folders = new Set(["."]);
  for (const path of paths)
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder))
      folders.add(folder);
  return [...folders];
}
