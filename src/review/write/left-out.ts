/**
 * What becomes of a file that no reviewer was shown.
 *
 * A binary, lock or generated file is `unseen`: nobody could have read it, so it passes unless `--strict`.
 * Any other is left out: the report does not cover it, and only a person can. An example is a source file with one
 * line that is longer than a whole request.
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

function isMadeByName(path: string): boolean {
  return LOCK_FILE.test(path) || BUILT_FILE.test(path);
}

/** The lock files and generated files among these. The base says what is generated, so that a change cannot. */
export async function machineMade(
  view: TargetView,
  changes: readonly FileChange[],
  read = textStarts(view, changes),
): Promise<Set<string>> {
  const { repo } = view.ledger;
  const base = view.delivery ? view.delivery.base.commit : view.capture.head;
  const paths = changes.map(({ path }) => path);
  const starts = await read;
  const marked = await generatedPaths(repo, base && (await new TreeReader(repo.objects).rootOf(base)), paths);
  const isMade = ({ path, old_id }: FileChange): boolean =>
    isMadeByName(path) || marked.has(path) || GENERATED_MARK.test(starts.get(old_id)?.slice(0, 1000) ?? "");
  return new Set(changes.filter(isMade).map(({ path }) => path));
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

export async function leftOutOf(view: TargetView, notShown: readonly NotShown[]): Promise<LeftOut[]> {
  if (notShown.length === 0) return [];
  const changes = await changesIn(view.capture.content, view.capture.snapshot);
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const hidden = notShown.flatMap(({ path }) => byPath.get(path) ?? []);
  const reading = textStarts(view, hidden);
  const [made, texts] = await Promise.all([machineMade(view, hidden, reading), reading]);
  const mayStayUnseen = ({ path, reason }: NotShown): boolean => {
    const change = byPath.get(path);
    if (reason === "submodule") return false;
    if (!change) return reason !== "size" || isMadeByName(path);
    // One NUL byte must not take a source file out of review, nor may a binary file turn into code unseen.
    return made.has(path) || !(texts.has(change.old_id) || texts.has(change.new_id));
  };
  // A file inside a submodule stands for that submodule, which no review can take in part.
  const reviewedPath = ({ path }: NotShown): string | undefined =>
    byPath.has(path) ? path : changes.find((one) => path.startsWith(`${one.path}/`))?.path;
  const paths = notShown.filter((file) => !mayStayUnseen(file)).flatMap((file) => reviewedPath(file) ?? []);
  return [...new Set(paths)].map((path) => ({ path, needs: "person" }));
}
