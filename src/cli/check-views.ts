import type { CheckedFile, CheckedRecord } from "../facts/merge-gate.js";
import { type FileStatus, isPassing } from "../judge/file-status.js";
import { type JudgedFinding, needsShowing } from "../judge/hearing.js";
import { isOpenBlocker } from "../judge/judge.js";
import type { Checked } from "../merge-gate/check.js";
import type { CheckedCommit, CheckedCommits } from "../merge-gate/each.js";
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
import { count, printable, shorten, shortHash } from "../support/text.js";
import { columns } from "./output.js";
import { closedLines, indented, judgedLines, nextLine, overrideLines, titledLines } from "./views.js";

const REASONS: Partial<Record<FileStatus, string>> = {
  validated: "Only focused validation covers this content, and --strict wants a review or an approval.",
  overridden: "Its blocking findings are overridden, and --strict wants a review or an approval.",
  changed_since_review: "This file has changed since it was reviewed.",
  unreviewed: "No review covers this change. Review it, or take it out of the branch.",
  blocked: "A review of this content has blocking findings.",
};

function whoReviewed(record: CheckedRecord): string {
  const signature = {
    good: `signed by ${record.signer}`,
    unverified: "signed, by a key that is not verified here",
    none: "not signed",
  }[record.signature];
  const label = labelOf({ kind: record.kind, ordinal: record.review_ordinal });
  const by = record.kind === "closeout" ? "" : `, by ${record.reviewer ?? "an unnamed reviewer"}`;
  return `${label} of ${record.goal} (${record.verdict})${by}, ${signature}`;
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

function reasonFor({ status, reason }: CheckedFile): string {
  return reason ?? REASONS[status] ?? "";
}

/** What a reader must know of a record beyond who made it. */
function remarksOn({ overrides, supersedes, validation }: CheckedRecord): string[] {
  const lines = validation?.unreviewed_lines;
  const unseen = typeof lines === "number" ? count(lines, "changed line") : "the last fix";
  return [
    ...overrideLines(overrides),
    ...(validation ? [`Validated with: ${validation.command}. No reviewer saw ${unseen}.`] : []),
    ...supersedes.map(
      ({ goal, blocked }) => `It takes over the goal ${goal}${blocked ? ", which was blocked" : ""}.`,
    ),
  ];
}

function gateFindingLines(findings: readonly JudgedFinding[]): string[] {
  const debt = findings.filter(({ blocking, state }) => !blocking && state === "open").length;
  return [
    ...titledLines("Open blockers:", judgedLines(findings.filter(isOpenBlocker))),
    ...closedLines(findings.filter(needsShowing)),
    ...(debt > 0
      ? [
          `${count(debt, "open finding")} that ${debt === 1 ? "does" : "do"} not block; see \`review-report findings\`.`,
        ]
      : []),
  ];
}

/** No line starts with users' text, and `##[` is broken up, so none can be read as a workflow command. */
function commandData(text: string): string {
  return printable(text.replace(/[%\r\n]/g, encodeURIComponent)).replaceAll("##[", "## [");
}

function annotationOf(checked: CheckedFile): string {
  const { path, status, record } = checked;
  const file = commandData(path).replace(/[:,]/g, encodeURIComponent);
  return `::error file=${file},title=${status}::${commandData(`${reasonFor(checked)}${record ? ` See ${record}.` : ""}`)}`;
}

const MOST_ROWS = 500;

function blockersCell(findings: readonly JudgedFinding[]): string {
  return findings
    .filter((one) => isOpenBlocker(one) || needsShowing(one))
    .map(({ id, state }) => `${id} (${state})`)
    .join("; ");
}

export function changeView(checked: Checked, strict: boolean): CheckView {
  const { files, records, findings, problems, warnings, next } = checked;
  const failing = files.filter(({ status }) => !isPassing(status, strict));
  const shown = [
    ...failing,
    ...files.filter(({ status }) => status !== "ignored" && isPassing(status, strict)),
  ];
  const ignored = files.length - shown.length;
  const covered =
    summaryOf(failing.length, shown.length, "file") + (ignored > 0 ? `, ${ignored} ignored` : "");
  const summary =
    problems.length > 0
      ? `${covered.replace(/^OK/, "FAILED")}, ${count(problems.length, "problem")} with records`
      : covered;
  const faults = problems.map(({ path, message }) => `${path} ${message}.`);
  // A record that is at fault needs no review, whatever its file's status says.
  const reasons = new Set(
    failing
      .filter(({ path }) => !problems.some((one) => one.path === path))
      .map((file) => `${file.status}: ${reasonFor(file)}`),
  );
  const told = gateFindingLines(findings);
  const about = (record: CheckedRecord): string[] => [whoReviewed(record), ...remarksOn(record)];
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
        ...indented([record.path, ...remarksOn(record)]),
      ]),
      ...told,
      summary,
      ...reasons,
      ...faults,
      ...(next === null ? [] : [nextLine(checked)]),
    ],
    annotations: () => [
      ...failing.map(annotationOf),
      ...faults.map((fault) => `::error title=Record::${commandData(fault)}`),
      ...(told.length > 0 ? [`::notice title=Findings::${commandData(told.join("\n"))}`] : []),
      ...records.map((record) => `::notice title=Review::${commandData(about(record).join("\n"))}`),
      ...warnings.map((warning) => `::warning::${commandData(warning)}`),
      summary,
    ],
    markdown: () =>
      `${joinBlocks([
        `## Review gate: ${summary}`,
        shown.length > 0 && table(["File", "Status", "Record"], shown.slice(0, MOST_ROWS).map(row)),
        shown.length > MOST_ROWS && `And ${shown.length - MOST_ROWS} more.`,
        bullets([...reasons, ...faults, ...records.flatMap(about)].map(inline), ""),
        told
          .slice(0, MOST_ROWS)
          .map((line) => inline(line.trim()))
          .join("  \n"),
        bullets(warningParagraphs(warnings), ""),
        next !== null && nextLine({ ...checked, next: code(next) }),
      ])}\n`,
    csv: () =>
      csvDocument(
        ["path", "status", "record", "findings"],
        files.map(({ path, status, record }) => [
          path,
          status,
          record ?? "",
          status === "ignored" ? "" : blockersCell(findings.filter(({ file }) => (file ?? path) === path)),
        ]),
      ),
  };
}

const NARROW = ["commit", "date", "author", "status", "reviewer", "signed", "override", "record"] as const;
const HEADER = [...NARROW, "subject", "late", "findings"] as const;

export function commitsView({ commits }: CheckedCommits): CheckView {
  const failing = commits.filter(({ ok }) => !ok);
  const summary = summaryOf(failing.length, commits.length, "commit");
  const cellsOf = (row: CheckedCommit): Record<(typeof HEADER)[number], string | null> => ({
    ...row,
    signed: row.signed ? "yes" : "no",
    late: row.late ? "yes" : "no",
    findings: blockersCell(row.findings),
  });
  const rows = commits.map(cellsOf).map((cells) => HEADER.map((key) => cells[key] ?? ""));
  const narrowed = (row: CheckedCommit): string[] => {
    const { author, reviewer, signed, override, record, findings } = cellsOf(row);
    const middle = [author, `${row.status}${row.late ? ", late" : ""}`, reviewer, signed, override];
    return [
      shortHash(row.commit),
      row.date.slice(0, 10),
      ...middle.map((cell) => shorten(cell ?? "", 40)),
      record ?? "",
      findings ?? "",
    ];
  };
  const errors = failing.map(
    ({ commit, status }) => `::error title=${status}::Commit ${commit} is ${status}.`,
  );
  return {
    lines: () => [
      ...columns([[...NARROW, "findings"].map((name) => name.toUpperCase()), ...commits.map(narrowed)]),
      summary,
    ],
    annotations: () => [...errors, summary],
    markdown: () => `## Review gate: ${summary}\n\n${textTable(HEADER, rows)}\n`,
    csv: () => csvDocument(HEADER, rows),
  };
}
