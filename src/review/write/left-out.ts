/**
 * What becomes of a file that no reviewer was shown.
 *
 * A binary, lock or generated file is `unseen`: nobody could have read it, so it passes unless `--strict`.
 * Any other is left out, and the report does not cover it. If `big.js` had no room beside `app.js`, a review of
 * `big.js` alone covers it. If it has no room even alone, only a person can.
 */

import { generatedPaths } from "../../git/attributes.js";
import type { FileChange } from "../../git/diff.js";
import { isRegularFile, TreeReader } from "../../git/tree.js";
import type { LeftOut, NotShown } from "../../records/evidence.js";
import { changesIn } from "../target/changes.js";
import type { TargetView } from "../target/view.js";

const LOCK_FILE =
  /(?:^|\/)(?:[^/]+\.lock[b]?|[^/]+\.lockfile|(?:package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-lock\.yaml|go(?:\.work)?\.sum|Package\.resolved|\.terraform\.lock\.hcl|pylock(?:\.[^/]+)?\.toml)$/;
const BUILT_FILE = /\.(?:min\.(?:[cm]?js|css)|(?:[cm]?js|css)\.map)$/;
const GENERATED_MARK = /@generated\b|Code generated .{0,200}DO NOT EDIT/;
/** Git looks this far for a NUL byte. */
const HEAD_BYTES = 8000;

/** The lock files and generated files among these. The base says what is generated, so that a change cannot. */
export async function machineMade(
  { ledger, capture, delivery }: TargetView,
  paths: readonly string[],
): Promise<Set<string>> {
  const { repo } = ledger;
  const base = delivery ? delivery.base.commit : capture.head;
  const marked = await generatedPaths(repo, base && (await new TreeReader(repo.objects).rootOf(base)), paths);
  return new Set(paths.filter((path) => LOCK_FILE.test(path) || BUILT_FILE.test(path) || marked.has(path)));
}

/** By blob, the start of each side that is plain text. */
async function textStarts(
  { capture }: TargetView,
  changes: readonly FileChange[],
): Promise<Map<string, string>> {
  const ids = changes.flatMap(({ old_mode, old_id, new_mode, new_id }) => [
    ...(isRegularFile(old_mode) ? [old_id] : []),
    ...(isRegularFile(new_mode) ? [new_id] : []),
  ]);
  const starts = new Map<string, string>();
  await capture.content.repo.objects.readEach(ids, (object) => {
    const start = object?.bytes?.toString("latin1", 0, HEAD_BYTES);
    if (object && start && !/\0|^version https:\/\/git-lfs\./.test(start)) starts.set(object.id, start);
  });
  return starts;
}

/** `tooLarge` has the files that would have no room even in a review of their own. */
export async function leftOutOf(
  view: TargetView,
  notShown: readonly NotShown[],
  tooLarge: readonly string[],
): Promise<LeftOut[]> {
  if (notShown.length === 0) return [];
  const changes = await changesIn(view.capture.content, view.capture.snapshot);
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const paths = notShown.map(({ path }) => path);
  const [made, texts] = await Promise.all([
    machineMade(view, paths),
    textStarts(
      view,
      paths.flatMap((path) => byPath.get(path) ?? []),
    ),
  ]);
  const mayStayUnseen = ({ path, reason }: NotShown): boolean => {
    const change = byPath.get(path);
    if (reason === "submodule") return false;
    if (made.has(path)) return true;
    if (!change) return reason !== "size";
    // One NUL byte must not take a source file out of review, nor may a binary file turn into code unseen.
    const [before, after] = [texts.get(change.old_id), texts.get(change.new_id)];
    return (before ?? after) === undefined || GENERATED_MARK.test(before?.slice(0, 1000) ?? "");
  };

  const leftOut = new Map<string, LeftOut>();
  const unfit = new Set(tooLarge);
  for (const file of notShown.filter((one) => !mayStayUnseen(one))) {
    // A file inside a submodule stands for that submodule, which no review can take in part.
    const path = byPath.has(file.path)
      ? file.path
      : changes.find((one) => file.path.startsWith(`${one.path}/`))?.path;
    const fitsAlone = file.reason === "size" && path === file.path && !unfit.has(path);
    if (path) leftOut.set(path, { path, needs: fitsAlone ? "review" : "person" });
  }
  return [...leftOut.values()];
}
