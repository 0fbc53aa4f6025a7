import type { FileChange } from "../../git/diff.js";
import type { CommitPair } from "../../git/history.js";
import { emptyTree, isObjectId } from "../../git/objects.js";
import { shortRefName } from "../../git/refs.js";
import { TreeReader } from "../../git/tree.js";
import { compareTrees } from "../../git/tree-diff.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { beyondAllowedPaths } from "../../ledger/read/vouching.js";
import { canonicalPatchHash } from "../../records/identity.js";
import { workflowOf } from "../../records/record.js";
import { mention } from "../../util/commands/spell.js";
import { shortHash, someOf } from "../../util/text.js";
import { type Audit, type AuditedRecord, noteUnseen } from "./context.js";

// Checks of records against the commits that they and their anchors name.

const UNSEEN = {
  boundary: "the commit that added it is at the edge of this shallow clone, so what it changed is unknown",
  writer: "the commit that added it is not here, as after a squash or a rebase",
  amended: "the commit that added it was amended, and holds other changes too",
  annex:
    "there is no list of reviewed files, as in the $review-phase workflow's own reports, so what was reviewed and its place among the reviews cannot be checked",
  version: "the report is of another version of the $review-phase workflow, so only its identity was checked",
  worktree: "uncommitted work was reviewed, so no commit holds its files",
  reviewed:
    "the reviewed commits are not here, as after a squash or a rebase, so the list of reviewed files was checked only against its own hash",
};

/** A diff that is still to be made, and what to do with it. */
export interface Comparison extends CommitPair {
  judge(changes: FileChange[]): void;
  /** What to say of which record when a commit is not here. */
  unseen: [what: string, path: string];
}

/** Checks each commit that claims to be a record's writer. Those that history did not show are left to `compare`. */
export function writerComparisons(audit: Audit, { copy, allowedPaths }: AuditedRecord): Comparison[] {
  const checkAllowedPaths = (commit: string, path: string, changed: readonly string[]): void => {
    const beyond = beyondAllowedPaths(changed, path, allowedPaths);
    if (beyond.length === 0) return;
    const message = `the commit that added it, ${shortHash(commit)}, changed other files too: ${someOf(beyond.sort())}`;
    // An amended commit keeps the writer's subject, and is the user's own: the gate judges what it changed.
    if (anchored.includes(commit)) audit.report("commit_exceeds_envelope", copy.path, message);
    else noteUnseen(audit, UNSEEN.amended, copy.path);
  };
  const anchored = copy.anchors.flatMap(({ reportCommit }) => reportCommit ?? []);
  const named = new Set(anchored);
  for (const { commit, path, changed, byWriter } of audit.history.arrivalsOf(copy)) {
    const isBoundary = audit.reader.layout.shallow && audit.history.parents.get(commit)?.length === 0;
    const isWriters = byWriter || named.has(commit);
    if (isWriters && isBoundary) noteUnseen(audit, UNSEEN.boundary, copy.path);
    else if (isWriters && changed) checkAllowedPaths(commit, path, changed);
    if (changed || isBoundary) named.delete(commit);
  }
  const judge = (to: string, changes: FileChange[]): void => {
    const path = copy.anchors[0]?.file?.path ?? copy.path;
    const changed = changes.map((change) => change.path);
    if (changes.length === 0 || changes[changed.indexOf(path)]?.new_id === copy.blob)
      checkAllowedPaths(to, path, changed);
    else
      audit.report(
        "anchor_moved",
        copy.path,
        `its backup ref names commit ${shortHash(to)}, which did not add these bytes`,
      );
  };
  const unseen: Comparison["unseen"] = [UNSEEN.writer, copy.path];
  return [...named].map((to) => ({ from: null, to, unseen, judge: (changes) => judge(to, changes) }));
}

