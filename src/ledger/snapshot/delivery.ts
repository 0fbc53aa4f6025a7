import { diffTrees, type FileChange } from "../../git/diff.js";
import { emptyTree } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import type { Content } from "../../git/scratch.js";
import { TreeReader } from "../../git/tree.js";
import { stageUncommitted, type UntakenEdit } from "../../git/uncommitted.js";
import { defaultBounds } from "../../records/identity.js";
import { type DeliverySnapshot, sealDelivery, type TargetRequest } from "../../records/snapshot.js";
import { hasCode, invalidValue } from "../../util/errors.js";
import { compareUtf8 } from "../../util/paths.js";
import { type Base, type BaseChoice, fixedPoint, isRelative, resolveBase } from "./base.js";
import { type Capture, commitOf, committedFiles, requireRecordable } from "./capture.js";
import type { SourceChoice } from "./sources.js";
import { governingPaths, hashSources } from "./sources.js";

export interface DeliveryCapture extends Capture<DeliverySnapshot> {
  base: Base;
  /** With `--worktree`, the edits that are not in the snapshot. */
  untaken: UntakenEdit[];
  /** The tree that the change leads to, and all that differs there, whatever the scope. */
  tree: string;
  changes: FileChange[];
  /** The paths of its sources, with those that it deletes. */
  governing: string[];
  /** The tree that the change starts from. */
  start: Content;
}

export interface DeliveryRules {
  sources(request: TargetRequest, base: Base): Promise<SourceChoice>;
  /** The paths among a delivery's changes that are never reviewed. */
  leftOut(
    repo: Repository,
    changes: readonly FileChange[],
    request: TargetRequest,
    base: Base,
  ): Promise<Set<string>>;
}

/** The commit's tree, or with `--worktree` what committing everything would give. A named source need not be tracked. */
async function contentOf(
  repo: Repository,
  head: string | null,
  request: TargetRequest,
): Promise<{ content: Content; changed: string; untaken: UntakenEdit[] }> {
  const { tree, untracked, withUntracked } = await committedFiles(repo, head, request.sources);
  if (request.worktree) {
    const { untaken, ...content } = await stageUncommitted(repo, untracked);
    return { content, changed: content.tree, untaken };
  }
  return { content: await withUntracked(), changed: tree, untaken: [] };
}

function blameScope(error: unknown): never {
  if (!hasCode(error, "git_failed") || !/pathspec|outside repository/i.test(error.message)) throw error;
  throw invalidValue("--scope", error.message, "See the pathspec syntax with `git help glossary`.");
}

/** The change from the merge base to HEAD, another commit, or to the work tree. `request.base` is the remembered base. */
export async function captureDelivery(
  repo: Repository,
  goal: string,
  request: TargetRequest,
  rules: DeliveryRules,
  choice: Omit<BaseChoice, "remembered">,
): Promise<DeliveryCapture> {
  const head = await commitOf(repo, request);
  const nothing = emptyTree(repo.layout.format);
  const base = await resolveBase(repo, { ...choice, remembered: head ? request.base : nothing });
  const [from, { content, changed, untaken }] = await Promise.all([
    fixedPoint(repo, base, head),
    contentOf(repo, head, request),
  ]);
  const [all, scoped] = await Promise.all([
    // The gate asks the same by the commit's id, and gets this answer.
    diffTrees(content.repo, from, head && !request.worktree ? head : changed),
    request.scope.length > 0 ? diffTrees(content.repo, from, changed, request.scope).catch(blameScope) : null,
  ]);

  const leftOut = await rules.leftOut(content.repo, all, request, base);
  const manifest = (scoped ?? all)
    .filter(({ path }) => !leftOut.has(path))
    .sort((left, right) => compareUtf8(left.path, right.path));
  const scope = manifest.map(({ path }) => path);
  requireRecordable(scope);
  const place = {
    locator: request.locator ?? "repo:.",
    actual_base_ref: base.name,
    fixed_point_sha: from,
    head_identity: `${request.worktree ? "worktree:" : ""}${head ?? "0".repeat(nothing.length)}`,
  };
  const start = { repo, tree: from === nothing ? nothing : await new TreeReader(repo.objects).rootOf(from) };
  const chosen = await rules.sources(request, base);
  const governing = await governingPaths([content, start], scope, chosen);
  const sources = await hashSources(content, governing);
  const named = request.head !== undefined && head && { head };
  const isSettled = isRelative(base.name) || (named && !base.isBranch);
  return {
    snapshot: sealDelivery(place, manifest, request.bounds ?? defaultBounds(goal), sources),
    request: { ...request, ...named, base: isSettled ? (base.commit ?? base.name) : base.name },
    content,
    head,
    base,
    untaken,
    leftOut,
    namedSources: chosen.named,
    tree: changed,
    changes: all,
    governing,
    start,
  };
}
