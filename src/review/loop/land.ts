// A fix as a commit, and moving the branch to it. The user may have gone on working, and none of that is overwritten.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { treeAfter } from "../../git/checkout.js";
import { createCommit } from "../../git/commit.js";
import { type FileChange, uncommittedFiles } from "../../git/diff.js";
import type { Repository } from "../../git/repository.js";
import { ABSENT_MODE, FILE_MODE, TreeReader } from "../../git/tree.js";
import type { Ledger } from "../../ledger/ledger.js";
import { advanceRef } from "../../ledger/write/advance.js";
import type { ReplacedFile, Staging } from "../../ledger/write/checkout.js";
import { readIfFile, unlessMissing } from "../../util/files.js";
import { foldersAbove } from "../../util/paths.js";
import { count, printable, shorten } from "../../util/text.js";

/** A host acts on `[skip ci]`, `closes #1` and `@name` in a message, and these words are a reviewer's. */
function inert(text: string): string {
  return printable(text.replace(/\s+/g, " "))
    .replace(/\[(.*?)\]/g, "($1)")
    .replace(/(?:[#@]|\bGH-|\/(?:issues|pull|work_items)\/)(?=\w)/gi, "$& ");
}

/** commitlint allows lines of 100 characters. */
export function fixMessage(ordinal: number, blockers: readonly JudgedFinding[]): string {
  const lines = blockers.flatMap(({ id, location, impact }) => [
    shorten(`- ${id} at ${inert(location)}`, 100),
    ...(shorten(inert(impact), 500).match(/\S.{0,69}(?= |$)|\S{1,70}/gu) ?? []).map((line) => `  ${line}`),
  ]);
  const trailers = blockers.map(({ id }) => `Review-Finding: ${id}`);
  return [
    `fix: mend ${count(blockers.length, "blocker")} of review ${ordinal}`,
    "",
    // The commit is in the user's name, and none of these words is theirs.
    "An agent wrote this fix. The reviewers had found:",
    "",
    ...lines,
    "",
    ...trailers,
    "",
  ].join("\n");
}

export async function commitFix(
  { repo, settings }: Ledger,
  parent: string,
  changes: readonly FileChange[],
  message: string,
): Promise<{ commit: string; tree: string }> {
  const tree = await treeAfter(repo, parent, changes);
  return { tree, commit: await createCommit(repo, tree, [parent], message, settings) };
}

/** The files of a fix that a commit no longer has as the fixer found them. */
export async function changedBeneath(
  { objects }: Repository,
  commit: string,
  changes: readonly FileChange[],
): Promise<string[]> {
  const trees = new TreeReader(objects);
  const root = await trees.rootOf(commit);
  const found = await Promise.all(changes.map(({ path }) => trees.find(root, path)));
  const isAsFound = ({ old_mode, old_id }: FileChange, at: number): boolean =>
    old_mode === ABSENT_MODE ? !found[at] : found[at]?.mode === old_mode && found[at].id === old_id;
  return changes.filter((change, at) => !isAsFound(change, at)).map(({ path }) => path);
}

function permissionsFor(
  { old_mode, new_mode }: FileChange,
  before: number | undefined,
): ReplacedFile["permissions"] {
  const isExecutable = new_mode !== FILE_MODE;
  if (old_mode === new_mode || (before === undefined && !isExecutable)) return undefined;
  const usual = before ?? 0o644;
  return { before, after: isExecutable ? usual | ((usual & 0o444) >> 2) : usual & ~0o111 };
}

/** Null when something of the user's is in the way, which Git's status does not show: an ignored file, or a hidden edit. */
async function planFile(
  repo: Repository,
  change: FileChange,
  { entries }: Staging,
): Promise<ReplacedFile | null> {
  const { path, old_mode, old_id, new_mode: mode, new_id: id } = change;
  const statOf = (name: string): ReturnType<typeof lstatSync> =>
    unlessMissing(() => lstatSync(join(repo.root, name)), undefined);
  const [found, staged] = [statOf(path), entries.get(path)];
  const oldId = old_mode === ABSENT_MODE ? null : old_id;
  const isSparse = staged?.hidden === "skip-worktree" && !found;
  const isAsCommitted = isSparse || (oldId ? found?.isFile() && !staged?.hidden : !found);
  const isReachable = foldersAbove([path]).every((folder) => statOf(folder)?.isDirectory() !== false);
  if (!isAsCommitted || !isReachable || (staged?.id ?? null) !== oldId) return null;

  const before = readIfFile(join(repo.root, path));
  const entry = mode === ABSENT_MODE ? null : { path, mode, id, hidden: isSparse ? staged.hidden : null };
  const after =
    entry && !isSparse ? (await repo.git.run(["cat-file", "--filters", `--path=${path}`, id])).stdout : null;
  const permissions = permissionsFor(change, found && Number(found.mode) & 0o777);
  return { path, oldId, entry, before, after, permissions, isOnDisk: after !== null };
}

/**
 * Gives the files whose uncommitted edits keep the branch from moving. With none it has moved, unless it is no longer
 * checked out at `parent`.
 */
export function landFix(
  ledger: Ledger,
  branch: string,
  { parent, commit }: { parent: string; commit: string },
  changes: readonly FileChange[],
): Promise<string[]> {
  const paths = changes.map(({ path }) => path);
  return advanceRef(ledger, branch, paths, async ({ tip, staging, land }) => {
    if (tip !== parent || !staging) return [];
    const plans: (ReplacedFile | null)[] = [];
    for (const change of changes) plans.push(await planFile(ledger.repo, change, await staging));
    // Asked after the files were read, so that no edit can slip in between.
    const edited = await uncommittedFiles(ledger.repo, paths);
    const inTheWay = paths.filter((path, at) => !plans[at] || edited.includes(path));
    if (inTheWay.length === 0)
      await land(
        commit,
        plans.filter((plan) => plan !== null),
      );
    return inTheWay;
  });
}
