import { posix } from "node:path";
import { groupBy } from "../../util/groups.js";
import { compareUtf8 } from "../../util/paths.js";
import type { CoveredFile } from "./coverage.js";

/** As deep as `most` folders allow. Each file is in one of them. */
export function byFolder(files: readonly CoveredFile[], most: number): [string, CoveredFile[]][] {
  const cutAt = (depth: number): Map<string, CoveredFile[]> =>
    groupBy(files, ({ path }) => posix.dirname(path).split("/", depth).join("/"));
  const deepest = files.reduce((depth, { path }) => Math.max(depth, path.split("/").length - 1), 1);
  let folders = cutAt(1);
  for (let depth = 2; depth <= deepest; depth++) {
    const finer = cutAt(depth);
    if (finer.size > most) break;
    folders = finer;
  }
  return [...folders].sort(([left], [right]) => compareUtf8(left, right));
}
