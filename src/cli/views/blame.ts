import type { Blame, BlamedLines } from "../../audit/blame.js";
import { baselineLine } from "../../audit/coverage/words.js";
import type { PlacedFinding } from "../../gate/findings/place.js";
import { STATE_WORDS, STATUS_WORDS } from "../../gate/words.js";
import { SELF_REPORTED, shorten, shortHash } from "../../util/text.js";
import { locationNow } from "../../views/browse/finding-words.js";
import { columns } from "../output.js";
import { indented, titledLines } from "./shared.js";

function findingWords({ id, severity, blocking, state, impact }: PlacedFinding): string {
  return `${id} (${severity}${blocking ? ", blocker" : ""}, ${STATE_WORDS[state]}): ${shorten(impact, 200)}`;
}

function cellsOf({ commit, status, late, reviewer, verified_by, approved_by, date }: BlamedLines): string[] {
  return [
    `${shortHash(commit)} (${status === "unchanged" ? status : STATUS_WORDS[status]}${late ? ", late" : ""}`,
    [verified_by ?? reviewer ?? "", ...approved_by].map((name) => shorten(name, 24)).join(" + "),
    date.slice(0, 10),
  ];
}

function whoWords({ verified_by, approved_by }: BlamedLines): string {
  const approved = approved_by.length > 0 ? `, approved by ${approved_by.join(", ")}` : "";
  return (verified_by ? `signed by ${verified_by}` : SELF_REPORTED) + approved;
}

/** One row for each line, as `git blame` has. A finding comes below the first of its lines that is shown. */
export function blameLines(blame: Blame): string[] {
  const { lines: runs } = blame;
  const labels = columns(runs.map(cellsOf));
  const digits = String(runs.at(-1)?.end).length;
  const shown = new Set<PlacedFinding>();
  const rows = runs.flatMap(({ start, text, findings }, index) =>
    text.flatMap((line, offset) => {
      const label = `${labels[index]} ${String(start + offset).padStart(digits)})`;
      const here = findings.filter((one) => !shown.has(one) && (one.place?.line ?? 0) <= start + offset);
      for (const finding of here) shown.add(finding);
      return [
        `${label} ${line.replaceAll("\t", "    ")}`.trimEnd(),
        ...here.map((finding) => `${"^".padStart(label.length)} ${findingWords(finding)}`),
      ];
    }),
  );
  const reviews = new Set(
    runs.flatMap((run) => (run.record ? [`${shortHash(run.commit)} ${run.record}, ${whoWords(run)}`] : [])),
  );
  const elsewhere = blame.findings.map((finding) => `${locationNow(finding)}: ${findingWords(finding)}`);
  return [
    ...rows,
    "",
    ...titledLines("Reviews:", indented([...reviews])),
    ...titledLines("Findings on no line:", indented(elsewhere)),
    baselineLine(blame),
  ];
}
