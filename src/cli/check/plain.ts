import type { CheckedFile } from "../../gate/checked.js";
import type { Explained } from "../../gate/explain.js";
import type { PlacedFinding } from "../../gate/findings/place.js";
import { STATUS_WORDS } from "../../gate/words.js";
import { csvDocument } from "../../util/csv.js";
import { byWords, capitalised, count } from "../../util/text.js";
import { stateWords } from "../../views/browse/finding-words.js";
import { columns } from "../output.js";
import { linesInFull } from "../views/findings-in-full.js";
import { findingLines, indented, judgedLines, nextLines, titledLines } from "../views/shared.js";
import { blockersCell, type GateDigest, reasonFor, remarksOn, whoReviewed } from "./digest.js";

const MOST_DEBT_SHOWN = 5;

export function blockerLines({ blockers }: GateDigest): string[] {
  return blockers.length > 0 ? ["Open blockers:", ...linesInFull(blockers), ""] : [];
}

function debtLines({ debt }: GateDigest): string[] {
  if (debt.length === 0) return [];
  const title = `${count(debt.length, "open finding")} that ${debt.length === 1 ? "does" : "do"} not block`;
  const rest = debt.length > MOST_DEBT_SHOWN ? `; \`review-report findings\` has all, and the worst are` : "";
  return [`${title}${rest}:`, ...findingLines(debt.slice(0, MOST_DEBT_SHOWN))];
}

/** The verdict, why, and the next step. */
export function verdictLines({
  checked,
  summary,
  uncovered,
  ruled,
  faults,
  uncommitted,
}: GateDigest): string[] {
  return [
    summary,
    ...new Set(uncovered.map((file) => `${capitalised(STATUS_WORDS[file.status])}: ${reasonFor(file)}`)),
    ...ruled.map((rule) => `Blocked: ${rule}`),
    ...faults,
    ...uncommitted,
    ...nextLines(checked),
  ];
}

function explainedLines({ path, status, reason, requires, records }: Explained): string[] {
  return [
    `${path}: ${status ? STATUS_WORDS[status] : "not in this change"}`,
    ...indented(reason === null ? [] : [reason]),
    "It requires:",
    ...indented(
      columns(requires.map(({ key, value, rule }) => [key, rule ? `${value}; from ${rule}` : value])),
    ),
    records.length > 0 ? "In the ledger:" : "No review or decision of this change speaks of it.",
    ...indented(
      records.flatMap(({ counted, label, goal, claimed_by, verified_by, reason: why, path: file }) => [
        `${counted ? "Counted" : "Not counted"}: ${label} of ${goal}, ${byWords(claimed_by, verified_by)}`,
        ...indented([why, file]),
      ]),
    ),
  ];
}

export function gateLines(digest: GateDigest): string[] {
  const { checked, failing, passing, closed, rulings } = digest;
  if (checked.explained) return [...verdictLines(digest), "", ...explainedLines(checked.explained)];
  return [
    ...verdictLines(digest),
    "",
    ...blockerLines(digest),
    ...columns(
      [...failing, ...passing].map(({ status, path, approved_by: people = [] }) => [
        STATUS_WORDS[status],
        path,
        people.length > 0 ? `approved by ${people.join(", ")}` : "",
      ]),
    ),
    ...debtLines(digest),
    ...titledLines("Raised, and closed:", judgedLines(closed)),
    ...titledLines("Decisions:", indented(rulings.map(({ text }) => text))),
    ...titledLines("Reviews and decisions that do not count:", indented(digest.advice)),
    ...checked.records.flatMap((record) => [
      capitalised(whoReviewed(record)),
      ...indented([...remarksOn(record), record.path]),
    ]),
  ];
}

export function gateCsv({ checked, blockers, closed, rulings }: GateDigest): string {
  const records = new Map(checked.records.map((record) => [record.path, record]));
  const rowOf = ({ path, status, record: source, approved_by: people = [] }: CheckedFile): string[] => {
    const isIts = ({ file, place }: PlacedFinding): boolean => (place?.path ?? file ?? path) === path;
    const record = records.get(source ?? "");
    const own = status === "ignored" ? [] : [...blockers, ...closed].filter(isIts);
    const decided = own.filter(({ owner }) => owner !== null).map((one) => `${one.id}: ${stateWords(one)}`);
    const review = record ? [whoReviewed(record), ...remarksOn(record)] : [];
    // A decision about a whole report, or a blocker on a file that the change no longer touches, has no row of its own.
    const ofChange = status === "ignored" ? [] : [...rulings.map(({ text }) => text), ...elsewhere];
    return [
      path,
      status,
      source ?? "",
      blockersCell(own),
      review.join("; "),
      [...decided, ...people.map((name) => `approved by ${name}`), ...ofChange].join("; "),
    ];
  };
  const paths = new Set(checked.files.map(({ path }) => path));
  const elsewhere = closed
    .filter(({ file, place }) => file !== null && !paths.has(place?.path ?? file))
    .map((one) => `${one.id}: ${stateWords(one)}`);
  return csvDocument(
    ["path", "status", "record", "findings", "review", "decisions"],
    checked.files.map(rowOf),
  );
}
