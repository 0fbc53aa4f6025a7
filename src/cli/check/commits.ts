import type { CheckedCommit } from "../../audit/each-commit.js";
import { STATE_WORDS, STATUS_WORDS } from "../../gate/words.js";
import { csvDocument } from "../../util/csv.js";
import { textTable } from "../../util/markdown.js";
import { SELF_REPORTED, shorten, shortHash } from "../../util/text.js";
import { columns } from "../output.js";
import { annotationLines } from "./annotations.js";
import { blockersCell, originsCell, summaryOf } from "./digest.js";

/** The result of `check --each`, in each of its forms. */
export interface CommitsView {
  lines(): string[];
  annotations(): string[];
  markdown(): string;
  csv(): string;
}

const TITLES = "COMMIT DATE AUTHOR STATUS REVIEWER SIGNED DECISION BLOCKERS ORIGIN REPORT".split(" ");
const HEADER = [
  "commit",
  "date",
  "author",
  "status",
  "reviewer",
  "signed",
  "override",
  "record",
  "subject",
  "late",
  "findings",
  "origin",
  "signers",
  "approved_by",
] as const;

type Cells = Record<(typeof HEADER)[number], string | null>;

function cellsOf(row: CheckedCommit): Cells {
  const { commit, date, author, status, reviewer, override, record, subject } = row;
  const [signed, late] = [row.signed ? "yes" : "no", row.late ? "yes" : "no"];
  const findings = blockersCell(row.findings);
  const origin = originsCell(row.records);
  const names = (all: string[]): string => [...new Set(all)].join("; ");
  return {
    signers: names(row.records.map(({ signer }) => signer ?? SELF_REPORTED)),
    approved_by: names(row.files.flatMap(({ approved_by = [] }) => approved_by)),
    origin,
    commit,
    date,
    author,
    status,
    reviewer,
    signed,
    override,
    record,
    subject,
    late,
    findings,
  };
}

function wide(row: CheckedCommit, inWords: Partial<Cells> = {}): string[] {
  const cells = { ...cellsOf(row), ...inWords };
  return HEADER.map((key) => cells[key] ?? "");
}

function narrow(row: CheckedCommit): string[] {
  const { author, reviewer, signers, override, record, origin } = cellsOf(row);
  const middle = [
    author,
    `${STATUS_WORDS[row.status]}${row.late ? ", late" : ""}`,
    reviewer,
    signers || "no",
    override,
  ];
  return [
    shortHash(row.commit),
    row.date.slice(0, 10),
    ...middle.map((cell) => shorten(cell ?? "", 40)),
    blockersCell(row.findings, STATE_WORDS),
    origin ?? "",
    record ?? "",
  ];
}

export function commitsView(commits: Iterable<CheckedCommit>): CommitsView {
  const tabled = <T>(shape: (row: CheckedCommit) => T): { rows: T[]; summary: string } => {
    let failing = 0;
    const rows = Array.from(commits, (row) => {
      failing += Number(!row.ok);
      return shape(row);
    });
    return { rows, summary: summaryOf(failing, rows.length, "commit") };
  };
  return {
    lines() {
      const { rows, summary } = tabled(narrow);
      return [summary, ...columns([TITLES, ...rows])];
    },
    annotations() {
      const { rows, summary } = tabled(({ ok, commit, status }) =>
        ok ? [] : [{ title: STATUS_WORDS[status], message: `Commit ${commit} is ${STATUS_WORDS[status]}.` }],
      );
      return [...annotationLines("error", rows.flat()), summary];
    },
    markdown() {
      const { rows, summary } = tabled((row) =>
        wide(row, { status: STATUS_WORDS[row.status], findings: blockersCell(row.findings, STATE_WORDS) }),
      );
      return `## Review gate: ${summary}\n\n${textTable(HEADER, rows)}\n`;
    },
    csv: () => csvDocument(HEADER, tabled(wide).rows),
  };
}
