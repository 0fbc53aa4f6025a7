import type { Ledger } from "../../ledger/ledger.js";
import { type FoundLineage, findLineage } from "../../ledger/read/find.js";
import { readRecordFile } from "../../ledger/read/locate.js";
import type { Intent } from "../../ledger/write/journal.js";
import { type EncodedRecord, validateEncoded } from "../../ledger/write/pending.js";
import { openIntents } from "../../ledger/write/recovery.js";
import { sha256 } from "../../records/identity.js";
import { DECISION_FLAGS } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { foldText, sortedJson } from "../../util/text.js";
import { type CycleDraft, renderCycle, saysTheSame } from "./encode.js";
import { type Cycle, cyclesOf, idInSlug } from "./files.js";
import { type CycleWriteOptions, refuseFeedback } from "./input.js";
import { type CycleName, cycleAddress, cycleLineage, cyclePath, type WorkPackage } from "./name.js";
import { nearNameWarnings } from "./near-names.js";

/** The number that a cycle is to have. */
export interface Claim {
  name: CycleName;
  lineage: FoundLineage;
  /** The newest cycle, when it is this very one, committed or not. */
  repeated: Cycle | undefined;
  encode(): EncodedRecord;
  /** Tells other writers here that the number is taken. */
  note: Intent["claim"];
  warnings: string[];
}

interface Wanted {
  options: CycleWriteOptions;
  workPackage: WorkPackage;
  draft: CycleDraft;
  ref: string | null;
  /** A number that another writer was quicker to use. */
  taken: number;
}

function inPlainWords(feedback: string): string {
  return foldText(feedback).replace(/\s+/g, " ");
}

export async function claimNumber(ledger: Ledger, wanted: Wanted): Promise<Claim> {
  const { options, workPackage, draft, ref, taken } = wanted;
  const { repo, settings } = ledger;
  const [id, words] = [cycleLineage(workPackage), sha256(sortedJson(draft))];
  // Read first, since a cycle is in the ledger by the time that its writer is gone. One who says the same is a repeat.
  const underWay = openIntents(repo).flatMap(({ claim }) =>
    claim?.lineage === id && (options.again || claim.words !== words) ? [claim.number] : [],
  );
  const lineage = await findLineage(ledger, id, "standalone", ref);
  const { cycles, warnings } = cyclesOf(ledger, workPackage, lineage);
  if (cycles.length === 0) warnings.push(...nearNameWarnings(ledger, workPackage, draft.wp_id));
  const slugId = idInSlug(workPackage.slug);
  if (slugId && slugId.toLowerCase() !== draft.wp_id.toLowerCase())
    warnings.push(`--wp is ${draft.wp_id}, but the cycle is in the folder of ${slugId}.`);

  const newest = cycles.at(-1);
  const isRepeat =
    newest?.entry?.standing === "stands" && newest.record && saysTheSame(newest.record.result, draft);
  const repeated = isRepeat && !options.again ? newest : undefined;
  // Old words under a new number would pass for a new review.
  const earlier = cycles.findLast(({ record }) => record?.result.feedback === draft.feedback);
  const plainly = inPlainWords(draft.feedback);
  const rejection =
    draft.verdict === "approved" &&
    cycles.findLast(
      ({ record }) =>
        record && record.result.verdict !== "approved" && inPlainWords(record.result.feedback) === plainly,
    );
  if (rejection && !repeated) {
    const hint = `Give the approving review's own feedback, or have a person decide with ${mention("override", cycleAddress(rejection), DECISION_FLAGS)}.`;
    throw refuseFeedback(
      options,
      `holds the words of an earlier cycle that did not approve, ${rejection.path}`,
      hint,
    );
  }
  if (earlier && !repeated && !options.again) {
    const hint = `Give this review's own feedback, or add --again to record the same words anew; see ${mention("cycle write", { help: true })}.`;
    throw refuseFeedback(options, `holds the very words of an earlier cycle, ${earlier.path}`, hint);
  }

  // A withdrawn cycle's number stays used, even when its file has been purged.
  const overridden = lineage.overrides.map(({ record }) =>
    Number(/^review-cycle-(\d+)\.md$/.exec(record.result.record_name)?.[1] ?? 0),
  );
  const number = repeated?.number ?? Math.max(newest?.number ?? 0, taken, ...underWay, ...overridden) + 1;
  const name = { ...workPackage, number };
  const path = repeated?.path ?? `${settings.cycles_dir}/${cyclePath(name)}`;
  // An earlier try of this command may have left its file behind.
  const bytes = repeated && readRecordFile(repo.root, path);
  let encoded: EncodedRecord | undefined;
  // The bytes hold the time, so every call must give the same ones.
  const encode = (): EncodedRecord => {
    encoded ??= validateEncoded(path, bytes ?? renderCycle(name, draft, options.now));
    return encoded;
  };
  return { name, lineage, repeated, encode, note: { lineage: id, number, words }, warnings };
}
