import type { Checked } from "../merge-gate/check.js";
import { type FileStatus, isPassing } from "../merge-gate/coverage.js";
import type { CheckedCommits } from "../merge-gate/each.js";
import type { CheckedFile, CheckedRecord } from "../merge-gate/merge-gate.js";
import { labelOf } from "../record/record.js";
import { csvDocument } from "../support/csv.js";
import {
  bullets,
  code,
  inline,
  joinBlocks,
  table,
  textTable,
  warningParagraphs,
} from "../support/markdown.js";
import { count, printable, shellFlag, shorten, shortHash } from "../support/text.js";
import { columns } from "./output.js";
import { indented, overrideLines } from "./views.js";

const REASONS: Partial<Record<FileStatus, string>> = {
  validated: "Only focused validation covers this content, and --strict wants a review or an approval.",
  overridden: "Its blocking findings are overridden, and --strict wants a review or an approval.",
  changed_since_review: "This file has changed since it was reviewed.",
  unreviewed: "No review covers this change. Review it, or take it out of the branch.",
  blocked: "The newest review of this content has blocking findings.",
};

function whoReviewed(record: CheckedRecord): string {
  const signature = {
    good: `signed by ${record.signer}`,
    unverified: "signed, by a key that is not verified here",
    none: "not signed",
  }[record.signature];
  const label = labelOf({ kind: record.kind, ordinal: record.review_ordinal });
  return `${label} of ${record.goal} (${record.verdict}), by ${record.reviewer ?? "an unnamed reviewer"}, ${signature}`;
}

/** One result of `check`, in each of its forms. */
export interface CheckView {
  lines(): string[];
  /** Workflow commands for GitHub Actions. */
  annotations(): string[];
  markdown(): string;
  csv(): string;
}

function summaryOf(failing: number, all: number, noun: string): string {
  return failing === 0
    ? `OK: ${count(all, noun)} covered`
    : `FAILED: ${failing} of ${count(all, noun)} not covered`;
}

function nextAfter(records: readonly CheckedRecord[], failing: readonly CheckedFile[]): string {
  const goal = (records.find(({ path }) => failing.some(({ record }) => record === path)) ?? records[0])
    ?.goal;
  if (goal === undefined) return "review-report freeze --goal GOAL";
  // A goal remembers its flags, and would go on looking at only a part of the change.
  const isPartial = records.some((record) => record.goal === goal && record.partial);
  const target = shellFlag("--goal", goal) + (isPartial ? " --scope :/ --no-worktree" : "");
  if (!failing.every(({ status }) => isPassing(status, false))) return `review-report status ${target}`;
  return `review-report approve ${target} --owner NAME --rationale WHY`;
}

/** No line starts with users' text, and `##[` is broken up, so none can be read as a workflow command. */
function commandData(text: string): string {
  return printable(text.replace(/[%\r\n]/g, encodeURIComponent)).replaceAll("##[", "## [");
}

function annotationOf({ path, status, record }: CheckedFile): string {
  const file = commandData(path).replace(/[:,]/g, encodeURIComponent);
  return `::error file=${file},title=${status}::${commandData(`${REASONS[status]}${record ? ` See ${record}.` : ""}`)}`;
}

const MOST_ROWS = 500;

export function changeView({ ok, files, records, warnings }: Checked, strict: boolean): CheckView {
  const failing = files.filter(({ status }) => !isPassing(status, strict));
  const shown = [
    ...failing,
    ...files.filter(({ status }) => status !== "ignored" && isPassing(status, strict)),
  ];
  const ignored = files.length - shown.length;
  const summary =
    summaryOf(failing.length, shown.length, "file") + (ignored > 0 ? `, ${ignored} ignored` : "");
  const about = (record: CheckedRecord): string[] => [
    whoReviewed(record),
    ...overrideLines(record.overrides),
  ];
  const row = ({ path, status, record }: CheckedFile, index: number): string[] => [
    code(path),
    index < failing.length ? `**${status}**` : status,
    record ? code(record) : "",
  ];
  return {
    lines: () => [
      ...columns(shown.map(({ status, path }) => [status, path])),
      ...records.flatMap((record) => [
        `Record: ${whoReviewed(record)}`,
        ...indented([record.path, ...overrideLines(record.overrides)]),
      ]),
      summary,
      ...new Set(failing.map(({ status }) => `${status}: ${REASONS[status]}`)),
      ...(ok ? [] : [`Next: ${nextAfter(records, failing)}`]),
    ],
    annotations: () => [
      ...failing.map(annotationOf),
      ...records.map((record) => `::notice title=Review::${commandData(about(record).join("\n"))}`),
      ...warnings.map((warning) => `::warning::${commandData(warning)}`),
      summary,
    ],
    markdown: () =>
      `${joinBlocks([
        `## Review gate: ${summary}`,
        shown.length > 0 && table(["File", "Status", "Record"], shown.slice(0, MOST_ROWS).map(row)),
        shown.length > MOST_ROWS && `And ${shown.length - MOST_ROWS} more.`,
        bullets(records.flatMap(about).map(inline), ""),
        bullets(warningParagraphs(warnings), ""),
        !ok && `Next: ${code(nextAfter(records, failing))}`,
      ])}\n`,
    csv: () =>
      csvDocument(
        ["path", "status", "record"],
        files.map(({ path, status, record }) => [path, status, record ?? ""]),
      ),
  };
}

const NARROW = ["commit", "date", "author", "status", "reviewer", "signed", "override", "record"] as const;
const HEADER = [...NARROW, "subject"] as const;

export function commitsView({ commits }: CheckedCommits): CheckView {
  const failing = commits.filter(({ ok }) => !ok);
  const summary = summaryOf(failing.length, commits.length, "commit");
  const rows = commits.map((row) =>
    HEADER.map((key) => (key === "signed" ? (row.signed ? "yes" : "no") : (row[key] ?? ""))),
  );
  const narrowed = ([commit = "", date = "", ...rest]: string[]): string[] => [
    shortHash(commit),
    date.slice(0, 10),
    ...rest.slice(0, 5).map((cell) => shorten(cell, 40)),
    rest[5] ?? "",
  ];
  const errors = failing.map(
    ({ commit, status }) => `::error title=${status}::Commit ${commit} is ${status}.`,
  );
  return {
    lines: () => [...columns([NARROW.map((name) => name.toUpperCase()), ...rows.map(narrowed)]), summary],
    annotations: () => [...errors, summary],
    markdown: () => `## Review gate: ${summary}\n\n${textTable(HEADER, rows)}\n`,
    csv: () => csvDocument(HEADER, rows),
  };
}
