// What `run` keeps under Git's folder, so that no answer is paid for twice, and no failure hides one.

import type { Candidate, ReviewEvidence } from "../../records/evidence.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import type { Snapshot } from "../../records/snapshot.js";
import { contentHash } from "../../records/snapshot.js";
import type { AgentAnswer } from "../agents/agent.js";
import { AnswerCache } from "../agents/answer-cache.js";
import type { Raised } from "../candidates/candidates.js";
import type { TargetView } from "../target/view.js";

/** What a report takes over from the run that led to it. */
export interface RunAccount
  extends Pick<
    ReviewEvidence,
    | "answered_by"
    | "not_shown"
    | "run_with"
    | "remarks"
    | "unagreed_roles"
    | "about"
    | "read_since"
    | "not_called"
  > {
  warnings: string[];
}

interface RunState {
  account: RunAccount;
  /** What `--candidates` gave, which a later attempt need not repeat. */
  given: Raised;
  /** Every candidate of the run, each of which needs a disposition. */
  candidates: Candidate[];
}

export type RunStateCache = AnswerCache<RunState>;

/** What a goal's open run has come to, which a `write` by hand must answer too. */
export function runStateOf({ ledger, runKey }: TargetView, snapshot: Snapshot): RunStateCache {
  const version = [snapshot.snapshot_hash, snapshot.source_set_hash, snapshot.accepted_bounds_hash];
  return new AnswerCache(ledger.repo, runKey, version);
}

interface Answers {
  /** What `--about` gave, which a later attempt need not repeat. */
  about: string;
  /** All that was raised. Asking in another way does not make it go away. */
  raised: Candidate[];
  /** A reviewer changed the shared checkout, so each gets its own from now on. */
  apart: true;
  [question: `answer-${string}`]: AgentAnswer<Raised | ReviewResult>;
}

export type KeptAnswers = AnswerCache<Answers>;

/** The answers about some content, whichever commit or goal it has. So those of a preview serve the review after it. */
export function answersAbout({ ledger, capture: { snapshot } }: TargetView): KeptAnswers {
  return new AnswerCache(ledger.repo, "by-content", [contentHash(snapshot), snapshot.source_set_hash]);
}
