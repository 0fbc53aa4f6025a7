import { sha256 } from "../../../records/identity.js";
import { invalidValue, type Problem, requireNoProblems } from "../../../util/errors.js";
import { addTo } from "../../../util/groups.js";
import { decodeText } from "../../../util/input.js";
import { inMiB } from "../../../util/limits.js";
import { type Behavior, isBehaviorField, readBehavior } from "./behavior.js";
import { type Criterion, readCriteria } from "./criteria.js";
import { type ContractHead, DELIMITER, readContractHead } from "./frontmatter.js";
import { CRITERIA_SECTION, type Line, readLines, textOf, USUAL_SECTIONS } from "./outline.js";
import { type Complain, fold } from "./values.js";

const MAX_CONTRACT_BYTES = 1024 * 1024;
const MAX_CONTRACT_LINES = 10_000;

export interface Section {
  /** Empty for the text above the first `##`. */
  title: string;
  /** Without the behaviors and criteria in it. */
  text: string;
}

export interface Contract extends ContractHead {
  /** Of the exact bytes, in the short form that the Manifest plugin prints. */
  contractHash: string;
  behaviors: Behavior[];
  criteria: Criterion[];
  sections: Section[];
  warnings: string[];
}

function isTitled(title: string, name: string): boolean {
  const bare = (text: string): string => fold(text.replace(/^\d+[.)]|:$|\([^()]*\)$/g, ""));
  return bare(title) === bare(name);
}

const BEHAVIOR_HEADING = /^B(?:-|ehaviou?r B?)?(\d+)(?!\w|\.\d)\s*([.:)—–-])?\s*(.*)$/is;

/** `### B1.` is a behavior anywhere. A looser heading is one unless it only refers to a behavior. */
function behaviorHeadings(lines: readonly Line[]): Map<Line, { id: string; title: string }> {
  let inCriteria = false;
  const candidates = lines.flatMap((line) => {
    const [, number, separator, title = ""] = BEHAVIOR_HEADING.exec(line.heading?.title ?? "") ?? [];
    if (line.heading?.level === 2) inCriteria = isTitled(line.heading.title, CRITERIA_SECTION);
    const isUsual = line.heading?.level === 3 && (inCriteria ? separator === "." : separator !== undefined);
    return number && (isUsual || !inCriteria) ? [{ line, id: `B${number}`, title, isUsual }] : [];
  });
  const declared = new Set(candidates.filter(({ isUsual }) => isUsual).map(({ id }) => id));
  return new Map(
    candidates.filter(({ id, isUsual }) => isUsual || !declared.has(id)).map((found) => [found.line, found]),
  );
}

const HOW_TO_HEAD = 'head a behavior like "### B2. Title"';

/** What only looks like a behavior would go unchecked, and no critic would be asked about it. */
function nearBehaviors(lines: readonly Line[], ids: ReadonlySet<string>): string[] {
  return lines.flatMap(({ text, number, inFence }) => {
    const [, id] = /^\s*(?:#+ |\*\*)[*\s]*B[- ]?(\d+[a-z]?)[.:]/i.exec(text) ?? [];
    return id && !inFence && !ids.has(`B${id}`)
      ? [`Line ${number} is not read as a behavior; ${HOW_TO_HEAD}.`]
      : [];
  });
}

function readBody(
  lines: readonly Line[],
  complain: Complain,
  warnings: string[],
): Pick<Contract, "behaviors" | "criteria" | "sections"> {
  const headings = behaviorHeadings(lines);
  let section = { title: "", lines: [] as Line[] };
  const sections = [section];
  const behaviors: { id: string; title: string; lines: Line[] }[] = [];
  let open = section.lines;
  for (const line of lines) {
    const behavior = headings.get(line);
    const { level = 0, title = "" } = line.heading ?? {};
    if (behavior) {
      open = [];
      behaviors.push({ ...behavior, lines: open });
    } else if (level === 2 || (level === 3 && isTitled(title, CRITERIA_SECTION))) {
      section = { title, lines: [] };
      sections.push(section);
      open = section.lines;
    } else {
      if (level === 3) open = section.lines;
      open.push(line);
    }
  }
  for (const { title, lines: loose } of sections) {
    const field = isTitled(title, "Behaviors") && loose.find(isBehaviorField);
    if (field) complain(field.number, `this field is under no behavior; ${HOW_TO_HEAD}`);
  }
  warnings.push(...nearBehaviors(lines, new Set(behaviors.map(({ id }) => id))));
  const read = sections.map(({ title, lines }) => ({
    title,
    ...(isTitled(title, CRITERIA_SECTION) ? readCriteria(lines, complain) : { criteria: [], rest: lines }),
  }));
  return {
    behaviors: behaviors.map(({ id, title, lines }) => readBehavior(id, title, lines, complain)),
    criteria: read.flatMap(({ criteria }) => criteria),
    sections: read
      .map(({ title, rest }) => ({ title, text: textOf(rest) }))
      .filter(({ title, text }) => title || text),
  };
}

/** Reads a contract, or throws every problem with its line. */
export function parseContract(bytes: Uint8Array, label: string, hint: string): Contract {
  if (bytes.length > MAX_CONTRACT_BYTES)
    throw invalidValue(label, `is larger than the limit of ${inMiB(MAX_CONTRACT_BYTES)}`, hint);
  const problems: Problem[] = [];
  const complain: Complain = (line, message) => problems.push({ path: `${label}:${line}`, message });
  const lines = decodeText(bytes, label, hint).replaceAll("\u00a0", " ").split("\n");
  const close = lines.findIndex((line, index) => index > 0 && DELIMITER.test(line));
  if (!DELIMITER.test(lines[0] ?? "")) complain(1, "there is no frontmatter: the first line must be ---");
  else if (close < 0) complain(1, "the frontmatter is never closed by a second --- line");
  const coloured = lines.findIndex((line) => line.startsWith("\u001b["));
  if (coloured >= 0)
    complain(coloured + 1, "this line starts with a terminal's colour code, which hides what it is");
  if (lines.length > MAX_CONTRACT_LINES + 1)
    complain(MAX_CONTRACT_LINES + 1, `the contract passes the limit of ${MAX_CONTRACT_LINES} lines`);
  requireNoProblems(problems, hint);

  const warnings: string[] = [];
  const frontmatter = readContractHead(lines.slice(1, close), complain, warnings);
  const body = readBody(readLines(lines.slice(close + 1), close + 2, complain), complain, warnings);
  requireNoProblems(problems, hint);
  return { ...frontmatter, ...body, warnings, contractHash: `sha256:${sha256(bytes).slice(0, 16)}` };
}

export function sectionText({ sections }: Contract, name: string): string {
  return sections.find(({ title }) => isTitled(title, name))?.text ?? "";
}

/** The criteria of each behavior that has any. */
export function criteriaByBehavior({ criteria }: Contract): Map<string, Criterion[]> {
  const grouped = new Map<string, Criterion[]>();
  for (const criterion of criteria) for (const id of criterion.behaviors) addTo(grouped, id, criterion);
  return grouped;
}

/** Everything that a finding can be about. */
export function fragmentsOf({ behaviors, criteria, sections }: Contract): string[] {
  const titles = sections.map(({ title }) => title).filter(Boolean);
  return [
    ...new Set([
      ...[...behaviors, ...criteria].map(({ id }) => id),
      "frontmatter",
      ...titles,
      // A critic may well object that one of these is missing.
      ...USUAL_SECTIONS,
    ]),
  ];
}
