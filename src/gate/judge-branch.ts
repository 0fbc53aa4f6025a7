import type { FileChange } from "../git/diff.js";
import { diffTrees } from "../git/diff.js";
import type { AuthoredCommit } from "../git/history.js";
import { authoredCommits } from "../git/history.js";
import type { Content } from "../git/scratch.js";
import type { TreeFile } from "../git/tree.js";
import { anchorsBeingPushed } from "../ledger/anchors.js";
import type { Ledger } from "../ledger/ledger.js";
import { addToIndex, baseTips, indexLedger, ledgerBranchTips } from "../ledger/read/find.js";
import { addOutlines } from "../ledger/read/outlines.js";
import type { RecordFileSet, Tip } from "../ledger/read/store.js";
import { isRevertSubject } from "../ledger/read/taken-back.js";
import type { Base } from "../ledger/snapshot/base.js";
import { findDefaultBase } from "../ledger/snapshot/base-choice.js";
import { leftBehindByPush } from "../ledger/sync/publishing-hook.js";
import { commitFingerprint } from "../records/commit-fingerprint.js";
import { isLedgerPath } from "../settings/layout.js";
import type { Policy } from "../settings/policy.js";
import { beforeMerge, policyAt, readableSettingsAt } from "../settings/policy.js";
import type { Settings } from "../settings/settings.js";
import { Evidence } from "./evidence/evidence.js";
import type { GateResult } from "./gate.js";
import { Gate } from "./gate.js";
import { withRevert } from "./history/reverts.js";
import { BASE_TIP, HEAD_TIP, proposedChange } from "./proposal.js";
import { recordFilesAdded } from "./read/branch.js";
import { GitSource } from "./read/gate-source.js";
import { landingBases } from "./read/landed.js";
import { proposedPolicyProblems } from "./read/proposed-policy.js";
import { historyToRevert } from "./read/revert-history.js";
import { isPassing } from "./rules/file-status.js";
import { gatePasses } from "./rules/gate-answer.js";

/** A change that is yet to be merged. */
export interface Proposal {
  base: Base;
  /** The merge base. */
  from: string;
  /** Null before the first commit. */
  head: string | null;
  /** The branch whose tip the head is, if any. */
  branch: string | null;
  /** Uncommitted work on top of the head: where it can be read, and all that then differs. */
  uncommitted?: { content: Content; changes: FileChange[] };
  /** The files to judge. Default: all that differ. */
  only?: ReadonlySet<string>;
  /** The caller wants its blockers, and not whether it passes. That spares the search of history for what it reverts. */
  blockersOnly?: boolean;
}

export interface JudgedProposal extends GateResult, Pick<Proposal, "base" | "from"> {
  policy: Policy;
  changes: FileChange[];
}

/** The records that a change's commits add, alter or remove, in each of their versions, some of which its head may lack. */
export function recordsTouched(
  settings: readonly Settings[],
  changes: readonly FileChange[],
  commits: readonly AuthoredCommit[],
): TreeFile[] {
  const found = changes.map((change) => ({ ...change, new_mode: change.old_mode, new_id: change.old_id }));
  return recordFilesAdded(settings, [...found, ...commits.flatMap((commit) => commit.changes)]);
}

/** The records that the gate can see of a branch, and the branches that a plain clone will hold after the merge. */
export interface ProposalRecords {
  index: RecordFileSet;
  lasting: Tip[];
}

/** Neither the branch that happens to be checked out nor its upstream is evidence. */
export async function recordsAround(
  ledger: Ledger,
  base: string | null,
  head: string | null,
): Promise<ProposalRecords> {
  const { repo } = ledger;
  const [agreed, proposed] = await Promise.all([
    readableSettingsAt(repo, base),
    readableSettingsAt(repo, head),
  ]);
  const atBase = { ...ledger, settings: { ...agreed, ref: agreed.ref ?? proposed.ref } };
  const lasting = (await Promise.all([ledgerBranchTips(atBase), baseTips(atBase)])).flat();
  const tips = [
    ...(head ? [{ ref: HEAD_TIP, commit: head }] : []),
    ...(base ? [{ ref: BASE_TIP, commit: base }] : []),
    ...lasting,
  ];
  const index = await indexLedger(atBase, { tips, moreAnchors: anchorsBeingPushed() });
  if (proposed.dir !== agreed.dir) await addToIndex(repo, index, tips, proposed);
  return { index, lasting };
}

/** The merge gate's answer, for `check` and `status` alike. `found` is for a caller that has looked for the records. */
export async function judgeProposal(
  ledger: Ledger,
  proposal: Proposal,
  found = recordsAround(ledger, proposal.base.commit, proposal.head),
): Promise<JudgedProposal> {
  const { repo } = ledger;
  const { base, from, head, branch, uncommitted, only } = proposal;
  const range = head ? [head, ...(base.commit ? [`^${base.commit}`] : [])] : [];
  const [{ index, lasting }, differing, commits, agreed, proposed] = await Promise.all([
    found,
    uncommitted?.changes ?? (head ? diffTrees(repo, from, head) : []),
    head ? authoredCommits(repo, range) : [],
    policyAt(repo, base.commit),
    readableSettingsAt(repo, head),
  ]);
  const changes = differing.filter(({ path }) => only?.has(path) ?? true);
  const own = recordsTouched([agreed.settings, proposed], changes, commits).flatMap(
    (file) => index.add(file) ?? [],
  );
  await addOutlines(repo, own);
  const content = uncommitted?.content ?? { repo, tree: head ?? from };
  const change = proposedChange({
    from,
    head: content.tree,
    changes,
    fingerprints: new Set(commits.flatMap((commit) => [commit.id, commitFingerprint(commit)])),
    base: base.commit,
    branch,
    keepsRecords: (agreed.settings.ref ?? proposed.ref) === null,
    touched: new Set(own.map(({ blob }) => blob)),
    isAllReverts: commits.every(
      (commit) =>
        isRevertSubject(commit.subject) ||
        commit.changes.every(({ path }) => isLedgerPath(agreed.settings, path)),
    ),
    lasting: lasting.map(({ ref }) => ref),
    pushing: new Set(anchorsBeingPushed().map(({ id }) => id)),
  });

  const bases = landingBases(repo, base, (await findDefaultBase(repo, agreed.settings.base)).defaultBase);
  const goals = index.byLineage();
  const source = new GitSource(content.repo, index, goals, {
    revisions: [...range, ...lasting.map(({ commit }) => commit)],
    commitsOf: async () => commits,
    // A review from before a rename on the base comes with the branch's commits.
    formerNames: async () => [],
    basesOf: () => bases,
  });
  const policy = beforeMerge(agreed);
  let judged = await new Gate(new Evidence(goals), source).judge(change, policy);
  const fails = judged.files.some(({ status }) => !isPassing(status, false));
  const history =
    fails &&
    !uncommitted &&
    !only &&
    !proposal.blockersOnly &&
    judged.answer.blockedBy.length === 0 &&
    (await historyToRevert(ledger, change));
  if (history)
    judged = await withRevert(
      judged,
      { change, policy, commits: commits.map((one) => one.changes) },
      history,
    );
  const invalid = await proposedPolicyProblems(content.repo, base.commit, changes, agreed);
  judged.answer.obstacles.push(...invalid);
  const mayBePushed = ledger.remotes.length > 0 && gatePasses(judged.answer) ? judged.answer.unpushed : [];
  const unpushed = await leftBehindByPush(ledger, mayBePushed, uncommitted ? null : head);
  return { ...judged, answer: { ...judged.answer, unpushed }, policy, changes, base, from };
}
