import { diffTrees, type FileChange } from "../git/diff.js";
import { type AuthoredCommit, authoredCommits } from "../git/history.js";
import type { Content } from "../git/scratch.js";
import { ABSENT_MODE, type TreeFile } from "../git/tree.js";
import type { Bearing, Keeping } from "../judge/case.js";
import { anchorsBeingPushed } from "../ledger/anchors.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Lineage, Member } from "../ledger/lineage.js";
import { beforeMerge, readableSettingsAt } from "../ledger/read/agreed-settings.js";
import { usualBase } from "../ledger/read/base-choice.js";
import { indexLedger, ledgerTips } from "../ledger/read/find.js";
import { siftOut } from "../ledger/read/sift.js";
import type { RecordFile } from "../ledger/read/store.js";
import { allowedSignersAt } from "../ledger/read/vouching.js";
import { parseRecordName } from "../record/name.js";
import { headCommitOf } from "../record/snapshot.js";
import { toStamp } from "../record/time.js";
import type { Settings } from "../settings/settings.js";
import type { Base } from "../snapshot/base.js";
import { inBackground } from "../support/errors.js";
import { commitMark, recordFilesAdded } from "./branch.js";
import { holdsAny, mayConcern } from "./first-look.js";
import { GateRecords, HEAD_TIP } from "./gate-records.js";
import { GitFacts } from "./git-facts.js";
import { landingBases } from "./landed.js";
import { type Gated, MergeGate } from "./merge-gate.js";
import { prefixOf, type RecordGroup, RecordShelf } from "./record-shelf.js";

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
}

export interface JudgedProposal extends Gated, Pick<Proposal, "base" | "from"> {
  gate: MergeGate;
  /** The lineages that were put before the judge. */
  groups: RecordGroup[];
}

const BASE_TIP = "the base";

/** The records that a change's commits add or find, some of which its head may lack. */
export function recordsTouched(
  settings: readonly Settings[],
  changes: readonly FileChange[],
  commits: readonly AuthoredCommit[],
): TreeFile[] {
  const found = changes.map((change) => ({ ...change, new_mode: change.old_mode, new_id: change.old_id }));
  return recordFilesAdded(settings, [...found, ...commits.flatMap((commit) => commit.changes)]);
}

