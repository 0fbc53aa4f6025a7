/**
 * A file that fails says which rule it misses, what is missing, and who can supply it. It is `untrusted` when a record
 * has this very content, and only does not count.
 *
 * Say only `ci` may review, and the author hands in a clean result. The file is `untrusted`, and its reason names the
 * rule, `ci`, and what is wrong with that record.
 */

import type { FileChange } from "../../git/diff.js";
import type { Lineage, ValidEntry } from "../../ledger/lineage.js";
import { alwaysBlocks } from "../../records/findings.js";
import { labelOf } from "../../records/record.js";
import type { Circle, Requirement } from "../../settings/rules.js";
import { circleRules, circleWords } from "../../settings/rules.js";
import { capitalised, count } from "../../util/text.js";
import { stateAfter } from "../matching/chain.js";
import { versionIn } from "./compare.js";
import { isPassing } from "./file-status.js";
import type { FileVerdict } from "./file-verdict.js";

/** The newest record of these kinds that is advice, and has the content that a change leaves. */
function adviceOn(
  advice: readonly Lineage[],
  shipped: FileChange,
  kinds: readonly string[],
): ValidEntry | undefined {
  return advice
    .flatMap(({ records }) => records)
    .findLast(({ record }) => {
      const seen = kinds.includes(record.kind) && versionIn(record).byPath.get(shipped.path);
      return seen && stateAfter(seen) === stateAfter(shipped);
    });
}

function notCounted({ record, trust }: ValidEntry): string {
  return `${capitalised(labelOf(record))} of ${record.subject} does not count: ${trust?.advice}.`;
}

function needs(rule: string, what: string, circle: Circle): string {
  return `${capitalised(rule)} needs ${what} ${circleWords(circle)}.`;
}

function withRule(verdict: FileVerdict, ...sentences: (string | null | undefined | false)[]): FileVerdict {
  const rule = sentences.filter(Boolean).join(" ");
  return rule === "" ? verdict : { ...verdict, rule, reason: [verdict.reason ?? [], rule].flat().join(" ") };
}

function blocked(
  verdict: FileVerdict,
  { deciders, severity }: Requirement,
  advice: readonly Lineage[],
  shipped: FileChange,
): FileVerdict {
  const reviews = new Set(verdict.decidedBy.map(({ sha256 }) => sha256));
  const attempt =
    advice
      .flatMap(({ overrides }) => overrides)
      .findLast(({ record }) => reviews.has(record.result.record_sha256)) ??
    adviceOn(advice, shipped, ["approval"]);
  const isLimited = deciders.lists.length > 0 || !deciders.mayBeAuthor;
  const isBySeverity = verdict.blockedBy?.some((finding) => !alwaysBlocks(finding));
  return withRule(
    verdict,
    severity && isBySeverity && `Under ${severity.rule}, a ${severity.floor} finding blocks.`,
    isLimited && needs(circleRules(deciders), "a fix, or a decision by", deciders),
    attempt && notCounted(attempt),
  );
}

export function withUnmetRule(
  verdict: FileVerdict,
  shipped: FileChange,
  requirement: Requirement,
  advice: readonly Lineage[],
): FileVerdict {
  const { status, approved } = verdict;
  const { reviewers, isStrictest } = requirement;
  if (isPassing(status, false)) return verdict;
  if (status === "blocked") return blocked(verdict, requirement, advice, shipped);

  const lacksReview = status !== "unapproved";
  const untrusted = adviceOn(
    advice,
    shipped,
    lacksReview ? ["review-report", "closeout", "approval"] : ["approval"],
  );
  const wants = [
    ...(lacksReview && verdict.needs !== "person" && (reviewers.lists.length > 0 || untrusted)
      ? [needs(circleRules(reviewers), "a review signed by", reviewers)]
      : []),
    ...(approved?.missing ?? []).map(({ wanted, more }) =>
      needs(
        wanted.rule,
        `${count(more, more < wanted.count ? "more approval" : "approval")} of this content by`,
        wanted,
      ),
    ),
  ];
  if (wants.length === 0) return verdict;
  return withRule(
    { ...verdict, status: untrusted && lacksReview && !verdict.needs ? "untrusted" : status },
    isStrictest && "The gate's own files must meet every rule.",
    ...wants,
    untrusted && notCounted(untrusted),
  );
}
