// What every format of `check` says, sorted and put into words once.

import type { CheckedAdvice, CheckedFile, CheckedRecord } from "../../gate/checked.js";
import type { PlacedFinding } from "../../gate/findings/place.js";
import type { GateDecision } from "../../gate/rules/blocker-history.js";
import { type FileStatus, isPassing } from "../../gate/rules/file-status.js";
import { findingKey } from "../../gate/rules/judge.js";
import { isOpenBlocker, type JudgedFinding } from "../../gate/rules/judged-finding.js";
import { type STATE_WORDS, STATUS_WORDS, verdictWord } from "../../gate/words.js";
import type { ReviewOrigin } from "../../records/evidence.js";
import { byUrgency } from "../../records/five-lens/page.js";
import { labelOf } from "../../records/record.js";
import type { Checked } from "../../review/check/check.js";
import {
  byWords,
  capitalised,
  count,
  nameWords,
  SELF_REPORTED,
  someOf,
  withReason,
} from "../../util/text.js";
import { locationNow } from "../../views/browse/finding-words.js";
import { overrideLines } from "../views/shared.js";

const REASONS: Partial<Record<FileStatus, string>> = {
  reverted: "It is part of an exact revert, and --strict wants a review or an approval.",
  unseen: "No reviewer was shown this file, and --strict wants a review or an approval.",
  validated: "Only the tests have seen its last fix, and --strict wants a review or an approval.",
  overridden: "It passes only by a decision about its blockers, and --strict wants a review or an approval.",
  changed_since_review: "This file has changed since it was reviewed.",
  unreviewed: "No review covers this change. Review it, or take it out of the branch.",
  untrusted: "Its only review is one that the gate does not count.",
  unapproved: "It has its review, and lacks the approvals that a rule wants.",
  blocked: "Its review has an open blocker.",
};

export const UNSEEN = "No reviewer was shown this file.";

const ORIGINS: Record<ReviewOrigin, string> = {
  run: "run by the tool",
  run_lenses: "handed in after the tool ran the reviewers",
  handed_in: "handed in",
};

export interface GateDigest {
  checked: Checked;
  summary: string;
  failing: CheckedFile[];
  /** Without the ignored ones. */
  passing: CheckedFile[];
  /** The failing files that neither a blocker nor a fault of the records accounts for. */
  uncovered: CheckedFile[];
  faults: string[];
  /** For the blocked files: what their rules say of it. */
  ruled: string[];
  /** The records that do not count, in words. */
  advice: string[];
  /** Each list has the worst first, and each `location` is the head's. */
  blockers: PlacedFinding[];
  debt: PlacedFinding[];
  /** Each blocker that has closed, and the debt that a person decided. */
  closed: PlacedFinding[];
  /** A person's other decisions, such as withdrawals, in words. */
  rulings: { text: string; record: string }[];
  /** That the work tree holds more than was checked, if it does. */
  uncommitted: string[];
}

export function summaryOf(failing: number, all: number, noun: string): string {
  return failing === 0
    ? `OK: ${count(all, noun)} ${all === 1 ? "passes" : "pass"} the gate`
    : `FAILED: ${failing} of ${count(all, noun)} ${failing === 1 ? "fails" : "fail"} the gate`;
}

export function reasonFor({ status, reason }: CheckedFile): string {
  return reason ?? REASONS[status] ?? "";
}

export function whoReviewed(record: CheckedRecord): string {
  const signature = {
    good: `signed by ${record.signer}`,
    unverified: `${SELF_REPORTED}, with a signature that is not verified here`,
    none: SELF_REPORTED,
  }[record.signature];
  const label = labelOf({ kind: record.kind, ordinal: record.review_ordinal });
  if (record.kind === "approval")
    return `${label} of ${record.goal}, by ${nameWords(record.reviewer, record.signer)}`;
  const by = record.kind === "closeout" ? "" : `, by ${record.reviewer ?? "an unnamed reviewer"}`;
  // What the tool knows comes before the name, which anyone can type.
  const origin = record.origin ? `, ${ORIGINS[record.origin]}` : "";
  return `${label} of ${record.goal} (${verdictWord(record.verdict)})${origin}${by}, ${signature}`;
}

export function validationWords({ validation }: CheckedRecord): string[] {
  const lines = validation?.unreviewed_lines;
  const unseen = typeof lines === "number" ? count(lines, "changed line") : "the last fix";
  return validation ? [`Tested with: ${validation.command}. No reviewer saw ${unseen}.`] : [];
}

/** What a reader must know of a record beyond who made it. */
export function remarksOn(record: CheckedRecord): string[] {
  return [
    ...overrideLines(record.overrides),
    ...validationWords(record),
    ...(record.unagreed_roles.length > 0
      ? [
          `The branch chose these reviewers, which the base has not agreed to: ${record.unagreed_roles.join(", ")}.`,
        ]
      : []),
    ...record.supersedes.map(
      ({ goal, blocked }) => `It takes over from ${goal}${blocked ? ", which was blocked" : ""}.`,
    ),
  ];
}

