import { posix } from "node:path";

/** A tool's name for a file, as the repository's. `roots` are the folders that stand for its top. */
export function pathFromRoots(path: string, roots: readonly string[]): string {
  const portable = (text: string): string =>
    posix
      .normalize(text.replaceAll("\\", "/"))
      .replace(/^\/?([a-z]):\//i, (_match, drive: string) => `${drive.toUpperCase()}:/`);
  const file = portable(path);
  const root = roots.map((folder) => portable(`${folder}/`)).find((folder) => file.startsWith(folder));
  return file.slice(root?.length);
}

export function isAbsolutePath(path: string): boolean {
  return /^(?:[a-z]:)?\//i.test(path);
}

export function locationAt(path: string, line: number | null | undefined): string {
  return line && line > 0 ? `${path}:${line}` : path;
}
