import type { Capture } from "../../ledger/snapshot/capture.js";
import { isNotesFile } from "../../ledger/snapshot/sources.js";
import type { SettledCandidate } from "../../records/evidence.js";
import {
  type Candidate,
  computedFindingIds,
  evidenceOf,
  type ReviewEvidence,
} from "../../records/evidence.js";
import type { Finding } from "../../records/findings.js";
import { identifyFindings, type ReviewResult, sameFindings } from "../../records/five-lens/result.js";
import { mergeSameFaults, raisedAlsoIn } from "../../records/five-lens/same-fault.js";
import type { LedgerRecord } from "../../records/record.js";
import { reportFindings } from "../../records/record.js";
import { mention } from "../../util/commands/spell.js";
import { requireNoProblems } from "../../util/errors.js";
import { groupBy } from "../../util/groups.js";
import { count, someOf } from "../../util/text.js";
import { describeCandidate, disposeOfCandidates, withOldFaultsAsDebt } from "../candidates/candidates.js";
import type { RunAccount } from "../run/kept-answers.js";
import type { SkillCheck } from "../skills/check.js";
import { changedSourceWarnings, notShownWarnings } from "../target/changes.js";
import type { TargetView } from "../target/view.js";
import { findingWarnings } from "./finding-warnings.js";
import { leftOutOf } from "./left-out.js";

/** A reviewer's result, with everything that code adds to it. */
export interface CompletedResult {
  findings: Finding[];
  /** The reviewer's findings alone, with their ids. */
  own: Finding[];
  /** The ids that the result raises, with those that were merged into another finding. */
  raised: { id: string }[];
  annex: ReviewEvidence;
  /** These are kept in the report, and repeated in its envelope. */
  warnings: string[];
}

const DISPOSITION_HINT = `Give each possible finding an entry in \`dispositions\`: {"candidate": ID, "outcome": "accepted", "finding": ID}, or "rejected" with a "reason". They come from \`run\`, and from each --candidates FILE. See ${mention("schema", "result")}.`;

export async function checkSkills(capture: Capture): Promise<SkillCheck> {
  const sources = capture.snapshot.source_paths_and_hashes.map(({ path }) => path);
  const notes = sources.filter(isNotesFile);
  if (notes.length === 0) return { claims: [], findings: [], warnings: [] };
  return (await import("../skills/check.js")).checkNotes(capture, notes);
}

/** Whether a record is the report of these findings of a reviewer. What code added to it does not count. */
export function isReportOf(record: LedgerRecord | undefined, own: readonly Finding[]): boolean {
  if (record?.kind !== "review-report") return false;
  const computed = computedFindingIds(record);
  const isOwn = ({ id }: Finding): boolean => !computed.has(id);
  return sameFindings(reportFindings(record).filter(isOwn), own.filter(isOwn));
}

function candidateIds(written: LedgerRecord | undefined): Set<string> {
  return new Set(written && evidenceOf(written).candidates?.map(({ id }) => id));
}

/** A warning of candidates that came after this content's report was written. */
export function lateCandidates(written: LedgerRecord | undefined, given: readonly Candidate[]): string[] {
  const known = candidateIds(written);
  const late = written ? given.filter(({ id }) => !known.has(id)) : [];
  const warning = `This content has its report already, which does not hold ${count(late.length, "possible finding")} given now: ${someOf(late.map(describeCandidate), 3)}. Give them again at the next review.`;
  return late.length > 0 ? [warning] : [];
}

/** Merges the findings that are the same fault, and credits each to every lens that raised it. */
function oneForEachFault(
  given: readonly Finding[],
  candidates: readonly SettledCandidate[],
  fixedIds: ReadonlySet<string>,
  ofCandidates: ReadonlySet<string>,
): { own: Finding[]; settled: SettledCandidate[] } {
  const { merged, into } = mergeSameFaults(given, fixedIds, (id) => ofCandidates.has(id));
  const settled = candidates.map((candidate) => {
    const finding = into.get(candidate.disposition.finding ?? "");
    return finding ? { ...candidate, disposition: { ...candidate.disposition, finding } } : candidate;
  });
  const accepted = groupBy(settled, ({ disposition }) => disposition.finding);
  const own = merged.map((one) => raisedAlsoIn(one, accepted.get(one.id)?.map(({ lens }) => lens) ?? []));
  return { own, settled };
}

/** `written` is a report of this same content, whose candidates need no second disposition. */
export async function completeResult(
  view: TargetView,
  result: ReviewResult,
  {
    candidates,
    warnings: ofReviewers,
    not_shown: notShown = [],
    ...account
  }: RunAccount & { candidates: readonly Candidate[] },
  written: LedgerRecord | undefined,
): Promise<CompletedResult> {
  const skills = await checkSkills(view.capture);
  // A reviewer may repeat a computed finding, but cannot soften it.
  const computed = new Set(skills.findings.map(({ id }) => id));
  const dispositions = result.dispositions ?? [];
  const given = withOldFaultsAsDebt(identifyFindings(result.findings), dispositions).filter(
    ({ id }) => !computed.has(id),
  );
  const raised = [...given, ...skills.findings];
  const disposed = disposeOfCandidates(candidates, dispositions, raised, candidateIds(written));
  requireNoProblems(disposed.problems, DISPOSITION_HINT);
  // An id stays if an earlier review has used it, or if the result's writer chose it and may rely on it.
  const ofCandidates = new Set([...candidateIds(written), ...candidates.map(({ id }) => id)]);
  const chosen = result.findings.flatMap(({ id }) => (id && !ofCandidates.has(id) ? id : []));
  const earlier = view.lineage.reports.flatMap(({ record }) => reportFindings(record).map(({ id }) => id));
  const { own, settled } = oneForEachFault(
    given,
    disposed.settled,
    new Set([...chosen, ...earlier]),
    ofCandidates,
  );
  const findings = [...own, ...skills.findings];

  const leftOut = await leftOutOf(view, notShown);
  const unlessEmpty = <T>(list: T[] | undefined): T[] | undefined => (list?.length ? list : undefined);
  const annex: ReviewEvidence = {
    candidates: unlessEmpty(settled),
    skill_claims: unlessEmpty(skills.claims),
    ...account,
    not_shown: unlessEmpty(notShown),
    left_out: unlessEmpty(leftOut),
    remarks: unlessEmpty(account.remarks),
    not_called: unlessEmpty(account.not_called),
    unagreed_roles: unlessEmpty(account.unagreed_roles),
  };
  const uncovered = `This review does not cover ${someOf(leftOut.map(({ path }) => path))}, which no reviewer was shown.`;
  const found = written
    ? []
    : [
        ofReviewers,
        notShownWarnings(notShown, "The reviewers'", ""),
        leftOut.length > 0 ? [uncovered] : [],
        changedSourceWarnings(view),
        await findingWarnings(view, findings),
        skills.warnings,
      ];
  const warnings = [...new Set(found.flat())];
  return { findings, own, raised, annex, warnings };
}
