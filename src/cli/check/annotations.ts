// Workflow commands for GitHub Actions.

import type { PlacedFinding } from "../../gate/findings/place.js";
import { STATE_WORDS, STATUS_WORDS } from "../../gate/words.js";
import { type FindingPlace, LENS_TITLES } from "../../records/findings.js";
import { printable, shorten } from "../../util/text.js";
import { stateWords } from "../../views/browse/finding-words.js";
import { nextLines } from "../views/shared.js";
import { type GateDigest, reasonFor, remarksOn, UNSEEN, whoReviewed } from "./digest.js";

/** A step shows this many annotations of each level, and drops the rest without a word. */
const MOST_OF_A_LEVEL = 10;
/** Three such parts stay below the 4,096 characters that the runner keeps of a message. */
const LONGEST_PART = 1_200;
const LONGEST_MESSAGE = 4_000;

interface Annotation {
  title: string;
  message: string;
  place?: (Pick<FindingPlace, "path"> & Partial<FindingPlace>) | null;
}

/** No line starts with users' text, and `##[` is broken up, so none can be read as a workflow command. */
export function logText(text: string): string {
  return printable(text).replaceAll("##[", "## [");
}

function commandData(text: string): string {
  return logText(text.replaceAll("\t", "  ").replace(/[%\r\n]/g, encodeURIComponent));
}

function workflowCommand(level: string, { title, message, place }: Annotation): string {
  const { path: file, line, end_line } = place ?? {};
  const properties = Object.entries({
    file,
    line,
    endLine: end_line === line ? null : end_line,
    title: shorten(title, 200),
  }).flatMap(([name, value]) =>
    value ? [`${name}=${commandData(String(value)).replace(/[:,]/g, encodeURIComponent)}`] : [],
  );
  return `::${level} ${properties.join(",")}::${commandData(shorten(message, LONGEST_MESSAGE))}`;
}

/** Those that do not fit are counted in the last one, and go to the log as plain lines. */
export function annotationLines(level: "error" | "warning" | "notice", all: readonly Annotation[]): string[] {
  if (all.length <= MOST_OF_A_LEVEL) return all.map((one) => workflowCommand(level, one));
  const rest = all.slice(MOST_OF_A_LEVEL - 1);
  const more = { title: "Review gate", message: `And ${rest.length} more, which this step's log lists.` };
  return [
    ...[...all.slice(0, MOST_OF_A_LEVEL - 1), more].map((one) => workflowCommand(level, one)),
    ...rest.map(({ title, message, place }) => {
      const where = place ? ` at ${place.path}${place.line ? `:${place.line}` : ""}` : "";
      return logText(`- ${title}${where}: ${shorten(message, 300)}`);
    }),
  ];
}

function ofFinding(finding: PlacedFinding): Annotation {
  const { id, severity, lens, blocking, state, location, impact, evidence, action, place } = finding;
  const parts =
    state === "open"
      ? [impact, `Evidence: ${evidence}`, `Action: ${action}`]
      : [impact, `State: ${stateWords(finding)}`];
  const standing = state !== "open" ? STATE_WORDS[state] : blocking ? "blocks" : "does not block";
  const where = place?.lines === "same" ? [] : [`Where: ${shorten(location, 200)}`];
  return {
    place,
    title: `${severity}, ${standing}: ${LENS_TITLES[lens]} (${id})`,
    message: [...parts.map((part) => shorten(part, LONGEST_PART)), ...where].join("\n"),
  };
}

export function gateAnnotations(digest: GateDigest): string[] {
  const { checked, summary, uncovered, faults, blockers, debt, closed, rulings, uncommitted, passing } =
    digest;
  const [errors, warnings] = checked.ok ? [[], [...blockers, ...debt]] : [blockers, debt];
  return [
    ...annotationLines("error", [
      ...errors.map(ofFinding),
      ...digest.ruled.map((message) => ({ title: "Rule", message })),
      ...faults.map((message) => ({ title: "Ledger", message })),
      ...uncovered.map((file) => ({
        place: file,
        title: STATUS_WORDS[file.status],
        message: reasonFor(file),
      })),
    ]),
    ...annotationLines("warning", [
      ...warnings.map(ofFinding),
      ...[...checked.warnings, ...uncommitted].map((message) => ({ title: "Review gate", message })),
    ]),
    ...annotationLines("notice", [
      ...rulings.map(({ text }) => ({ title: "Decision", message: text })),
      ...closed.map(ofFinding),
      ...checked.records.map((record) => ({
        title: "Review",
        message: [whoReviewed(record), ...remarksOn(record)].join("\n"),
      })),
      ...passing
        .filter(({ status }) => status === "unseen")
        .map((file) => ({ place: file, title: STATUS_WORDS[file.status], message: UNSEEN })),
    ]),
    summary,
    ...nextLines(checked).map(logText),
  ];
}
