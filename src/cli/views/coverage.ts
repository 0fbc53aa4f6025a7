import type { Closing } from "../../audit/coverage/closing-reviews.js";
import { type CoveredFile, type Gap, type ReleaseCoverage, totalsOf } from "../../audit/coverage/coverage.js";
import { byFolder } from "../../audit/coverage/folders.js";
import { baselineLine, closingPurpose, coverageSummary, vouchersOf } from "../../audit/coverage/words.js";
import { COVERAGE_STATUSES } from "../../gate/history/gaps.js";
import { STATUS_WORDS } from "../../gate/words.js";
import { csvDocument } from "../../util/csv.js";
import { groupBy } from "../../util/groups.js";
import { count, shorten, shortHash } from "../../util/text.js";
import { columns } from "../output.js";

const MOST_FOLDERS = 30;
const MOST_FILES = 100;
const MOST_GAPS_EACH = 10;

function totalsTable({ files, totals }: ReleaseCoverage): string[] {
  const names = [...COVERAGE_STATUSES, "late"] as const;
  const row = (name: string, counts: typeof totals): string[] => [
    name,
    ...names.map((key) => String(counts[key])),
  ];
  return columns([
    ["FOLDER", ...names.map((name) => (name === "late" ? "REVIEWED LATE" : name.toUpperCase()))],
    ...byFolder(files, MOST_FOLDERS).map(([folder, own]) => row(`${folder}/`, totalsOf(own))),
    row("All", totals),
  ]);
}

function voucherLines({ files, records }: ReleaseCoverage): string[] {
  const byPath = new Map(records.map((record) => [record.path, record]));
  const each = files.filter((file) => file.records.length > 0).map((file) => vouchersOf(file, byPath));
  const line = (title: string, names: string[]): string[] => {
    const tally = [...groupBy(names, (name) => name)].map(
      ([name, times]) => `${name}, ${count(times.length, "file")}`,
    );
    return names.length > 0
      ? [
          `${title}: ${tally.slice(0, MOST_FOLDERS).join("; ")}${tally.length > MOST_FOLDERS ? "; and more" : ""}`,
        ]
      : [];
  };
  const lines = [
    ...line(
      "Reviews",
      each.flatMap(({ reviewers }) => reviewers),
    ),
    ...line(
      "Approvals and decisions",
      each.flatMap(({ people }) => people),
    ),
  ];
  return lines.length > 0 ? ["", ...lines] : [];
}

function gapLines({ path, gaps }: CoveredFile, isDeleted: boolean): string[] {
  const cells = (gap: Gap): string[] => [
    `    ${shortHash(gap.commit)}`,
    gap.date.slice(0, 10),
    STATUS_WORDS[gap.status],
    shorten(gap.author, 40),
    shorten(gap.subject, 60) + (gap.path === path ? "" : ` (as ${gap.path})`),
  ];
  const shown = gaps.slice(0, MOST_GAPS_EACH);
  const reasons = shown.map(({ reason }) => (reason ? [`      ${reason}`] : []));
  const rest = gaps.length - shown.length;
  return [
    `  ${path}${isDeleted ? " (deleted)" : ""}`,
    ...columns(shown.map(cells)).flatMap((row, index) => [row, ...(reasons[index] ?? [])]),
    ...(rest > 0 ? [`    and ${rest} more`] : []),
  ];
}

function closingLines(closing: Closing): string[] {
  return [`  # ${closingPurpose(closing)}`, `  ${closing.command}`];
}

export function coverageLines(coverage: ReleaseCoverage): string[] {
  const { ok, files, deleted, closings } = coverage;
  const gaps = [
    ...files.filter(({ status }) => status === "gap").map((file) => gapLines(file, false)),
    ...deleted.map((file) => gapLines(file, true)),
  ];
  const unlisted = (shown: number, noun: string): string[] =>
    shown > MOST_FILES ? [`  and ${count(shown - MOST_FILES, noun)} more; --json lists them all`] : [];
  const details = [
    "To close them, run these and the steps that they print, and then this command again:",
    ...closings.slice(0, MOST_FILES).flatMap(closingLines),
    ...unlisted(closings.length, "command"),
    "",
    "Gaps:",
    ...gaps.slice(0, MOST_FILES).flat(),
    ...unlisted(gaps.length, "file"),
  ];
  return [
    `${ok ? "OK" : "FAILED"}: ${coverageSummary(coverage)}`,
    ...(ok ? [] : details),
    "",
    ...totalsTable(coverage),
    ...voucherLines(coverage),
    "",
    baselineLine(coverage),
  ];
}

export function coverageCsv({ commit, since, files, deleted, records }: ReleaseCoverage): string {
  const reviewerOf = new Map(records.map(({ path, reviewer }) => [path, reviewer]));
  const byPath = new Map(records.map((record) => [record.path, record]));
  const yesNo = (value: boolean): string => (value ? "yes" : "no");
  const row = (file: CoveredFile, isDeleted: boolean): string[] => [
    file.path,
    file.status,
    yesNo(file.late),
    yesNo(isDeleted),
    [...new Set(file.records.flatMap((path) => reviewerOf.get(path) ?? []))].join("; "),
    file.records.join("; "),
    file.gaps.map((gap) => `${gap.commit} ${gap.status} ${gap.author}`).join("; "),
    commit,
    since ?? "",
    yesNo(file.unseen),
    ...Object.values(vouchersOf(file, byPath)).map((names) => names.join("; ")),
  ];
  return csvDocument(
    [
      "path",
      "status",
      "late",
      "deleted",
      "reviewers",
      "records",
      "gaps",
      "commit",
      "since",
      "unseen",
      "verified_reviewers",
      "people",
    ],
    [...files.map((file) => row(file, false)), ...deleted.map((file) => row(file, true))],
  );
}
