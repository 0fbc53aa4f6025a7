// Makes a review's calls: first the reviewers', and then the verifier's, if there is anything to verify.

import type { Candidate } from "../../records/evidence.js";
import type { Lens } from "../../records/findings.js";
import { LENSES, outcomesOf } from "../../records/findings.js";
import { WHY_NOT_CALLED } from "../../records/five-lens/evidence-page.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import type { ReviewerCommand } from "../../settings/reviewers.js";
import { presetIn } from "../../settings/reviewers.js";
import type { AgentAnswer, Meter } from "../agents/agent.js";
import { jobsFor } from "../agents/throttle.js";
import type { Raised } from "../candidates/candidates.js";
import { uniqueCandidates } from "../candidates/candidates.js";
import { checkPlaces } from "../candidates/places.js";
import { isInView } from "../target/unanswered.js";
import { gatherCandidates } from "./answers.js";
import type { Call } from "./compose.js";
import type { RunAccount, RunStateCache } from "./kept-answers.js";
import { migrateAnswers } from "./kept-answers.js";
import { patchesIn } from "./material.js";
import type { CallPlan } from "./plan.js";
import { ReviewerPool, whoIs } from "./pool.js";
import type { Prepared } from "./prepare.js";
import type { Briefing } from "./request.js";

export interface Executed {
  candidates: Candidate[];
  lensNotes: Partial<Record<Lens, string>>;
  account: RunAccount;
  /** Null when no verifier is configured. */
  result: ReviewResult | null;
  /** How many of the answers were paid for now. */
  paid: number;
}

/** The newest contents whose answers are kept, besides this one. */
const MOST_KEPT = 20;

function withAnswers(
  start: RunAccount,
  calls: readonly Call[],
  answers: readonly AgentAnswer<object>[],
): RunAccount {
  const accounts = answers.map(({ account }, at) => ({
    role: calls[at]?.role ?? "",
    part: calls[at]?.part?.number,
    ...account,
  }));
  return {
    ...start,
    answered_by: [...(start.answered_by ?? []), ...accounts],
    remarks: [...(start.remarks ?? []), ...answers.flatMap(({ remarks }) => remarks)],
    warnings: [...new Set([...start.warnings, ...answers.flatMap(({ warnings }) => warnings)])],
  };
}

/** The blockers that the verifier must raise again or call mended. A model that says nothing of one may only have forgotten it. */
function blockersToAnswer({ frozen, view }: Briefing, verifier: ReviewerCommand): string[] {
  const computed = new Set(frozen.computed_findings.map(({ id }) => id));
  return frozen.open_findings
    .filter((one) => one.blocking && isInView(view, one) && !computed.has(one.id))
    .map(({ id }) => id)
    .filter((id) => presetIn(verifier) || frozen.must_answer.includes(id));
}

async function withPlaces(
  { view, material }: Briefing,
  candidates: readonly Candidate[],
): Promise<Candidate[]> {
  const locations = candidates.map(({ location }) => location);
  const places = await checkPlaces(view, locations, patchesIn(material.whole));
  return candidates.map((candidate, at) => ({ ...candidate, place: places[at]?.fault }));
}

/** The reviewers' notes. The report has a place for each lens's, and keeps those of other roles among its remarks. */
function notesOf(
  { calls, notCalled }: CallPlan,
  answers: readonly AgentAnswer<Raised>[],
): { byLens: Executed["lensNotes"]; ofOthers: string[]; all: string[] } {
  const notes: ReturnType<typeof notesOf> = { byLens: {}, ofOthers: [], all: [] };
  if (notCalled.includes("skill_adherence")) notes.byLens.skill_adherence = WHY_NOT_CALLED.skill_adherence;
  for (const [at, call] of calls.entries()) {
    const text = answers[at]?.answer.notes;
    if (!text) continue;
    const remark = `${whoIs(call)} notes: ${text}`;
    const lens = LENSES.find((one) => one === call.role);
    if (lens) notes.byLens[lens] = [notes.byLens[lens] ?? [], text].flat().join("\n");
    else notes.ofOthers.push(remark);
    notes.all.push(remark);
  }
  return notes;
}

/** `state` is the open run's. A preview has none. */
export async function executeRun(
  prepared: Prepared,
  again: string,
  state: RunStateCache | null,
  meter?: Meter,
): Promise<Executed> {
  const { options, briefing, plan, verifier, kept } = prepared;
  const { frozen, ledger, about } = briefing;
  if (options.fresh) kept.drop();
  kept.dropEarlier(MOST_KEPT);
  if (state) migrateAnswers(state, kept, plan.calls);
  kept.save("about", { text: about ?? "", isOfPreview: !state || !prepared.account.about });
  if (options.candidates?.length) state?.save("given", prepared.given);
  const given = state?.read("given") ?? prepared.given;

  // What was raised needs a disposition, even if another reviewer never answers, or its own is not asked again.
  const givenIds = new Set(given.candidates.map(({ id }) => id));
  const earlier = [...(kept.read("raised") ?? []), ...(state?.read("candidates") ?? [])].filter(
    ({ id }) => !givenIds.has(id),
  );
  const gather = (answers: readonly AgentAnswer<Raised>[]): Candidate[] =>
    gatherCandidates(
      answers.flatMap(({ answer }) => answer.candidates),
      earlier,
    );
  const jobs = options.jobs ?? jobsFor(ledger);
  const pool = new ReviewerPool(briefing, kept, {
    jobs,
    again,
    report: options.onProgress ?? (() => {}),
    meter,
  });
  const answers = await pool.askReviewers(plan.calls, verifier !== undefined, (soFar) => {
    const raised = gather(soFar);
    kept.save("raised", raised);
    state?.save("candidates", raised);
  });
  const candidates = await withPlaces(
    briefing,
    uniqueCandidates([...gather(answers), ...given.candidates, ...(frozen.advice_candidates ?? [])]),
  );

  const notes = notesOf(plan, answers);
  const { byLens: lensNotes } = notes;
  const said = withAnswers(
    { ...prepared.account, warnings: [...prepared.account.warnings, ...given.warnings] },
    plan.calls,
    answers,
  );
  const account = { ...said, remarks: [...(said.remarks ?? []), ...notes.ofOthers] };
  // If the verifier fails, a `write` by hand still records what the lenses said.
  state?.save("candidates", candidates);
  state?.save("account", account);
  if (!verifier) return { candidates, lensNotes, account, result: null, paid: pool.paid };

  // A warning is of words beside an answer, or of something unread. That may take the answer back, so it must be weighed.
  const toJudge = [
    candidates,
    frozen.open_findings,
    frozen.other_findings,
    answers.flatMap(({ warnings }) => warnings),
  ];
  if (toJudge.every((list) => list.length === 0)) {
    const result = { lens_outcomes: outcomesOf([]), findings: [], lens_notes: lensNotes };
    const idle: RunAccount = { ...account, not_called: [...plan.notCalled, "verifier"] };
    return { candidates, lensNotes, account: idle, result, paid: pool.paid };
  }
  const remarks = [...(said.remarks ?? []), ...notes.all];
  const work = { candidates, remarks, must_answer: blockersToAnswer(briefing, verifier) };
  const call = plan.verifierCall(verifier, work);
  const verified = await pool.verify(call, work);
  const { snapshot_hash: _ofWhenAsked, ...result } = verified.answer;
  // This account is never saved, or a result that is handed in later could pass for the verifier's.
  const whole = withAnswers(account, [call], [verified]);
  return {
    candidates,
    lensNotes,
    account: whole,
    result: { ...result, lens_notes: lensNotes },
    paid: pool.paid,
  };
}
