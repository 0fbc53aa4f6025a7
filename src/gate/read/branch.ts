// What has happened on the checked-out branch. Git is the only memory of that.

import { diffTrees, type FileChange } from "../../git/diff.js";
import { type AuthoredCommit, authoredCommits } from "../../git/history.js";
import { formerTips } from "../../git/reflog.js";
import { mergeBase } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import { isRegularFile, type TreeFile } from "../../git/tree.js";
import type { Ledger } from "../../ledger/ledger.js";
import { branchName } from "../../ledger/ledger.js";
import { indexLedger, ledgerBranchTips } from "../../ledger/read/find.js";
import { RecordFileSet, readGroups } from "../../ledger/read/store.js";
import type { Base } from "../../ledger/snapshot/base.js";
import { mayReview, teamPolicy } from "../../ledger/team-policy.js";
import { withTrust } from "../../ledger/trust.js";
import { commitFingerprint } from "../../records/commit-fingerprint.js";
import type { RecordOutline } from "../../records/outline.js";
import type { LedgerRecord } from "../../records/record.js";
import { headCommitOf } from "../../records/snapshot.js";
import { isLedgerPath, isOwnRecordPath } from "../../settings/layout.js";
import type { Settings } from "../../settings/settings.js";
import { inBackground } from "../../util/errors.js";
import { addTo } from "../../util/groups.js";

export interface BranchPast {
  /** The commits since the base, newest first. */
  commits: AuthoredCommit[];
  /** Those, and the ones that only the reflog still reaches. */
  everyCommit: Set<string>;
  /** By goal, its records of work on this branch. */
  goals: Map<string, LedgerRecord[]>;
}

export interface BranchRange {
  /** The base's commit, and where the branch left it. The first is null for the empty tree. */
  base: string | null;
  from: string;
  head: string | null;
  /** The files that the branch changes now. */
  paths: ReadonlySet<string>;
}

export function recordFilesAdded(settings: readonly Settings[], changes: readonly FileChange[]): TreeFile[] {
  const isRecord = (path: string): boolean => settings.some((one) => isOwnRecordPath(one, path));
  return changes.flatMap(({ path, new_mode: mode, new_id: id }) =>
    isRegularFile(mode) && isRecord(path) ? [{ path, mode, id }] : [],
  );
}

function reachedFrom(head: string, all: readonly AuthoredCommit[]): AuthoredCommit[] {
  const reached = new Set([head]);
  for (const { id, parents } of all) if (reached.has(id)) for (const parent of parents) reached.add(parent);
  return all.filter(({ id }) => reached.has(id));
}

/** Until a branch is rewritten, its former tips add nothing to the commits that the gate reads anyway. */
async function commitsEverOn(
  repo: Repository,
  head: string,
  former: readonly string[],
  base: string | null,
): Promise<readonly AuthoredCommit[]> {
  const since = base ? [`^${base}`] : [];
  const commits = await authoredCommits(repo, [head, ...since]);
  const reached = new Set([head, ...commits.flatMap(({ parents }) => parents)]);
  return former.every((tip) => reached.has(tip))
    ? commits
    : authoredCommits(repo, [...new Set([head, ...former]), ...since]);
}

export async function readBranchPast(
  ledger: Ledger,
  { base, from, head, paths }: BranchRange,
  records: () => RecordFileSet | Promise<RecordFileSet> = () => indexLedger(ledger),
): Promise<BranchPast> {
  const { repo, settings, branch } = ledger;
  const goals = new Map<string, LedgerRecord[]>();
  if (!head) return { commits: [], everyCommit: new Set(), goals };
  const indexing = inBackground(Promise.resolve(records()));
  const former = await formerTips(repo, branch);
  const all = await commitsEverOn(repo, head, former, base);
  const commits = reachedFrom(head, all);
  const everyCommit = new Set(all.map(({ id }) => id));
  const current = new Set(commits.map(({ id }) => id));

  const index = new RecordFileSet();
  const filesOf = (some: readonly AuthoredCommit[]): TreeFile[] =>
    recordFilesAdded(
      [settings],
      some.flatMap(({ changes }) => changes),
    );
  const [committed, everCommitted] = [commits, all].map(
    (some) => new Set(filesOf(some).map((file) => index.add(file)?.blob)),
  );
  // Where no commit is left to tell, a record that was written on this branch is known by what a rebase keeps.
  const [stoodAt, fingerprints] = [new Set([from, ...former]), new Set(commits.map(commitFingerprint))];
  const wasWrittenHere = (said: Pick<RecordOutline, "branch" | "commits">, reviewed: string): boolean =>
    said.branch === branchName(ledger) &&
    (said.commits?.length ? said.commits.some((one) => fingerprints.has(one)) : stoodAt.has(reviewed));
  const ledgerRefs = new Set((await ledgerBranchTips(ledger)).map(({ ref }) => ref));
  const [known, policy] = await Promise.all([indexing, teamPolicy(ledger)]);
  for (const file of known.files()) {
    const outline = file.indexed?.outline;
    const isKeptApart = file.anchors.length > 0 || file.tips.some((tip) => ledgerRefs.has(tip));
    if (!outline?.head || !isKeptApart) continue;
    // Uncommitted work is reviewed at a commit that the base may have.
    if (outline.head === from || everyCommit.has(outline.head) || wasWrittenHere(outline, outline.head))
      index.adopt(file);
  }

  for (const file of index.files()) known.withSignatures(file);
  const ofAdvice = new Map<string, LedgerRecord[]>();
  await readGroups(repo.objects, index.byLineage().values(), (group) => {
    for (const { record, blob, trust } of withTrust(group, policy)) {
      const target = record?.authority.normalized_target;
      if (!record || record.kind === "override" || target?.kind !== "delivery-git-diff") continue;
      const reviewed = headCommitOf(target);
      const isOfWorkTree = reviewed === from && target.head_identity !== from;
      const isOwn = wasWrittenHere(record.terms, reviewed);
      const wasHere = everCommitted?.has(blob) || everyCommit.has(reviewed) || isOfWorkTree || isOwn;
      if (
        committed?.has(blob) ||
        current.has(reviewed) ||
        (isOfWorkTree && isOwn) ||
        (wasHere && target.inclusive_scope.some((path) => paths.has(path)))
      )
        addTo(trust?.advice ? ofAdvice : goals, record.subject, record);
    }
  });
  // Advice can take any goal's name, so it must not choose the goal of a review that counts.
  const isOwnAdvice =
    goals.size === 0 &&
    ofAdvice.size > 0 &&
    !(await mayReview(
      ledger,
      [...paths].filter((path) => !isLedgerPath(settings, path)),
    ));
  return { commits, everyCommit, goals: isOwnAdvice ? ofAdvice : goals };
}

/** The change from a base to `head`. With no base, or none in common, it is no change at all. */
export async function rangeFrom(
  repo: Repository,
  base: Base | undefined,
  head: string,
): Promise<BranchRange & { changes: FileChange[] }> {
  const tip = base?.commit ?? head;
  const from = (await mergeBase(repo, tip, head)) ?? head;
  const changes = from === head ? [] : await diffTrees(repo, from, head);
  return {
    base: from === head ? head : tip,
    from,
    head,
    changes,
    paths: new Set(changes.map(({ path }) => path)),
  };
}
