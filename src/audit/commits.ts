import { posix } from "node:path";
import type { FileChange } from "../git/diff.js";
import type { CommitPair } from "../git/history.js";
import { emptyTree } from "../git/objects.js";
import { shortRefName } from "../git/refs.js";
import { TreeReader } from "../git/tree.js";
import { compareTrees } from "../git/tree-diff.js";
import type { DecodedMember } from "../ledger/lineage.js";
import { canonicalPatchHash } from "../record/identity.js";
import { someOf } from "../support/text.js";
import { type Audit, type AuditedRecord, noteUnseen } from "./context.js";

// Checks of records against the commits that they and their anchors name.

/** What a commit changed besides a record's envelope. A rebase can carry a record and its index to a moved folder. */
export function beyondFootprint(
  changed: readonly string[],
  path: string,
  envelope: readonly string[],
): string[] {
  const isMovedIndex = (other: string): boolean =>
    [posix.join(path, "../index.md"), posix.join(path, "../../index.md")].includes(other) &&
    path !== envelope[0];
  return changed.filter((other) => other !== path && !envelope.includes(other) && !isMovedIndex(other));
}

function reportSmuggling(
  audit: Audit,
  { copy, envelope }: AuditedRecord,
  commit: string,
  path: string,
  changed: readonly string[],
): void {
  const beyond = beyondFootprint(changed, path, envelope);
  if (beyond.length === 0) return;
  const message = `its writer's commit ${commit.slice(0, 12)} changed more than the envelope: ${someOf(beyond.sort())}. If that was an amend, move your change into a commit of its own with \`git rebase --interactive\``;
  audit.problems.push({ code: "commit_exceeds_envelope", path: copy.path, message });
}

/** A diff that is still to be made, and what to do with it. Null changes mean that a commit is not here. */
export interface Comparison extends CommitPair {
  judge(changes: FileChange[] | null): void;
}

/** Checks each commit that claims to be a record's writer. Those that history did not show are left to `compare`. */
export function writerComparisons(audit: Audit, kept: AuditedRecord): Comparison[] {
  const { copy } = kept;
  const arrivals = audit.history.trails.get(copy)?.arrivals ?? [];
  const named = new Set(copy.anchors.flatMap(({ reportCommit }) => reportCommit ?? []));
  for (const { commit, path, changed, byWriter } of arrivals) {
    const isBoundary = audit.reader.layout.shallow && audit.history.parents.get(commit)?.length === 0;
    if (changed && !isBoundary && (byWriter || named.has(commit)))
      reportSmuggling(audit, kept, commit, path, changed);
    if (isBoundary && (byWriter || named.has(commit)))
      noteUnseen(
        audit,
        "the writer's commit is at the edge of this shallow clone, so what it changed is unknown",
        copy.path,
      );
    if (changed || isBoundary) named.delete(commit);
  }
  return [...named].map((to) => ({
    from: null,
    to,
    judge(changes) {
      const path = copy.anchors[0]?.file?.path ?? copy.path;
      if (!changes)
        noteUnseen(audit, "the writer's commit is not here, as after a squash or a rebase", copy.path);
      else if (
        changes.some((change) => change.path === path && change.new_id !== copy.blob) ||
        (changes.length > 0 && !changes.some((change) => change.path === path))
      ) {
        audit.problems.push({
          code: "anchor_moved",
          path: copy.path,
          message: `its anchor names commit ${to.slice(0, 12)}, which did not add these bytes`,
        });
      } else
        reportSmuggling(
          audit,
          kept,
          to,
          path,
          changes.map((change) => change.path),
        );
    },
  }));
}

