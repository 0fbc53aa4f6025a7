// What `run` keeps between attempts, so that a failure costs only the answers that are missing.

import type { Candidate, NotShown, ReviewEvidence, RoleAccount } from "../../records/evidence.js";
import type { Snapshot } from "../../records/snapshot.js";
import { AnswerCache } from "../agents/answer-cache.js";
import type { Raised } from "../candidates/candidates.js";
import type { TargetView } from "../target/view.js";

/** What the record says of one reviewer's answer. An answer that an earlier release kept has none. */
export interface RunMetadata {
  account: RoleAccount;
  notShown: NotShown[];
  /** The files that would have no room even in a request of their own. */
  tooLarge?: string[];
  remarks?: string[];
  warnings: string[];
}

/** An answer as it is kept. `minutes` is the stored key of its metadata. */
export type ReviewerAnswer<T> = T & { minutes?: RunMetadata };

/** What a report takes over from the run that led to it. */
export interface RunAccount
  extends Pick<ReviewEvidence, "answered_by" | "not_shown" | "run_with" | "remarks" | "unagreed_roles"> {
  tooLarge?: string[];
  warnings: string[];
}

interface RunAnswers {
  account: RunAccount;
  /** What `--candidates` gave, which a later attempt need not repeat. */
  given: Raised;
  /** Every candidate of the run, each of which needs a disposition. */
  candidates: Candidate[];
  /** A reviewer changed the shared checkout, so each gets its own from now on. */
  apart: true;
  [answer: `answer-${string}`]: ReviewerAnswer<Raised>;
}

export type RunAnswerCache = AnswerCache<RunAnswers>;

/** What `run` has finished for one snapshot. */
export function answersFor({ ledger, runKey }: TargetView, snapshot: Snapshot): RunAnswerCache {
  const version = [snapshot.snapshot_hash, snapshot.source_set_hash, snapshot.accepted_bounds_hash];
  return new AnswerCache(ledger.repo, runKey, version);
}
