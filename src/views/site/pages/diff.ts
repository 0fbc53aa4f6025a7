import { citedLines, type LineRange, parseLocation } from "../../../records/findings.js";
import { addTo } from "../../../util/groups.js";
import { count, shorten } from "../../../util/text.js";
import { html, type Markup, type Part } from "../html.js";
import type { SiteFinding } from "../lineage.js";
import { phrase, section, severityMark, stateBadge } from "../parts.js";
import { FILES_PER_REVIEW, type ReviewedFile } from "../reviewed-code.js";

type Diff = Extract<ReviewedFile["diff"], { hunks: unknown }>;

/** A line of the diff, with its number on each side that has it. */
interface DiffLine {
  before: number | null;
  after: number | null;
  text: string;
}

const CONTEXT = 3;
const MOST_LINES = 5_000;

function allLines({ before, after, hunks }: Diff): DiffLine[] {
  const lines: DiffLine[] = [];
  let [old, now] = [0, 0];
  const keepUntil = (end: number): void => {
    while (now < end) lines.push({ text: after[now] ?? "", before: ++old, after: ++now });
  };
  for (const { newStart, oldCount, newCount } of hunks) {
    keepUntil(newStart);
    for (let left = oldCount; left > 0; left--)
      lines.push({ text: before[old] ?? "", before: ++old, after: null });
    for (let left = newCount; left > 0; left--)
      lines.push({ text: after[now] ?? "", before: null, after: ++now });
  }
  keepUntil(after.length);
  return lines;
}

function remark(finding: SiteFinding): Markup {
  return html`<div class="remark" id="code-${finding.id}">${severityMark(finding.severity)}${stateBadge(finding)}
    <a href="#finding-${finding.id}">${phrase(shorten(finding.impact, 300))}</a></div>`;
}

/** Null when it cites no line that the file has. In "a.js, b.js:3" the line is the other file's. */
function rangeOf({ location }: SiteFinding, path: string, length: number): LineRange | null {
  const cited = parseLocation(location).file === path ? citedLines(location) : null;
  return cited && cited.first <= length ? { ...cited, last: Math.min(cited.last, length) } : null;
}

/** The changed lines and the cited ones, each with its context. A finding follows the last line that it cites. */
function diffTable({ path, findings }: ReviewedFile, diff: Diff): Part {
  const lines = allLines(diff);
  const side = diff.after.length > 0 ? "after" : "before";
  const placeOf = new Map(lines.map((line, at) => [line[side], at]));
  const remarks = new Map<number, SiteFinding[]>();
  const [cited, shown] = [new Uint8Array(lines.length), new Uint8Array(lines.length)];
  const show = (first: number, last: number): unknown =>
    shown.fill(1, Math.max(first - CONTEXT, 0), last + CONTEXT + 1);
  const changed = lines.flatMap(({ before, after }, at) => (before === null || after === null ? [at] : []));
  for (const at of changed.slice(0, MOST_LINES)) show(at, at);
  for (const finding of findings) {
    const range = rangeOf(finding, path, diff[side].length);
    const [first = -1, last = -1] = range ? [placeOf.get(range.first), placeOf.get(range.last)] : [];
    addTo(remarks, last, finding);
    if (!range) continue;
    cited.fill(1, first, last + 1);
    show(Math.max(first, last - MOST_LINES), last);
  }
  const rows = lines.map((line, at) => {
    if (!shown[at])
      return (at === 0 || shown[at - 1] === 1) && html`<tr class="skipped"><td colspan="3">⋯</td></tr>`;
    const [change, sign] =
      line.before === null ? ["added", "+"] : line.after === null ? ["removed", "−"] : ["", " "];
    const own = remarks.get(at);
    return html`<tr class="${change}${cited[at] === 1 && line[side] !== null && " cited"}"><td>${line.before}</td><td>${line.after}</td><td data-sign="${sign}">${shorten(line.text, 2000)}</td></tr>
      ${own && html`<tr><td colspan="3">${own.map(remark)}</td></tr>`}`;
  });
  const rest = changed.filter((at) => !shown[at]).length;
  return [
    remarks.get(-1)?.map(remark),
    shown.includes(1)
      ? html`<table class="diff">${rows}</table>`
      : html`<p class="faint">No line differs.</p>`,
    rest > 0 && html`<p class="faint">Not shown: ${count(rest, "more changed line")}.</p>`,
  ];
}

export function diffSection(files: readonly ReviewedFile[]): Markup {
  const cards = files.map((file) => {
    const { path, change, findings, diff } = file;
    return html`<details class="card flush file" open><summary><code>${path}</code> <span class="faint">${change}</span></summary>
      ${"gap" in diff ? [findings.map(remark), html`<p class="faint">${diff.gap}</p>`] : diffTable(file, diff)}</details>`;
  });
  const remarks = [
    files.length === 0 && "This report does not list the ids of its files, so their text cannot be found.",
    files.length === FILES_PER_REVIEW && `At most ${FILES_PER_REVIEW} files are shown.`,
  ];
  return section(
    "The reviewed code",
    [cards, remarks.map((text) => text && html`<p class="faint">${text}</p>`)],
    "code",
  );
}
