/**
 * The judge gives every verdict: on a record, on a finding, and on a change. It is a function of its input and the
 * clock, which ends an override that expires. Commands only print what it gives.
 *
 * For `findings` it is handed some goals, and gives each finding's state. For `check` it is also handed a change, and
 * adds the gate's answer (gate-answer.ts).
 */

import type { LedgerEntry, Lineage } from "../../ledger/lineage.js";
import { remember } from "../../util/groups.js";
import { Evaluation } from "./evaluation.js";
import type { GateAnswer } from "./gate-answer.js";
import { answerGate } from "./gate-answer.js";
import type { JudgeInput } from "./input.js";
import type { JudgedFinding } from "./judged-finding.js";
import type { FindingOccurrence, RecordGraph } from "./record-graph.js";
import type { Verdict } from "./record-verdict.js";

/** The goals that a goal has taken over, and those that have taken it over since its newest review. */
export interface Family {
  earlier: Lineage[];
  later: Lineage[];
}

export interface Judgement {
  /** Of the records that were asked about, those that the gate rests on, and those of the goals that were taken over. */
  verdicts: Map<LedgerEntry, Verdict>;
  /** Their findings and those that they inherit, each once. */
  findings: JudgedFinding[];
  /** The same by `findingKey`, for each report that has one. */
  byReport: Map<string, JudgedFinding>;
  gate: GateAnswer | null;
  familyOf(lineage: Lineage): Family;
  firstToRaise: RecordGraph["firstToRaise"];
}

export function findingKey(reportSha256: string, id: string): string {
  return `${reportSha256} ${id}`;
}

export function judge(input: JudgeInput): Judgement {
  const evaluation = new Evaluation(input);
  const { graph } = evaluation;
  const { change, gate, about } = input;
  const explained = change && gate ? answerGate(evaluation, change, gate) : null;

  const askedAbout = new Set(graph.withPredecessors(about));
  const goals = new Set([...askedAbout, ...(explained?.goals ?? [])]);
  const deciding = new Set<LedgerEntry>(explained?.answer.files.flatMap(({ decidedBy }) => decidedBy));
  const verdicts = new Map<LedgerEntry, Verdict>();
  for (const goal of goals) {
    const wantsAll = !input.findingsOnly && (askedAbout.has(goal) || graph.successorsOf(goal).length > 0);
    for (const entry of goal.entries)
      if (wantsAll || deciding.has(entry)) verdicts.set(entry, evaluation.verdictOf(entry, goal));
  }

  const reports = input.verdictsOnly ? [] : [...goals].flatMap((goal) => goal.reports);
  const raised = reports.flatMap((report) => [...graph.raisedBy(report).values()]);
  return {
    verdicts,
    ...describeFindings(evaluation, [...raised, ...(explained?.closedBlockers ?? [])]),
    gate: explained?.answer ?? null,
    familyOf: (goal) => familyOf(graph, goal),
    firstToRaise: (review, id) => graph.firstToRaise(review, id),
  };
}

/** A finding that several reviews raised is described once. */
function describeFindings(
  evaluation: Evaluation,
  occurrences: readonly FindingOccurrence[],
): Pick<Judgement, "findings" | "byReport"> {
  const described = new Map<FindingOccurrence, JudgedFinding>();
  const byReport = new Map<string, JudgedFinding>();
  for (const occurrence of occurrences) {
    const current = evaluation.currentOccurrence(occurrence);
    const finding = remember(described, current, () => evaluation.describe(current));
    byReport.set(findingKey(occurrence.review.sha256, finding.id), finding);
  }
  return { findings: [...described.values()], byReport };
}

function familyOf(graph: RecordGraph, goal: Lineage): Family {
  const newest = goal.reports.at(-1);
  const isLater = ({ records }: Lineage): boolean =>
    !newest || records.some((record) => graph.follows(record, newest));
  return { earlier: graph.predecessorsOf(goal), later: graph.successorsOf(goal).filter(isLater) };
}
