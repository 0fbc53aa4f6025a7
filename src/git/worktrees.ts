import { existsSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readIfPresent } from "../util/files.js";
import type { Repository } from "./repository.js";

const OPERATION_MARKERS = {
  MERGE_HEAD: "a merge",
  CHERRY_PICK_HEAD: "a cherry-pick",
  REVERT_HEAD: "a revert",
  sequencer: "a cherry-pick or revert",
  "rebase-apply": "a rebase or `git am`",
  "rebase-merge": "a rebase",
};

/** The operation that is half done in this worktree, if any. */
export function operationUnderWay(repo: Repository): string | undefined {
  return Object.entries(OPERATION_MARKERS).find(([marker]) =>
    existsSync(join(repo.layout.gitDir, marker)),
  )?.[1];
}

/** The branch that a worktree is rebasing. Its HEAD is detached meanwhile, so Git lists no branch for it. */
export function branchBeingRebased(gitDir: string): string | null {
  const name =
    readIfPresent(join(gitDir, "rebase-merge", "head-name")) ??
    readIfPresent(join(gitDir, "rebase-apply", "head-name"));
  return /^refs\/.*/.exec(name?.toString() ?? "")?.[0] ?? null;
}

/** Why a ref that is not checked out here must not move: `update-ref` would move it all the same. */
export async function useElsewhere(repo: Repository, ref: string): Promise<string | undefined> {
  const { commonDir } = repo.layout;
  const linked = listFolder(join(commonDir, "worktrees")).map((name) => join(commonDir, "worktrees", name));
  if ([commonDir, ...linked].some((gitDir) => branchBeingRebased(gitDir) === ref))
    return "a rebase of it is under way";
  if (linked.length === 0) return undefined;
  const fields = await repo.git.fields(["worktree", "list", "--porcelain", "-z"], "\0");
  const at = fields.indexOf(`branch ${ref}`);
  const worktree = fields.slice(0, Math.max(at, 0)).findLast((field) => field.startsWith("worktree "));
  return worktree && `it is checked out in the ${worktree}`;
}
