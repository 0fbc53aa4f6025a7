import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import { describeEffort } from "../../records/five-lens/evidence-page.js";
import { byUrgency } from "../../records/five-lens/page.js";
import { describeCandidate } from "../../review/candidates/candidates.js";
import type { Progress } from "../../review/run/pool.js";
import type { FinishedRun, Undecided } from "../../review/run/run.js";
import { count, shorten } from "../../util/text.js";
import {
  findingLines,
  jsonLines,
  judgedLines,
  linesInFull,
  MOST_IN_FULL,
  nextLine,
  receiptLines,
  titledLines,
} from "./shared.js";

const MOST_REJECTED = 5;

export function progressLine({ role, step, seconds, candidates, failure = "" }: Progress): string {
  if (step === "retried") return `${role}: asked again, since it ${shorten(failure, 200)}`;
  const time = seconds === undefined ? "" : ` after ${seconds} s`;
  const raised = candidates === undefined ? "" : `, ${count(candidates, "candidate")}`;
  return `${role}: ${step === "kept" ? "kept from an earlier attempt" : step}${time}${raised}`;
}

function rejectedLines({ rejected }: FinishedRun): string[] {
  if (rejected.length === 0) return [];
  const rest = rejected.length > MOST_REJECTED ? `. The report has them all; the first ${MOST_REJECTED}` : "";
  const lines = rejected
    .slice(0, MOST_REJECTED)
    .flatMap((one) => [
      `  ${describeCandidate(one)}`,
      `    Rejected: ${shorten(one.disposition.reason ?? "", 300)}`,
    ]);
  return [`${count(rejected.length, "candidate")} raised and rejected${rest}:`, ...lines, ""];
}

/** The receipt, and then what a person came for: the open findings, the most urgent first. */
export function reviewedLines(run: FinishedRun): string[] {
  const open = byUrgency(
    run.findings.filter(({ state }) => state === "open"),
    isOpenBlocker,
  );
  const closed = run.findings.filter(({ state }) => state !== "open");
  const blockers = open.filter(isOpenBlocker).length;
  const { reviewer, effort } = describeEffort(run.answered_by);
  const by = run.answered_by.length > 0 ? [["By", `${reviewer}; ${effort}`] as const] : [];
  return [
    ...receiptLines(run, [...(run.goal === null ? [] : [["Goal", run.goal] as const]), ...by]),
    "",
    ...(run.summary ? [...shorten(run.summary, 2000).split(/\r?\n/), ""] : []),
    ...rejectedLines(run),
    ...titledLines("No longer open:", judgedLines(closed.slice(0, MOST_IN_FULL))),
    open.length === 0
      ? "No finding is open."
      : `${count(open.length, "open finding")}, ${blockers || "none"} blocking:`,
    ...linesInFull(open),
    "",
    nextLine(run),
  ];
}

export function undecidedLines(run: Undecided): string[] {
  const { candidates, skill_claims, computed_findings } = run;
  const claims = skill_claims.map(
    ({ task, skill, status, how }) => `  ${task} ${skill}, ${status}: ${shorten(how, 200)}`,
  );
  return [
    `${run.state}: ${count(candidates.length, "candidate")}, and no verifier is configured, so you decide.`,
    ...candidates.map(
      (one) => `  ${one.id} (${describeCandidate(one)})${one.suppressed ? ", suppressed" : ""}`,
    ),
    ...titledLines("Skill claims that code could not decide:", claims),
    ...titledLines("Findings that `write` will add:", findingLines(computed_findings)),
    `Fill in this result, and save it as ${run.result_file}. Keeping a proposed finding accepts it; to reject one, remove it and add a disposition.`,
    ...jsonLines(run.result_skeleton),
    `Next: ${run.next}`,
  ];
}
