/**
 * A record's verdict never changes, but whether it passes can: a person may accept it, withdraw it or set it aside. A
 * damaged record never passes.
 *
 * Say a review raises two blockers. Its verdict is `blocked` for good. Once a person has decided both, it passes, and
 * is shown as overridden.
 */

import type { LedgerEntry, Lineage, Standing, ValidEntry } from "../../ledger/lineage.js";
import { verifiedName } from "../../ledger/trust.js";
import type { DecidedState, Override } from "../../records/decisions/schema.js";
import type { Finding } from "../../records/findings.js";
import type { Conclusion } from "../../records/kind.js";
import type { Fault, LedgerRecord, OverrideRecord } from "../../records/record.js";
import { kindOf } from "../../records/registry.js";
import type { Grant } from "../../records/schema.js";
import { stampToIso } from "../../records/time.js";
import { describeProblems } from "../../util/errors.js";
import type { JudgedFinding } from "./judged-finding.js";

export interface OverrideSummary
  extends Pick<Override, "form" | "owner" | "rationale" | "reverse_if" | "evidence" | "findings"> {
  path: string;
  sha256: string;
  decided_at: string;
  /** Whom its signature stands for. Without it, `owner` is self-reported. */
  verified_owner?: string;
  /** For a decision that `findings` recorded: the state that it gave the finding. */
  decision?: DecidedState;
  /** Its terms, if it has any. Once it has expired, it overrides nothing. */
  grant?: Grant & { expired: boolean };
}

/** What a record concluded, and what people decided about that. Both are always shown. */
export interface Verdict {
  /** As recorded: `clean`, `findings` or `blocked` for a five-lens report, another kind's own word, or `damaged`. */
  verdict: string;
  /** Whether the work may go on, overrides included. */
  passes: boolean;
  /** Whether it passes only because of an override, or its own file carries one. */
  overridden: boolean;
  standing: Standing;
  /** The blockers that stand against its content: its own that nobody has decided, and earlier ones that it did not close. */
  open_findings: Finding[];
  /** The blockers that are closed for it with no reviewed change to their own file. */
  closed_findings: JudgedFinding[];
  overrides: OverrideSummary[];
  /** Why the record is damaged. */
  damage: string | null;
}

/** What the life of findings adds to the verdict of a five-lens report, a closeout or an approval. */
export interface Blockers {
  /** How many it raised itself. */
  raised: number;
  open: Finding[];
  closed: JudgedFinding[];
  /** It is an approval over an open blocker. */
  isLifted: boolean;
}

/** As much of a record as its verdict rests on. */
export type JudgedRecord = Pick<LedgerEntry, "path" | "sha256" | "record" | "standing"> & {
  fault?: Fault | null;
};

function recordedVerdict(record: LedgerRecord): Conclusion | { damage: string } {
  const judged = kindOf(record).conclude(record);
  if ("problems" in judged)
    return { damage: `its result is not valid: ${describeProblems(judged.problems, 3)}` };
  const isOwn = (judged.subject ?? record.subject) === record.subject;
  return isOwn ? judged : { damage: "it is filed under another id than its result has" };
}

export function hasExpired({ expires_at }: { expires_at: string }): boolean {
  return new Date(expires_at) <= new Date();
}

export function verifiedOwner(decision: ValidEntry): Pick<OverrideSummary, "verified_owner"> {
  const name = verifiedName(decision);
  return name ? { verified_owner: name } : {};
}

function summarize(override: ValidEntry<OverrideRecord>): OverrideSummary {
  const { path, sha256, record } = override;
  const { form, owner, rationale, reverse_if, evidence, findings } = record.result;
  const decided_at = stampToIso(record.reviewedAt);
  const { decision, grant } = record.terms;
  return {
    path,
    sha256,
    decided_at,
    form,
    owner,
    rationale,
    reverse_if,
    evidence,
    findings,
    ...verifiedOwner(override),
    ...(decision && { decision }),
    ...(grant && { grant: { ...grant, expired: hasExpired(grant) } }),
  };
}

/** The newest acceptance takes the place of all before it, so none of those comes back when it expires. */
export function acceptanceNow(overrides: readonly OverrideSummary[]): OverrideSummary | undefined {
  const newest = overrides.findLast(({ form }) => form === "accept");
  return newest?.grant?.expired ? undefined : newest;
}

/** The override that another tool wrote into a record's own file. */
function ownOverride({ path, sha256, record }: JudgedRecord): OverrideSummary[] {
  const within = record && kindOf(record).overrideWithin?.(record);
  if (!within) return [];
  const { decided_at, owner, rationale } = within;
  return [
    {
      path,
      sha256,
      decided_at,
      form: "accept",
      owner,
      rationale,
      reverse_if: [],
      evidence: [],
      findings: [],
    },
  ];
}

/** A record's verdict under its overrides. Only `judge` knows the blockers, and without them a blocked report never passes. */
export function resolveVerdict(
  entry: JudgedRecord,
  lineage: Pick<Lineage, "overrides">,
  blockers?: Blockers,
): Verdict {
  const { record, standing } = entry;
  // An edit must not be able to add an override to a file that is anchored without one.
  const own = standing === "outranked" ? [] : ownOverride(entry);
  const decided = lineage.overrides.filter(
    (override) => override.record.result.record_sha256 === entry.sha256,
  );
  const overrides = own.concat(decided.map(summarize));
  const recorded = record ? recordedVerdict(record) : { damage: entry.fault?.message ?? "it cannot be read" };
  if ("damage" in recorded || standing === "outranked") {
    const damage = "damage" in recorded ? recorded.damage : "it was edited after it was written";
    const failed = {
      verdict: "damaged",
      passes: false,
      overridden: false,
      open_findings: [],
      closed_findings: [],
    };
    return { ...failed, standing: standing === "stands" ? "damaged" : standing, overrides, damage };
  }

  const { raised = 0, open = [], closed = [], isLifted = false } = blockers ?? {};
  // A blocked report passes once each of its blockers is decided. Any other record must be accepted as a whole.
  const passesIfNoneOpen =
    record?.kind === "review-report"
      ? raised > 0
      : !recorded.passes && acceptanceNow(overrides) !== undefined;
  const hasNoneOpen = open.length === 0;
  const overridden = own.length > 0 || ((passesIfNoneOpen || isLifted) && hasNoneOpen);
  return {
    verdict: raised > 0 ? "blocked" : recorded.verdict,
    passes: (recorded.passes || overridden) && hasNoneOpen && standing === "stands",
    overridden,
    standing,
    open_findings: open,
    closed_findings: closed,
    overrides,
    damage: null,
  };
}
