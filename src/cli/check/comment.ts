// The gate's answer as Markdown: one comment on a pull request, or a job's summary.

import type { CheckedFile, CheckedRecord } from "../../gate/checked.js";
import type { PlacedFinding } from "../../gate/findings/place.js";
import type { FileStatus } from "../../gate/rules/file-status.js";
import { STATUS_WORDS } from "../../gate/words.js";
import { LENS_TITLES } from "../../records/findings.js";
import { COMMENT_MARK } from "../../setup/workflows.js";
import { code, inline, joinBlocks, paragraph, table, withoutMentions } from "../../util/markdown.js";
import { nameWords, shorten, shortHash, withReason } from "../../util/text.js";
import { stateWords } from "../../views/browse/finding-words.js";
import { nextLines } from "../views/shared.js";
import { type GateDigest, reasonFor, remarksOn, UNSEEN, validationWords, whoReviewed } from "./digest.js";

/** GitHub refuses a comment of more than 65,536 characters. What is left over is for the headings. */
const MOST_BYTES = 62_000;
const MOST_ITEMS = 200;

interface Section {
  title: string;
  /** A table's first two lines. */
  header: string[];
  /** The first few of `total`, each a list item or a table row. */
  items: string[];
  total: number;
  isFolded?: boolean;
}

function listOf<T>(title: string, things: readonly T[], render: (thing: T) => string): Section {
  const items = things.slice(0, MOST_ITEMS).map((thing) => `- ${render(thing)}`);
  return { title, header: [], items, total: things.length };
}

function tableOf(
  title: string,
  last: string,
  files: readonly CheckedFile[],
  cells: (file: CheckedFile) => [status: string, last: string],
): Section {
  const rows = files.slice(0, MOST_ITEMS).map((file) => [code(file.path), ...cells(file)]);
  const lines = table(["File", "Status", last], rows).split("\n");
  return { title, header: lines.slice(0, 2), items: lines.slice(2), total: files.length };
}

const sentence = (text: string): string => inline(shorten(text, 500));
const passage = (text: string, length: number): string => paragraph(shorten(text, length), "  ");

function lead({ id, severity, lens, location }: PlacedFinding): string {
  return `**${severity}** at ${code(shorten(location, 200))} (${LENS_TITLES[lens]}, ${code(shorten(id, 100))})`;
}

function blockerItem(finding: PlacedFinding): string {
  return [
    lead(finding),
    passage(finding.impact, 1_000),
    `**Evidence:** ${passage(finding.evidence, 2_000)}`,
    `**Action:** ${passage(finding.action, 1_000)}`,
  ].join("  \n  ");
}

function debtItem(finding: PlacedFinding): string {
  return `${lead(finding)}  \n  ${passage(finding.impact, 400)}  \n  **Action:** ${passage(finding.action, 400)}`;
}

function closedItem(finding: PlacedFinding): string {
  return `${lead(finding)}: ${sentence(stateWords(finding))}  \n  ${passage(finding.impact, 400)}`;
}

function approvalItem({ goal, reviewer, signer, rationale }: CheckedRecord): string {
  return sentence(
    withReason(`The change of ${goal} is approved by ${nameWords(reviewer, signer)}`, rationale),
  );
}

function recordItem(record: CheckedRecord): string {
  const remarks = remarksOn(record).slice(0, 20).map(sentence);
  return [sentence(whoReviewed(record)), code(record.path), ...remarks].join("  \n  ");
}

const WITH_NO_REVIEWER: Partial<Record<FileStatus, string>> = {
  approved: "A person approved it.",
  exempt: "The exempt setting lists its author.",
  reverted: "It is part of an exact revert.",
  unseen: UNSEEN,
  validated: "Only the tests have seen its last fix.",
  overridden: "A person decided its blockers.",
};

function sectionsOf(digest: GateDigest): Section[] {
  const { checked, failing, passing, faults, blockers, debt, closed, rulings, uncommitted } = digest;
  const records = new Map(checked.records.map((record) => [record.path, record]));
  const whyUnseen = ({ status, record: path, reason }: CheckedFile): string => {
    const record = records.get(path ?? "");
    return (record && validationWords(record)[0]) ?? WITH_NO_REVIEWER[status] ?? reason ?? "";
  };
  const unseen = [
    ...passing.filter(({ status }) => status in WITH_NO_REVIEWER),
    ...checked.files.filter(({ status, reason }) => status === "ignored" && reason !== null),
  ];
  const decisions = [
    ...rulings.map(({ text }) => sentence(text)),
    ...closed.filter(({ owner }) => owner !== null).map(closedItem),
    ...checked.records.filter(({ rationale }) => rationale !== null).map(approvalItem),
  ];
  const folded = [
    tableOf("Files that pass", "Report", passing, ({ status, record }) => [
      STATUS_WORDS[status],
      code(record ?? ""),
    ]),
  ];
  return [
    listOf("Blockers", blockers, blockerItem),
    listOf("Problems in the ledger", faults, sentence),
    tableOf("Files that fail", "Why", failing, (file) => [
      `**${STATUS_WORDS[file.status]}**`,
      inline(shorten(reasonFor(file), 1_000)),
    ]),
    listOf("Findings that do not block", debt, debtItem),
    listOf("Decisions", decisions, (item) => item),
    tableOf("Passed with no reviewer", "Why", unseen, (file) => [
      STATUS_WORDS[file.status],
      sentence(whyUnseen(file)),
    ]),
    listOf(
      "Blockers that were closed",
      closed.filter(({ owner }) => owner === null),
      closedItem,
    ),
    listOf("Reviews", checked.records, recordItem),
    listOf("Reviews and decisions that do not count", digest.advice, sentence),
    listOf("Warnings", [...checked.warnings, ...uncommitted], sentence),
    ...folded.map((section) => ({ ...section, isFolded: true })),
  ].filter(({ total }) => total > 0);
}

/** The sections take an item each in turn, so that a long one cannot crowd a later one out. */
function fitted(sections: readonly Section[], bytes: number): Section[] {
  const fits = sections.map((section): Section => ({ ...section, items: [] }));
  let room = bytes;
  for (let turn = 0; turn < MOST_ITEMS; turn++) {
    for (const [index, { items }] of fits.entries()) {
      const item = items.length === turn && withoutMentions(sections[index]?.items[turn] ?? "");
      if (!item || Buffer.byteLength(item) >= room) continue;
      room -= Buffer.byteLength(item) + 1;
      items.push(item);
    }
  }
  return fits;
}

function sectionText({ title, header, items, total, isFolded }: Section): string {
  const body = joinBlocks([
    items.length > 0 && [...header, ...items].join("\n"),
    total > items.length && `And ${total - items.length} more, which \`review-report check --json\` lists.`,
  ]);
  return isFolded
    ? `<details><summary>${title} (${total})</summary>\n\n${body}\n\n</details>`
    : `### ${title} (${total})\n\n${body}`;
}

export function gateComment(digest: GateDigest): string {
  const { head, base, next } = digest.checked;
  const top = joinBlocks([
    `## Review gate: ${digest.summary}`,
    next !== null && nextLines({ ...digest.checked, next: code(shorten(next, 4_000)) }).join(" "),
    `Checked ${code(shortHash(head))} against ${code(shorten(base, 200))}.`,
  ]);
  const sections = fitted(sectionsOf(digest), MOST_BYTES - Buffer.byteLength(top));
  return `${joinBlocks([top, ...sections.map(sectionText), COMMENT_MARK])}\n`;
}