/** The merge gate's answer, for `check` and `status` alike. The ledger's settings are the base's. */
export async function judgeProposal(ledger: Ledger, proposal: Proposal): Promise<JudgedProposal> {
  const { repo, settings } = ledger;
  const { base, from, head, branch, uncommitted, only } = proposal;
  const range = head ? [head, ...(base.commit ? [`^${base.commit}`] : [])] : [];
  const [differing, commits, proposed, { usual }] = await Promise.all([
    uncommitted?.changes ?? (head ? diffTrees(repo, from, head) : []),
    head ? authoredCommits(repo, range) : [],
    readableSettingsAt(repo, head),
    usualBase(repo, settings.base),
  ]);
  const changes = differing.filter(({ path }) => only?.has(path) ?? true);
  const paths = new Set(changes.map(({ path }) => path));

  // Neither the branch that happens to be checked out nor its upstream is evidence.
  const ref = settings.ref ?? proposed.ref;
  const ledgerRefs = ref ? await ledgerTips({ ...ledger, branch: ref }) : [];
  const headTips = head ? [{ ref: HEAD_TIP, commit: head }] : [];
  const baseTips = base.commit && base.commit !== from ? [{ ref: BASE_TIP, commit: base.commit }] : [];
  const pushing = anchorsBeingPushed();
  const isInHead = ({ tips }: RecordFile): boolean => tips.includes(HEAD_TIP);
  const isMergedBefore = (file: RecordFile): boolean => isInHead(file) && !paths.has(file.path);
  const shipped = new Set(
    changes.flatMap(({ new_mode, new_id }) => (new_mode === ABSENT_MODE ? [] : [new_id])),
  );
  const hasDeletions = changes.some(({ new_mode }) => new_mode === ABSENT_MODE);
  const bears = (bytes: Buffer, isMerged: boolean): boolean =>
    holdsAny(bytes, shipped) || ((hasDeletions || !isMerged) && mayConcern(bytes, paths));
  let sifting = Promise.resolve(new Set<RecordFile>());
  const index = await indexLedger(ledger, {
    tips: [...headTips, ...baseTips, ...ledgerRefs],
    moreAnchors: pushing,
    meanwhile(files) {
      sifting = inBackground(siftOut(repo, files.filter(isMergedBefore), (bytes) => bears(bytes, true)));
    },
  });
  if (proposed.dir !== settings.dir)
    await index.addTips(repo.objects, [...headTips, ...ledgerRefs], proposed);
  const touched = new Set(
    recordsTouched([settings, proposed], changes, commits).map((file) => index.add(file)?.blob),
  );

  const begun = toStamp(new Date(commits.reduce((time, { written }) => Math.min(time, written), Date.now())));
  const isOwn = (file: RecordFile): boolean =>
    paths.has(file.path) ||
    touched.has(file.blob) ||
    (!isInHead(file) &&
      !file.tips.includes(BASE_TIP) &&
      (parseRecordName(file.path)?.reviewedAt ?? "") >= begun);
  const pick = (file: RecordFile, bytes: Buffer): boolean =>
    isOwn(file) || bears(bytes, isMergedBefore(file));
  const shelf = new RecordShelf(repo, index.byLineage());
  const idle = await sifting;
  const rest = [...shelf.files.values()].filter((files) =>
    files.some((file) => !idle.has(file) || isOwn(file)),
  );
  const picked: string[] = [];
  await shelf.browse(pick, (group) => picked.push(prefixOf(group)), rest);
  const groups = await shelf.take(picked);
  const evidence = GateRecords.of(repo, shelf, [...range, ...ledgerRefs.map(({ commit }) => commit)]);

  const keeping = (member: Member): Keeping => {
    const { tips, anchors, blob } = member;
    if (!isInHead(member) && touched.has(blob)) return "deleted";
    if (isMergedBefore(member) || tips.includes(BASE_TIP)) return "base";
    if (isInHead(member)) return "added";
    const isShared = anchors.some(
      ({ remote, commit }) => remote !== null || pushing.some(({ id }) => id === commit),
    );
    if (isShared || tips.some((tip) => tip.startsWith("refs/remotes/"))) return "shared";
    return !ref && branch && anchors.some(({ retainedRef }) => retainedRef === branch) ? "lost" : "local";
  };
  const bearing = ({ members }: Lineage): Bearing =>
    members.some(isOwn) ? "own" : members.every(isMergedBefore) ? "spent" : "near";

  // Two branches often start from one version of a file, and each then sees the other's anchors.
  const marks = new Set(commits.flatMap((commit) => [commit.id, commitMark(commit)]));
  const isOfThisBranch = (member: Member): boolean => {
    const { record, blob, anchors } = member;
    const target = record?.authority.normalized_target;
    const listed = record?.annex?.commits;
    if (!listed || target?.kind !== "delivery-git-diff") return true;
    return (
      isInHead(member) ||
      touched.has(blob) ||
      [headCommitOf(target), ...listed].some((mark) => marks.has(mark)) ||
      anchors.some(
        ({ retainedRef, remote }) => remote === null && (retainedRef === branch || listed.length === 0),
      )
    );
  };

  const content = uncommitted?.content ?? { repo, tree: head ?? from };
  const facts = new GitFacts(content.repo, content.tree, landingBases(repo, base, usual));
  const gate = new MergeGate(
    evidence,
    facts,
    beforeMerge(settings),
    await allowedSignersAt(repo, base.commit, settings),
  );
  const stored = groups.map((group) => evidence.lineageOf(group, false));
  const unspent = groups.filter((group) => !group.every(isMergedBefore));
  const judged = await gate.judge(
    groups,
    { from, head: content.tree, changes, bearing },
    {
      ownFiles: await gate.ownFiles(content.repo, changes, unspent, proposed),
      commits,
      isEarlierVersion: (entry, by, { old_id }) =>
        isOfThisBranch(by) && (entry.old_id === old_id || by.tips.some((tip) => tip !== BASE_TIP)),
      delivery: { stored, keeping },
    },
  );
  return { ...judged, gate, groups, base, from };
}
