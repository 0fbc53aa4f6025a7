/**
 * A new goal that brings blocked lines along inherits their blocker, as a takeover does.
 *
 * Say the goal `first` is blocked at line 3 of `a.js`, and its commit is copied to a new branch with a comment added.
 * The first review of that branch is told of the blocker, and must raise it again or name it in `resolved`.
 */

import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { goalOf } from "../../gate/rules/record-graph.js";
import type { Lineage } from "../../ledger/lineage.js";
import type { RecordFile } from "../../ledger/read/store.js";
import type { ReviewLink } from "../../records/schema.js";
import { shortHash } from "../../util/text.js";
import type { JudgedGoal } from "./judged.js";
import { gateOn } from "./judged.js";
import { isInView } from "./unanswered.js";
import type { TargetView } from "./view.js";

/** Other goals' open blockers whose lines are in this target. */
export async function inheritedBlockers(view: TargetView, { family }: JudgedGoal): Promise<JudgedFinding[]> {
  const { delivery, goal } = view;
  if (!delivery || view.lineage.isAdvice) return [];
  const { index } = await view.records();
  const prefix = shortHash(view.lineage.id);
  const mayHaveOne = ({ indexed, lineagePrefix }: RecordFile): boolean =>
    lineagePrefix !== prefix && Boolean(indexed?.outline?.gravest);
  if (!index.files().some(mayHaveOne)) return [];

  const own = new Set([goal, ...family.map(goalOf)]);
  const { answer } = await gateOn(view, delivery, { blockersOnly: true });
  const isTakenOver = (finding: JudgedFinding): boolean =>
    finding.inherited_by.some((other) => own.has(other));
  return answer.brought.filter(
    (finding) => !own.has(finding.goal) && !isTakenOver(finding) && isInView(view, finding),
  );
}

/** The reviews that a goal's next record inherits from: those of its earlier records too, or their blockers would open again. */
export function inheritedReviews(
  { records }: Lineage,
  blockers: readonly JudgedFinding[],
): ReviewLink[] | undefined {
  const links = [
    ...records.flatMap(({ record }) => record.terms.inherits),
    ...blockers.map(({ goal, record_sha256: record }) => ({ goal, record })),
  ];
  return links.length > 0 ? [...new Map(links.map((link) => [link.record, link])).values()] : undefined;
}
