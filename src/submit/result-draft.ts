import type { State } from "../judge/state.js";
import { reviewedSection } from "../kinds/reviewed-section.js";
import type { Ledger } from "../ledger/ledger.js";
import { type DecodedMember, isDecoded } from "../ledger/lineage.js";
import { type FoundLineage, findLineage } from "../ledger/read/find.js";
import { type DestinationOptions, resolveDestination } from "../ledger/write/destination.js";
import { requireRoom } from "../ledger/write/editable.js";
import { type EncodedRecord, listPending, savePending, validateEncoded } from "../ledger/write/pending.js";
import { recover } from "../ledger/write/recovery.js";
import { encodeRecord, type OutcomeContent, outcomeAuthority, outcomeRunId } from "../record/encode.js";
import { FORMAT } from "../record/schema.js";
import type { TargetRequest } from "../record/snapshot.js";
import { stampToText } from "../record/time.js";
import { placeRecord } from "../settings/layout.js";
import { invalidInput, ReviewReportError } from "../support/errors.js";
import { inline } from "../support/markdown.js";
import { credentialProblems } from "../support/schema-check.js";
import { type Envelope, envelopeOf } from "./envelope.js";
import { asMember, deliverPending, ensureRetained, stillPending } from "./retention.js";

/** A record of any kind but a five-lens report. */
export interface Outcome extends Omit<OutcomeContent, "lineage"> {
  /** The goal, or the id of the reviewed document. */
  subject: string;
  request: TargetRequest;
  reviewer: string | null;
  /** Who asked for the review, where a gate needs them to be someone else. */
  requester?: string;
  /** The outcome in a few words, for navigation and the commit message. */
  headline: string;
  /** The top of the page, from its title on. The files and hashes are added below it. */
  page: string;
  warnings?: string[];
}

export interface OutcomeRetention extends DestinationOptions {
  /** What the envelope says afterwards. Defaults: `review_complete`, and a `show` of the record. */
  state?: State;
  next?: string;
  /** The command that finishes a pending retention, for hints. */
  retry: string;
  /** False saves the record as pending and stops. */
  retain?: boolean;
  now?: Date;
}

function draft({ settings }: Ledger, lineage: FoundLineage, outcome: Outcome, now: Date): EncodedRecord {
  const { kind, subject, snapshot, reviewer } = outcome;
  const taken = lineage.members.map(({ path }) => path);
  const placement = placeRecord(settings, {
    kind,
    subject,
    lineage: lineage.id,
    snapshotHash: snapshot.snapshot_hash,
    now,
    taken,
  });
  const authority = outcomeAuthority({ ...outcome, lineage: lineage.id }, placement);
  const page = [
    outcome.page.trim(),
    "## What was reviewed",
    `${reviewer === null ? "" : `- Reviewer: ${inline(reviewer)}\n`}- Time: ${stampToText(placement.reviewedAt)}`,
    reviewedSection(authority, snapshot),
  ].join("\n\n");
  const annex = {
    format: FORMAT,
    subject,
    manifest: snapshot.manifest,
    // Another tool may edit its own cycle, which must not break the chain.
    previous_report_sha256:
      lineage.records.findLast(({ record }) => record.kind !== "review-cycle")?.sha256 ?? null,
    request: outcome.request,
    reviewer,
    ...(outcome.requester ? { requester: outcome.requester } : {}),
    headline: outcome.headline,
    ...(outcome.warnings?.length ? { warnings: outcome.warnings } : {}),
  } as const;
  return validateEncoded(placement.envelope[0] ?? "", encodeRecord(kind, placement, authority, page, annex));
}

/** Retains an outcome through the one writer. The same result on the same snapshot is the same record. */
export async function retainOutcome(
  ledger: Ledger,
  lineage: FoundLineage,
  outcome: Outcome,
  options: OutcomeRetention,
): Promise<Envelope> {
  const { repo } = ledger;
  const secrets = credentialProblems(outcome.result);
  if (secrets.length > 0)
    throw invalidInput(secrets, `Take the credential out, then run \`${options.retry}\`.`);
  const delivery = { ...(await resolveDestination(ledger, options)), retry: options.retry };
  const runId = outcomeRunId({ ...outcome, lineage: lineage.id });
  const summary = (
    member: DecodedMember,
    reused: boolean,
  ): Pick<Envelope, "state" | "reused" | "warnings" | "next"> => ({
    state: options.state ?? "review_complete",
    reused,
    warnings: [],
    next: options.next ?? `review-report show ${member.sha256.slice(0, 12)}`,
  });
  await recover(repo);

  const known = lineage.members.filter(isDecoded).filter(({ record }) => record.runId === runId);
  const standing = known.find((member) => member.standing === "stands");
  if (standing)
    return envelopeOf(
      standing,
      lineage,
      await ensureRetained(ledger, lineage, standing, delivery),
      summary(standing, true),
    );
  if (known[0]) {
    throw new ReviewReportError(
      "same_run_conflict",
      `This very record was retained before, and is ${known[0].standing}.`,
      {
        hint: `See why with \`review-report show ${known[0].sha256.slice(0, 12)}\`.`,
      },
    );
  }

  const saved = listPending(repo, lineage.id).find(({ encoded }) => encoded?.record.runId === runId);
  const encoded = saved?.encoded ?? draft(ledger, lineage, outcome, options.now ?? new Date());
  await requireRoom(ledger, encoded, delivery);
  const pending = saved ?? (await savePending(repo, encoded, delivery));
  if (options.retain === false)
    throw stillPending(`The record is saved at ${pending.file}.`, `Retain it with \`${options.retry}\`.`);
  const delivered = await deliverPending(ledger, pending, encoded, delivery);
  if (!("rival" in delivered))
    return envelopeOf(asMember(encoded), lineage, delivered, summary(asMember(encoded), false));
  if (!delivered.rival) {
    throw new ReviewReportError(
      "damaged_record",
      `This record's anchor exists, and cannot be read. The record is kept at ${delivered.keptAt}.`,
      {
        hint: "Find the cause with `review-report audit`.",
      },
    );
  }
  // Another process has just retained the same result.
  return retainOutcome(
    ledger,
    await findLineage(ledger, lineage.id, { isDelivery: outcome.snapshot.mode === "delivery" }),
    outcome,
    options,
  );
}
