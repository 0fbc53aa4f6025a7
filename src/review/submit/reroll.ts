/**
 * A verdict cannot be rolled again: content that has one gets no other by asking once more.
 *
 * Say a review blocks a change, and its author has the same change reviewed until some model finds nothing. That second
 * result is refused. The ways on are to change the content, or to have a person decide. Every kind of review is refused
 * here, and says only what "the same content" is for it.
 */

import { resolveVerdict } from "../../gate/rules/record-verdict.js";
import type { Lineage, ValidEntry } from "../../ledger/lineage.js";
import { ofKind } from "../../ledger/lineage.js";
import type { DocumentRecord, RecordKind } from "../../records/record.js";
import { DECISION_FLAGS } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { type ReviewReportError, refusal } from "../../util/errors.js";
import { shortHash } from "../../util/text.js";

export interface Reroll {
  /** What the earlier record has found or said already, as a sentence. */
  earlier: string;
  /** Each is a sentence. */
  waysOn: readonly string[];
  /** Where the refused result was put, if it had been saved. */
  keptAt?: string;
}

export function rerollRefusal({ earlier, waysOn, keptAt }: Reroll): ReviewReportError {
  const kept = keptAt ? ` This result is kept at ${keptAt}.` : "";
  return refusal(
    "same_run_conflict",
    `${earlier} The same content is not reviewed twice.${kept}`,
    waysOn.join(" "),
  );
}

/** The newest record of a kind that has judged the same content, with the verdict that it has now. */
export function earlierVerdictOn(
  lineage: Lineage,
  kind: RecordKind,
  isSameContent: (record: DocumentRecord) => boolean,
): { record: DocumentRecord; hash: string; verdict: string; passes: boolean } | null {
  const entries = ofKind(lineage.records, kind) as ValidEntry<DocumentRecord>[];
  const earlier = entries.findLast(({ record }) => isSameContent(record));
  if (!earlier) return null;
  const { verdict, passes } = resolveVerdict(earlier, lineage);
  return { record: earlier.record, hash: shortHash(earlier.sha256), verdict, passes };
}

/** The way on that is left when the content cannot change. */
export function orHaveOverridden(hash: string): string {
  return `Or have a person decide, with ${mention("override", hash, DECISION_FLAGS)}.`;
}