// Which files of these sorts were the ledger's or a handoff depended on the settings of that day.
const MAY_BE_LEFT_OUT =
  /\.(?:md|md\.sig|mdx|markdown|txt|log)$|\/(?:meta\.json|\.prettierrc)$|\.findings\.json$/i;

/** The check that a delivery's manifest is the real difference between the commits that it names. */
export function manifestComparison(audit: Audit, { path, record }: ValidEntry): Comparison[] {
  const target = record.authority.normalized_target;
  const workflow = workflowOf(record);
  if (workflow) noteUnseen(audit, workflow.isKnown ? UNSEEN.annex : UNSEEN.version, path);
  if (!record.annex || target.kind !== "delivery-git-diff" || record.kind === "override") return [];
  const { fixed_point_sha: from, head_identity: to, inclusive_scope: scope, canonical_patch_hash } = target;
  if (!isObjectId(to)) {
    noteUnseen(audit, UNSEEN.worktree, path);
    return [];
  }
  const isWhole = record.annex.request.scope.length === 0;
  const judge = (changes: FileChange[]): void => {
    const inScope = new Set(scope);
    const changed = isWhole ? changes.map((change) => change.path) : [];
    const omitted = changed.filter((file) => !inScope.has(file) && !MAY_BE_LEFT_OUT.test(file));
    const isTrue =
      canonicalPatchHash(changes.filter((change) => inScope.has(change.path))) === canonical_patch_hash;
    if (isTrue && omitted.length === 0) return;
    const how = isTrue ? `it leaves out ${someOf(omitted)}` : "its files, modes or object ids are not theirs";
    const message = `its list of reviewed files disagrees with the commits ${shortHash(from)}..${shortHash(to)} that it names: ${how}`;
    audit.report("manifest_mismatch", path, message);
  };
  return [{ from, to, judge, unseen: [UNSEEN.reviewed, path] }];
}

/** Makes every diff with one request. */
export async function compare(audit: Audit, comparisons: readonly Comparison[]): Promise<void> {
  const { reader, history } = audit;
  const named = new Set(comparisons.flatMap(({ from, to }) => [from ?? to, to]));
  const unknown = [...named].filter((id) => !history.parents.has(id));
  const found = await reader.commitsOf(unknown);
  const missing = new Set(unknown.filter((id, index) => found[index] !== id));
  // A commit that no ref reaches can outlive its parent, and in a shallow clone it usually has.
  const isComparable = ({ from, to }: Comparison): boolean =>
    !missing.has(to) && (from ? !missing.has(from) : history.parents.has(to) || !reader.layout.shallow);
  const possible = comparisons.filter(isComparable);
  for (const { from, to, judge, unseen } of comparisons.filter((comparison) => !isComparable(comparison))) {
    // A first commit is compared with the empty tree, which is no commit.
    const isWhole = from === emptyTree(reader.objects.format) && !missing.has(to);
    const tree = isWhole && (await new TreeReader(reader.objects).rootOf(to));
    if (tree) judge(await compareTrees(reader.objects, null, tree));
    else noteUnseen(audit, ...unseen);
  }
  await reader.diffEach(possible, (changes, { judge }) => judge(changes));
}

/** The ref that a record was retained on, when that ref is still here and no history has the record any more. */
export function droppedFrom({ history }: Audit, { copy }: AuditedRecord): string | undefined {
  if (history.trails.has(copy)) return undefined;
  const homes = copy.anchors.map(({ retainedRef }) => retainedRef);
  const home = homes.find((named) => history.tips.some(({ ref }) => ref === named));
  return home ? shortRefName(home) : undefined;
}

export function noteOnlyAnchored(audit: Audit, record: AuditedRecord): void {
  const home = droppedFrom(audit, record);
  const why = home
    ? `and ${home} does not; ${mention("resume", { goal: "GOAL" })} puts it back`
    : "as when its branch was deleted or is not fetched";
  noteUnseen(audit, `only its backup ref holds it, ${why}`, record.copy.path);
}
