// A branch that is yet to be merged, as a change for the gate.

import type { FileChange } from "../git/diff.js";
import type { RecordFile } from "../ledger/read/store.js";
import type { GateChange, RecordLocation } from "./rules/relations.js";

/** The names under which a record's `tips` list the two ends of a change. */
export const HEAD_TIP = "the head";
export const BASE_TIP = "the base";

export interface ProposedWork extends Pick<GateChange, "from" | "head" | "changes" | "fingerprints"> {
  /** The commit that it merges into, and the branch whose tip it is. */
  base: string | null;
  branch: string | null;
  /** New records go on that branch, and not on a ledger branch. */
  keepsRecords: boolean;
  /** The blobs of the records that its commits add, alter or remove. */
  touched: ReadonlySet<string>;
  /** Each commit of its work calls itself a revert, and so a squash of them will. */
  isAllReverts: boolean;
  /** The other refs that a plain clone will hold after the merge. */
  lasting: readonly string[];
  /** The anchors' commits that are being pushed just now. */
  pushing: ReadonlySet<string>;
}

function isOrWasIn({ tips, formerTips }: RecordFile, ref: string): boolean {
  return tips.includes(ref) || formerTips.includes(ref);
}

/** The tool's own push sends a record's commit together with its anchor. */
function isBeingPushed({ anchors }: RecordFile, { pushing }: ProposedWork): boolean {
  return anchors.some(({ commit }) => pushing.has(commit));
}

/** A squash makes one commit of the branch, which must then still be a revert of the record's change. */
function leavesWithItsWork(
  { isTakenBack, indexed }: RecordFile,
  { changes, isAllReverts }: ProposedWork,
): boolean {
  const undoes = (reviewed: FileChange): boolean =>
    changes.some(
      ({ path, new_id }) => path === reviewed.path && (isAllReverts || new_id === reviewed.old_id),
    );
  return Boolean(isTakenBack && indexed?.outline?.changes.some(undoes));
}

function locationIn(file: RecordFile, work: ProposedWork): RecordLocation {
  const { touched, lasting, branch, keepsRecords } = work;
  const { tips, formerTips, anchors, blob } = file;
  const isInBase = isOrWasIn(file, BASE_TIP);
  const wasOnBranch = touched.has(blob) || (formerTips.includes(HEAD_TIP) && !isInBase);
  if (wasOnBranch && !tips.includes(HEAD_TIP) && !(isInBase && leavesWithItsWork(file, work)))
    return "deleted";
  if (isInBase) return "base";
  if (tips.includes(HEAD_TIP)) return "added";
  if (isBeingPushed(file, work)) return "shared";

  const branches = lasting.filter((ref) => isOrWasIn(file, ref));
  if (branches.length > 0)
    return branches.some((ref) => ref.startsWith("refs/remotes/")) ? "shared" : "local";
  if (anchors.some(({ remote }) => remote !== null)) return "shared";
  const wasRetainedHere = branch !== null && anchors.some(({ retainedRef }) => retainedRef === branch);
  return keepsRecords && wasRetainedHere ? "lost" : "local";
}

export function proposedChange(work: ProposedWork): GateChange {
  const { from, head, changes, fingerprints, base, branch, touched, lasting } = work;
  const overlapping = [HEAD_TIP, BASE_TIP, ...lasting];
  return {
    from,
    head,
    changes,
    fingerprints,
    brings: ({ blob }) => touched.has(blob),
    isInBase: (file) => isOrWasIn(file, BASE_TIP),
    isHeld: (file) =>
      touched.has(file.blob) || isBeingPushed(file, work) || overlapping.some((ref) => isOrWasIn(file, ref)),
    proposed: {
      base,
      branch,
      locationOf: (file) => locationIn(file, work),
      lacksSignature: ({ trust: { signatures = [] } = {} }) =>
        signatures.length > 0 &&
        signatures.every(({ tips }) => !tips.some((ref) => overlapping.includes(ref))),
    },
  };
}
