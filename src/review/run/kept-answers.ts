// What `run` keeps under Git's folder, so that no answer is paid for twice, and no failure hides one.

import { basename } from "node:path";
import type { Candidate, NotShown, ReviewEvidence, RoleAccount } from "../../records/evidence.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import { identityHash } from "../../records/identity.js";
import type { Snapshot } from "../../records/snapshot.js";
import { contentHash } from "../../records/snapshot.js";
import { presetIn } from "../../settings/reviewers.js";
import { shortHash } from "../../util/text.js";
import type { AgentAnswer } from "../agents/agent.js";
import type { Remarked } from "../agents/answer.js";
import { AnswerCache } from "../agents/answer-cache.js";
import type { Raised } from "../candidates/candidates.js";
import type { TargetView } from "../target/view.js";
import type { Call } from "./compose.js";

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
  /** Where format 1's releases kept a reviewer's answer. */
  [reviewer: `answer-${string}`]: Raised & {
    minutes?: Remarked & { account: RoleAccount; notShown: NotShown[] };
  };
}

export type RunStateCache = AnswerCache<RunState>;

/** What a goal's open run has come to, which a `write` by hand must answer too. */
export function runStateOf({ ledger, runKey }: TargetView, snapshot: Snapshot): RunStateCache {
  const version = [snapshot.snapshot_hash, snapshot.source_set_hash, snapshot.accepted_bounds_hash];
  return new AnswerCache(ledger.repo, runKey, version);
}

interface Answers {
  /** What `--about` gave, which a later attempt need not repeat. */
  about: { text: string; isOfPreview: boolean };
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

export function keyOf({ question }: Call): `answer-${string}` {
  return `answer-${question}`;
}

/** Moves over the answers that an earlier release has kept for this run, where they are of the whole change. */
export function migrateAnswers(state: RunStateCache, kept: KeptAnswers, calls: readonly Call[]): void {
  for (const call of calls.filter(({ part }) => !part)) {
    const { role, command } = call;
    const hash = shortHash(identityHash("reviewer", [command].flat()));
    const stored = state.read(`answer-${role}-${hash}${presetIn(command) ? "-preset" : ""}`);
    if (!stored || stored.minutes?.notShown.some(({ reason }) => reason === "size")) continue;
    const { minutes, ...answer } = stored;
    const unknown = { agent: basename([command].flat()[0] ?? ""), model: null, seconds: 0, attempts: 1 };
    const { account = unknown, remarks = [], warnings = [] } = minutes ?? {};
    kept.save(keyOf(call), { answer, account, remarks, warnings });
  }
}
