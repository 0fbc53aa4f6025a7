import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import { describeCalls, describeEffort } from "../../records/five-lens/evidence-page.js";
import { describeCandidate } from "../../review/candidates/candidates.js";
import type { FinishedRun, Preview, RunFindings, Undecided } from "../../review/run/outcome.js";
import { callWords } from "../../review/run/roles.js";
import type { PlannedCall, RunPlan } from "../../review/run/size.js";
import { describeSize } from "../../review/run/size.js";
import { PRESET_NAMES } from "../../settings/reviewers.js";
import { count, shorten } from "../../util/text.js";
import { columns } from "../output.js";
import { linesInFull, MOST_IN_FULL, openAmong, tallyOf } from "./findings-in-full.js";
import { verdictLine, whereaboutsLines } from "./receipt.js";
import { findingLines, jsonLines, judgedLines, nextLines, titledLines } from "./shared.js";
import { proseIn, type Style } from "./style.js";

const MOST_REJECTED = 5;

function rejectedLines({ rejected }: RunFindings): string[] {
  if (rejected.length === 0) return [];
  const rest = rejected.length > MOST_REJECTED ? `. The report has them all; the first ${MOST_REJECTED}` : "";
  const lines = rejected
    .slice(0, MOST_REJECTED)
    .flatMap((one) => [
      `  ${describeCandidate(one)}`,
      `    Rejected: ${shorten(one.disposition.reason ?? "", 300)}`,
    ]);
  return [`${count(rejected.length, "point")} that the verifier rejected${rest}:`, ...lines, ""];
}

function costLine({ answered_by: answers, calls }: RunFindings): string[] {
  if (answers.length === 0) return [];
  const { reviewer, effort } = describeEffort(answers);
  const kept = answers.length - calls;
  const paid =
    kept === 0
      ? ""
      : calls === 0
        ? " All were there already, so this run paid nothing."
        : ` ${kept} of them had been paid for before.`;
  return [`Cost: ${effort}, with ${reviewer}.${paid}`];
}

/** The verdict and what to do, the open findings with the most urgent first, and then the cost. Commands and paths are never wrapped. */
function findingsText(
  run: RunFindings,
  style: Style,
  head: readonly string[],
  foot: readonly string[] = [],
): string {
  const { paint } = style;
  const prose = (lines: readonly string[]): string[] => proseIn(style, lines);
  const open = openAmong(run.findings);
  const closed = run.findings.filter(({ state }) => state !== "open");
  const tally = open.length === 0 ? "No finding is open." : tallyOf(open);
  const lines = [
    ...head.map((line) => paint(line)),
    "",
    paint(tally, open.some(isOpenBlocker) ? "red" : "green", "bold"),
    ...linesInFull(open, run.code, style),
    "",
    ...prose(titledLines("No longer open:", judgedLines(closed.slice(0, MOST_IN_FULL)))),
    ...prose(run.summary ? [...shorten(run.summary, 2000).split(/\r?\n/), ""] : []),
    ...prose(rejectedLines(run)),
    ...prose([...describeCalls({ ...run, not_called: [] }), ...costLine(run)]),
    ...foot.map((line) => paint(line)),
  ];
  return `${lines.join("\n")}\n`;
}

export function reviewedText(run: FinishedRun, style: Style): string {
  const hasAgent = run.answered_by.some(({ agent }) => PRESET_NAMES.some((name) => name === agent));
  const loop =
    run.fix_first && hasAgent
      ? ["Or, with all your work committed, have the agent fix them: review-report run --fix"]
      : [];
  return findingsText(run, style, [verdictLine(run), ...nextLines(run), ...loop], whereaboutsLines(run));
}

export function previewText(preview: Preview, style: Style): string {
  const undecided = preview.undecided.map((one) => `  ${describeCandidate(one)}`);
  const head = [
    `Preview: it would ${preview.passes ? "pass" : "be blocked"}. Nothing was saved.`,
    `To save it: ${preview.next}`,
    ...titledLines("Possible findings, which no verifier is set up to decide:", undecided),
  ];
  return findingsText(preview, style, head);
}

export function runPlanLines(plan: RunPlan): string[] {
  const { calls, verifier, read_since, not_called } = plan;
  const row = ({ name, agent, bytes }: PlannedCall, remark: string): string[] => [
    `  ${callWords(name)}`,
    agent,
    `${bytes.toLocaleString("en-US").padStart(9)} bytes`,
    remark,
  ];
  return [
    `The run would make ${describeSize(plan)}. None was started.`,
    ...columns([
      ...calls.map((call) => row(call, call.kept ? "answered already" : "")),
      ...(verifier
        ? [row(verifier, "and the points that were raised; only if there is something to verify")]
        : []),
    ]),
    ...describeCalls({ read_since: read_since ?? undefined, not_called }),
    ...(plan.bytes > plan.confirm_above_bytes
      ? ["That is above reviewers.confirm_above_bytes, so it would ask first, or need --yes."]
      : []),
  ];
}

export function undecidedLines(run: Undecided): string[] {
  const { candidates, skill_claims, computed_findings } = run;
  const claims = skill_claims.map(
    ({ task, skill, status, how }) => `  ${task} ${skill}, ${status}: ${shorten(how, 200)}`,
  );
  return [
    `You decide: the reviewers raised ${count(candidates.length, "possible finding")}, and no verifier is set up.`,
    `Next: ${run.next}`,
    ...candidates.map(
      (one) => `  ${one.id} (${describeCandidate(one)})${one.suppressed ? ", suppressed" : ""}`,
    ),
    ...titledLines("Skill claims that code could not decide:", claims),
    ...titledLines("Findings that `write` will add:", findingLines(computed_findings)),
    `Fill in this result, and save it as ${run.result_file}. Keeping a proposed finding accepts it; to reject one, remove it and add an entry to \`dispositions\`.`,
    ...jsonLines(run.result_skeleton),
  ];
}
