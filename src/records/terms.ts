/**
 * A record's terms are all that it says, beyond its findings or its result, that can change a verdict.
 *
 * Records come in three forms: format 2, format 1, and the `$review-phase` workflow's own reports, which have no annex.
 * Each is converted here, once, so that no rule has to know which one it is looking at. For example, a closeout that
 * names no fix closes any blocker in format 1, and none in format 2. The rules see `"anywhere"`, or an empty list.
 */

import { isObjectId } from "../git/objects.js";
import { sortedJson } from "../util/text.js";
import type { DecidedState, HostUser } from "./decisions/schema.js";
import { DECIDED_STATES } from "./decisions/schema.js";
import type { LeftOut, NotShown } from "./evidence.js";
import type { Finding, Severity } from "./findings.js";
import { blockingAt, USUAL_BLOCKING_SEVERITY } from "./findings.js";
import type { Annex, Grant, ReviewLink } from "./schema.js";
import type { TargetRequest } from "./snapshot.js";
import { EMPTY_REQUEST } from "./snapshot.js";

export interface Terms {
  /** How the target was asked for. */
  request: TargetRequest;
  /** The goals that this one takes over. */
  supersedes: readonly string[];
  /** The reviews of other goals that it answers. With `"by_time"`, those of the goals taken over that are older than it. */
  follows: readonly ReviewLink[] | "by_time";
  /** The reviews of other goals whose blocked lines its change has brought along. */
  inherits: readonly ReviewLink[];
  resolved: NonNullable<Annex["resolved"]>;
  /** The earlier findings that it repeats, and whose cited lines are still as they were. */
  unchanged: NonNullable<Annex["unchanged"]>;
  /** The severity at which a finding blocks whatever its route. With null, the policy alone says. */
  blockingSeverity: Severity | null;
  /** The ids of further findings that block, by the rule for their own file. */
  blocking: readonly string[];
  /** Who wrote the change. Null when the record does not say. */
  authors: readonly string[] | null;
  /** The host's user whose decision it claims to be. */
  hostUser: HostUser | null;
  notShown: readonly NotShown[];
  leftOut: readonly LeftOut[];
  /** For a closeout: the files that hold the fixes of blockers in other files. */
  fixed: NonNullable<Annex["fixed"]> | "anywhere";
  /** For an acceptance: what it means for its findings, if it says. */
  decision: DecidedState | null;
  grant: Grant | null;
  /** The fingerprints of the change's commits. Null when the record does not list them. */
  commits: readonly string[] | null;
  /** For a stacked change: the marks by which its edits are known once their old texts are gone. */
  edits: NonNullable<Annex["edits"]>;
  /** The branch that it was written on. Null for a detached head or a named commit, and when it does not say. */
  branch: string | null;
  /** The newest commit of the change that the default base held already. */
  landed: string | null;
  /** It was asked for by its commits' ids, as only work that has landed needs to be. */
  isOfLandedCommits: boolean;
}

const NOT_SAID: Terms = {
  request: EMPTY_REQUEST,
  supersedes: [],
  follows: "by_time",
  inherits: [],
  resolved: [],
  unchanged: [],
  blockingSeverity: null,
  blocking: [],
  authors: null,
  hostUser: null,
  notShown: [],
  leftOut: [],
  fixed: "anywhere",
  decision: null,
  grant: null,
  commits: null,
  edits: [],
  branch: null,
  landed: null,
  isOfLandedCommits: false,
};

export function termsOf(annex: Annex | null): Terms {
  if (!annex) return NOT_SAID;
  const { request } = annex;
  // In format 1 a key may be missing because its writer did not know it yet.
  const isFirstFormat = annex.format === 1;
  const mayNameCommit = request.head !== undefined || (isFirstFormat && !annex.commits);
  return {
    request,
    supersedes: annex.supersedes ?? NOT_SAID.supersedes,
    follows: annex.follows ?? (isFirstFormat ? "by_time" : []),
    inherits: (!isFirstFormat && annex.inherits) || NOT_SAID.inherits,
    resolved: annex.resolved ?? NOT_SAID.resolved,
    unchanged: (!isFirstFormat && annex.unchanged) || NOT_SAID.unchanged,
    blockingSeverity: annex.blocking_severity ?? (isFirstFormat ? null : USUAL_BLOCKING_SEVERITY),
    blocking: (!isFirstFormat && annex.blocking) || NOT_SAID.blocking,
    authors: (!isFirstFormat && annex.authors) || null,
    hostUser: annex.host_user ?? null,
    notShown: annex.not_shown ?? NOT_SAID.notShown,
    leftOut: annex.left_out ?? NOT_SAID.leftOut,
    fixed: annex.fixed ?? (isFirstFormat ? "anywhere" : []),
    decision: annex.decision
      ? (DECIDED_STATES.find((known) => known === annex.decision) ?? "accepted")
      : null,
    grant: annex.grant ?? null,
    commits: annex.commits ?? null,
    edits: (!isFirstFormat && annex.edits) || NOT_SAID.edits,
    branch: annex.branch ?? null,
    landed: annex.landed ?? null,
    isOfLandedCommits: mayNameCommit && isObjectId(request.base),
  };
}

/** The test for a record's blockers, as they were when it was written. */
export function blockingIn({
  blockingSeverity,
  blocking,
}: Pick<Terms, "blockingSeverity" | "blocking"> = NOT_SAID): (
  finding: Pick<Finding, "id" | "severity" | "return_route">,
) => boolean {
  const blocks = blockingAt(blockingSeverity);
  return (finding) => blocks(finding) || blocking.includes(finding.id);
}

/** The reviews that a record names as those that it follows. */
export function followedReviews({ follows }: Terms): readonly ReviewLink[] {
  return follows === "by_time" ? [] : follows;
}

/** The goals whose blockers a record may close, and those whose debt it resolves. */
export function goalsNamedIn(terms: Terms): { answered: string[]; resolved: string[] } {
  const reviews = [...followedReviews(terms), ...terms.inherits];
  return {
    answered: [...terms.supersedes, ...reviews.map(({ goal }) => goal)],
    resolved: terms.resolved.map(({ goal }) => goal),
  };
}

const TERMS_OF_RUN = [
  "decision",
  "grant",
  "fixed",
  "left_out",
  "follows",
  "replaces",
  "host_user",
  "key",
] as const;

/** The terms that make one result another record, as sorted JSON. Empty when it has none. */
export function termsOfRun(annex: Partial<Annex>): string {
  const said = TERMS_OF_RUN.filter((key) => annex[key] !== undefined).map((key) => [key, annex[key]]);
  return said.length > 0 ? sortedJson(Object.fromEntries(said)) : "";
}
