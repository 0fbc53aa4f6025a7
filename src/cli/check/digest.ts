// What every format of `check` says, sorted and put into words once.

import { locationNow } from "../../browse/finding-words.js";
import type { PlacedFinding } from "../../facts/finding-place.js";
import type { CheckedFile, CheckedRecord } from "../../facts/merge-gate.js";
import { type FileStatus, isPassing } from "../../judge/file-status.js";
import { isOpenBlocker, type JudgedFinding, needsShowing } from "../../judge/hearing.js";
import { byUrgency } from "../../kinds/five-lens/page.js";
import type { Checked } from "../../merge-gate/check.js";
import { labelOf } from "../../record/record.js";
import { count } from "../../support/text.js";
import { overrideLines } from "../views.js";

const REASONS: Partial<Record<FileStatus, string>> = {
  validated: "Only focused validation covers this content, and --strict wants a review or an approval.",
  overridden: "Its blocking findings are overridden, and --strict wants a review or an approval.",
  changed_since_review: "This file has changed since it was reviewed.",
  unreviewed: "No review covers this change. Review it, or take it out of the branch.",
  blocked: "A review of this content has blocking findings.",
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
  /** Each list has the worst first, and each `location` is the head's. */
  blockers: PlacedFinding[];
  debt: PlacedFinding[];
  /** Those that a person decided, and the blockers that closed with no reviewed change to their file. */
  closed: PlacedFinding[];
}

export function summaryOf(failing: number, all: number, noun: string): string {
  return failing === 0
    ? `OK: ${count(all, noun)} covered`
    : `FAILED: ${failing} of ${count(all, noun)} not covered`;
}

export function reasonFor({ status, reason }: CheckedFile): string {
  return reason ?? REASONS[status] ?? "";
}

export function whoReviewed(record: CheckedRecord): string {
  const signature = {
    good: `signed by ${record.signer}`,
    unverified: "signed, by a key that is not verified here",
    none: "not signed",
  }[record.signature];
  const label = labelOf({ kind: record.kind, ordinal: record.review_ordinal });
  const by = record.kind === "closeout" ? "" : `, by ${record.reviewer ?? "an unnamed reviewer"}`;
  return `${label} of ${record.goal} (${record.verdict})${by}, ${signature}`;
}

export function validationWords({ validation }: CheckedRecord): string[] {
  const lines = validation?.unreviewed_lines;
  const unseen = typeof lines === "number" ? count(lines, "changed line") : "the last fix";
  return validation ? [`Validated with: ${validation.command}. No reviewer saw ${unseen}.`] : [];
}

/** What a reader must know of a record beyond who made it. */
export function remarksOn(record: CheckedRecord): string[] {
  return [
    ...overrideLines(record.overrides),
    ...validationWords(record),
    ...record.supersedes.map(
      ({ goal, blocked }) => `It takes over the goal ${goal}${blocked ? ", which was blocked" : ""}.`,
    ),
  ];
}

export function blockersCell(findings: readonly JudgedFinding[]): string {
  return findings
    .filter((one) => isOpenBlocker(one) || needsShowing(one))
    .map(({ id, state }) => `${id} (${state})`)
    .join("; ");
}

export function digestOf(checked: Checked, strict: boolean): GateDigest {
  const { files, problems } = checked;
  const failing = files.filter(({ status }) => !isPassing(status, strict));
  const passing = files.filter(({ status }) => status !== "ignored" && isPassing(status, strict));
  const ignored = files.length - failing.length - passing.length;
  const covered =
    summaryOf(failing.length, failing.length + passing.length, "file") +
    (ignored > 0 ? `, ${ignored} ignored` : "");
  const findings = byUrgency(checked.findings, ({ blocking }) => blocking).map((finding) => ({
    ...finding,
    location: locationNow(finding),
  }));
  const blockers = findings.filter(isOpenBlocker);
  const barred = new Set(blockers.map(({ file, place }) => file && place?.path));
  const isAccountedFor = ({ path, status }: CheckedFile): boolean =>
    problems.some((one) => one.path === path) ||
    (status === "blocked" && (barred.has(path) || barred.has(null)));
  return {
    checked,
    summary:
      problems.length > 0
        ? `${covered.replace(/^OK/, "FAILED")}, ${count(problems.length, "problem")} with records`
        : covered,
    failing,
    passing,
    uncovered: failing.filter((file) => !isAccountedFor(file)),
    faults: problems.map(({ path, message }) => `${path} ${message}.`),
    blockers,
    debt: findings.filter(({ blocking, state }) => !blocking && state === "open"),
    closed: findings.filter((finding) => finding.owner !== null || needsShowing(finding)),
  };
}
