import type { Checked } from "../merge-gate/check.js";
import { type FileStatus, isPassing } from "../merge-gate/coverage.js";
import type { CheckedCommits } from "../merge-gate/each.js";
import type { CheckedFile, CheckedRecord } from "../merge-gate/merge-gate.js";
import { labelOf } from "../record/record.js";
import { csvDocument } from "../support/csv.js";
import { bullets, code, inline, table, warningParagraphs } from "../support/markdown.js";
import { count, printable, shellFlag, shorten } from "../support/text.js";
import { columns } from "./output.js";
import { overrideLines } from "./views.js";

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
export class CheckView {
  private readonly failing: CheckedFile[];
  private readonly shown: CheckedFile[];

  constructor(
    private readonly checked: Checked,
    strict: boolean,
  ) {
    this.failing = checked.files.filter(({ status }) => !isPassing(status, strict));
    this.shown = [
      ...this.failing,
      ...checked.files.filter(({ status }) => status !== "ignored" && isPassing(status, strict)),
    ];
  }

  private get summary(): string {
    const ignored = this.checked.files.length - this.shown.length;
    const outcome = this.checked.ok
      ? `OK: ${count(this.shown.length, "file")} covered`
      : `FAILED: ${this.failing.length} of ${count(this.shown.length, "file")} not covered`;
    return ignored > 0 ? `${outcome}, ${ignored} ignored` : outcome;
  }

  private get next(): string {
    const { records } = this.checked;
    const goal = (
      records.find(({ path }) => this.failing.some(({ record }) => record === path)) ?? records[0]
    )?.goal;
    if (goal === undefined) return "review-report freeze --goal GOAL";
    // A goal remembers its flags, and would go on looking at only a part of the change.
    const whole = records.some((record) => record.goal === goal && record.partial)
      ? " --scope :/ --no-worktree"
      : "";
    const target = shellFlag("--goal", goal) + whole;
    const wantsApproval = this.failing.every(({ status }) => isPassing(status, false));
    return wantsApproval
      ? `review-report approve ${target} --owner NAME --rationale WHY`
      : `review-report status ${target}`;
  }

  lines(): string[] {
    return [
      ...columns(this.shown.map(({ status, path }) => [status, path])),
      ...this.checked.records.flatMap((record) => [
        `Record: ${whoReviewed(record)}`,
        `  ${record.path}`,
        ...overrideLines(record.overrides).map((line) => `  ${line}`),
      ]),
      this.summary,
      ...new Set(this.failing.map(({ status }) => `${status}: ${REASONS[status]}`)),
      ...(this.checked.ok ? [] : [`Next: ${this.next}`]),
    ];
  }

  /** Workflow commands. No line starts with users' text, and `##[` is broken up, so none can be read as a command. */
  annotations(): string[] {
    const data = (text: string): string =>
      printable(text.replaceAll("%", "%25").replaceAll("\r", "%0D").replaceAll("\n", "%0A")).replaceAll(
        "##[",
        "## [",
      );
    const property = (text: string): string => data(text).replaceAll(":", "%3A").replaceAll(",", "%2C");
    return [
      ...this.failing.map(
        ({ path, status, record }) =>
          `::error file=${property(path)},title=${status}::${data(`${REASONS[status]}${record ? ` See ${record}.` : ""}`)}`,
      ),
      ...this.checked.records.map(
        (record) =>
          `::notice title=Review::${data([whoReviewed(record), ...overrideLines(record.overrides)].join("\n"))}`,
      ),
      ...this.checked.warnings.map((warning) => `::warning::${data(warning)}`),
      this.summary,
    ];
  }

  markdown(): string {
    const mostRows = 500;
    const rows = this.shown
      .slice(0, mostRows)
      .map((file) => [
        code(file.path),
        this.failing.includes(file) ? `**${file.status}**` : file.status,
        file.record ? code(file.record) : "",
      ]);
    const sections = [
      `## Review gate: ${this.summary}`,
      rows.length > 0 && table(["File", "Status", "Record"], rows),
      this.shown.length > mostRows && `And ${this.shown.length - mostRows} more.`,
      bullets(
        this.checked.records
          .flatMap((record) => [whoReviewed(record), ...overrideLines(record.overrides)])
          .map(inline),
        "",
      ),
      bullets(warningParagraphs(this.checked.warnings), ""),
      !this.checked.ok && `Next: ${code(this.next)}`,
    ];
    return `${sections.filter(Boolean).join("\n\n")}\n`;
  }

  csv(): string {
    return csvDocument(
      ["path", "status", "record"],
      this.checked.files.map(({ path, status, record }) => [path, status, record ?? ""]),
    );
  }
}

/** One result of `check --each`, in each of its forms. */
export class CommitsView {
  private static readonly HEADER = [
    "commit",
    "date",
    "author",
    "status",
    "reviewer",
    "signed",
    "override",
    "record",
    "subject",
  ];

  constructor(private readonly checked: CheckedCommits) {}

  private get rows(): string[][] {
    return this.checked.commits.map((row) => [
      row.commit,
      row.date,
      row.author,
      row.status,
      row.reviewer ?? "",
      row.signed ? "yes" : "no",
      row.override ?? "",
      row.record ?? "",
      row.subject,
    ]);
  }

  private get summary(): string {
    const { ok, commits } = this.checked;
    return ok
      ? `OK: ${count(commits.length, "commit")} covered`
      : `FAILED: ${commits.filter((row) => !row.ok).length} of ${count(commits.length, "commit")} not covered`;
  }

  lines(): string[] {
    const rows = this.rows.map(([commit = "", date = "", ...rest]) => [
      commit.slice(0, 12),
      date.slice(0, 10),
      ...rest.slice(0, 5).map((cell) => shorten(cell, 40)),
      rest[5] ?? "",
    ]);
    return [
      ...columns([CommitsView.HEADER.slice(0, -1).map((name) => name.toUpperCase()), ...rows]),
      this.summary,
    ];
  }

  annotations(): string[] {
    return [
      ...this.checked.commits
        .filter((row) => !row.ok)
        .map(({ commit, status }) => `::error title=${status}::Commit ${commit} is ${status}.`),
      this.summary,
    ];
  }

  markdown(): string {
    return `## Review gate: ${this.summary}\n\n${table(
      CommitsView.HEADER,
      this.rows.map((row) => row.map(inline)),
    )}\n`;
  }

  csv(): string {
    return csvDocument(CommitsView.HEADER, this.rows);
  }
}