/** The check that a delivery's manifest is the real difference between the commits that it names. */
export function manifestComparison(audit: Audit, { path, record }: DecodedMember): Comparison[] {
  const target = record.authority.normalized_target;
  if (!record.annex) {
    noteUnseen(
      audit,
      "there is no annex, as in the $review-phase workflow's own reports, so the patch or bundle hash and the chain cannot be recomputed",
      path,
    );
    return [];
  }
  if (target.kind !== "delivery-git-diff" || record.kind === "override") return [];
  if (!/^[0-9a-f]{40,64}$/.test(target.head_identity)) {
    noteUnseen(audit, "a work tree was reviewed, so no commit holds the manifest's files", path);
    return [];
  }
  const {
    fixed_point_sha: from,
    head_identity: to,
    inclusive_scope: scope,
    canonical_patch_hash: patchHash,
  } = target;
  const isWhole = record.annex.request.scope.length === 0;
  const judge = (changes: FileChange[] | null): void => {
    if (!changes) {
      noteUnseen(
        audit,
        "the reviewed commits are not here, as after a squash or a rebase, so the manifest was checked only against its own hash",
        path,
      );
      return;
    }
    const inScope = new Set(scope);
    // Which Markdown files were envelope or handoff depended on the settings of that day.
    const omitted = isWhole
      ? changes.filter(
          (change) =>
            !inScope.has(change.path) &&
            !/\.(?:md|mdx|markdown|txt|log)$|\/meta\.json$|\.findings\.json$/i.test(change.path),
        )
      : [];
    const isTrue = canonicalPatchHash(changes.filter((change) => inScope.has(change.path))) === patchHash;
    if (isTrue && omitted.length === 0) return;
    const how = isTrue
      ? `it leaves out ${someOf(omitted.map((change) => change.path))}`
      : "its files, modes or object ids are not theirs";
    audit.problems.push({
      code: "manifest_mismatch",
      path,
      message: `its manifest disagrees with the commits ${from.slice(0, 12)}..${to.slice(0, 12)} that it names: ${how}`,
    });
  };
  return [{ from, to, judge }];
}

/** Makes every diff with one request. */
export async function compare({ reader, history }: Audit, comparisons: readonly Comparison[]): Promise<void> {
  const unknown = [
    ...new Set(
      comparisons.flatMap(({ from, to }) => [from ?? to, to].filter((id) => !history.parents.has(id))),
    ),
  ];
  const found = await reader.commitsOf(unknown);
  const missing = new Set(unknown.filter((id, index) => found[index] !== id));
  // A commit that no ref reaches can outlive its parent, and in a shallow clone it usually has.
  const isComparable = ({ from, to }: Comparison): boolean =>
    !missing.has(to) && (from ? !missing.has(from) : history.parents.has(to) || !reader.layout.shallow);
  const possible = comparisons.filter(isComparable);
  for (const { from, to, judge } of comparisons.filter((comparison) => !isComparable(comparison))) {
    // A first commit is compared with the empty tree, which is no commit.
    const isWhole = from === emptyTree(reader.objects.format) && !missing.has(to);
    judge(
      isWhole
        ? await compareTrees(reader.objects, null, await new TreeReader(reader.objects).rootOf(to))
        : null,
    );
  }
  await reader.diffEach(possible, (changes, index) => possible[index]?.judge(changes));
}

/** The ref that a record was retained on, when that ref is still here and no history has the record any more. */
export function droppedFrom({ history }: Audit, { copy }: AuditedRecord): string | undefined {
  if (history.trails.has(copy)) return undefined;
  const home = copy.anchors.find(({ retainedRef }) =>
    history.tips.some(({ ref }) => ref === retainedRef),
  )?.retainedRef;
  return home ? shortRefName(home) : undefined;
}

export function noteOnlyAnchored(audit: Audit, record: AuditedRecord): void {
  const home = droppedFrom(audit, record);
  noteUnseen(
    audit,
    home
      ? `only the anchor holds it, and ${home} does not; \`review-report resume --goal GOAL\` puts it back`
      : "only the anchor holds it, as when its branch was deleted or is not fetched",
    record.copy.path,
  );
}