function rulingWords(decision: GateDecision): string {
  const { form, goal, review_ordinal: ordinal, verdict, rationale } = decision;
  const owner = nameWords(decision.owner, decision.verified_owner);
  const what = `${ordinal === null ? "A record" : `Review ${ordinal}`} of ${goal} (${verdictWord(verdict)})`;
  if (form === "withdraw") return withReason(`${what} was withdrawn by ${owner}`, rationale);
  if (decision.lapsed.length > 0)
    return `A decision by ${owner} on ${someOf(decision.lapsed)} has lapsed, since a later review raised that again on changed lines, or as more severe. Its reason was: ${rationale}`;
  if (form === "accept") return `${what} was accepted by ${owner}: ${rationale}`;
  const rival = decision.sets_blocked_aside ? "a blocked report" : "another report";
  return `${what} stands in place of ${rival}, as decided by ${owner}: ${rationale}`;
}

function adviceWords({ label, goal, claimed_by, verified_by, reason, findings }: CheckedAdvice): string {
  const raised = findings.length > 0 ? ` It raised ${someOf(findings.map(({ id }) => id))}.` : "";
  return `${capitalised(label)} of ${goal}, ${byWords(claimed_by, verified_by)}: ${reason}.${raised}`;
}

/** A spreadsheet gets each state's key, and a terminal its words. */
export function blockersCell(findings: readonly JudgedFinding[], words?: typeof STATE_WORDS): string {
  return findings
    .filter(({ blocking }) => blocking)
    .map(({ id, state }) => `${id} (${words?.[state] ?? state})`)
    .join("; ");
}

export function originsCell(records: readonly CheckedRecord[]): string {
  return [...new Set(records.flatMap(({ origin }) => (origin ? [ORIGINS[origin]] : [])))].join("; ");
}

function headline(checked: Checked, failing: CheckedFile[], passing: CheckedFile[]): string {
  const { files, problems, uncommitted } = checked;
  const judged = failing.length + passing.length;
  // The ledger's own files have no reason, and are not worth a mention.
  const ignored = files.filter(({ status, reason }) => status === "ignored" && reason !== null).length;
  const unseen = failing.length > 0 ? 0 : passing.filter(({ status }) => status === "unseen").length;
  const tally =
    summaryOf(failing.length, judged, "file") +
    (unseen > 0 ? `, ${unseen} of them ${STATUS_WORDS.unseen}` : "") +
    (ignored > 0 ? `; ${ignored} more ${ignored === 1 ? "needs" : "need"} no review` : "");
  if (problems.length > 0)
    return `FAILED: the ledger has ${count(problems.length, "problem")}; ${tally.replace(/^\w+: /, "")}`;
  if (judged + ignored > 0) return tally;
  return uncommitted.length > 0
    ? "Nothing was checked: your work is not committed"
    : "OK: there is nothing to check";
}

export function digestOf(checked: Checked, strict: boolean): GateDigest {
  const { files, problems } = checked;
  const failing = files.filter(({ status }) => !isPassing(status, strict));
  const passing = files.filter(({ status }) => status !== "ignored" && isPassing(status, strict));
  const findings = byUrgency(checked.findings, ({ blocking }) => blocking).map((finding) => ({
    ...finding,
    location: locationNow(finding),
  }));
  const blockers = findings.filter(isOpenBlocker);
  const blockedPaths = new Set(blockers.map(({ file, place }) => file && place?.path));
  const isAccountedFor = ({ path, status }: CheckedFile): boolean =>
    problems.some((one) => one.path === path) ||
    (status === "blocked" && (blockedPaths.has(path) || blockedPaths.has(null)));
  const placed = new Map(findings.map((finding) => [findingKey(finding.record_sha256, finding.id), finding]));
  const closed = [
    ...checked.closed_blockers.map(
      (one) => placed.get(findingKey(one.record_sha256, one.id)) ?? { ...one, place: null },
    ),
    ...findings.filter(({ blocking, owner }) => !blocking && owner !== null),
  ];
  const isTold = ({ record }: GateDecision): boolean => closed.some(({ closed_by }) => closed_by === record);
  const edits = `Not checked, since they are uncommitted: ${someOf(checked.uncommitted)}.`;
  return {
    checked,
    summary: headline(checked, failing, passing),
    failing,
    passing,
    uncovered: failing.filter((file) => !isAccountedFor(file)),
    ruled: [...new Set(failing.filter(isAccountedFor).flatMap(({ rule }) => rule ?? []))],
    advice: checked.advice.map(adviceWords),
    faults: problems.map(({ path, message }) => `${path} ${message}.`),
    blockers,
    debt: findings.filter(({ blocking, state }) => !blocking && state === "open"),
    closed,
    rulings: checked.decisions
      .filter((one) => !isTold(one))
      .map((one) => ({ text: rulingWords(one), record: one.record })),
    uncommitted: checked.uncommitted.length > 0 ? [edits] : [],
  };
}
