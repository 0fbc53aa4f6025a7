import { approvalPage } from "../gates/decision-pages.js";
import type { DestinationOptions } from "../ledger/destination.js";
import { withLedger } from "../ledger/ledger.js";
import { ofKind } from "../ledger/lineage.js";
import { snapshotOf } from "../record/record.js";
import { requireContent } from "../snapshot/capture.js";
import { invalidInput } from "../support/errors.js";
import { sortedJson } from "../support/text.js";
import type { Envelope } from "./envelope.js";
import { retainOutcome } from "./outcome.js";
import { commandFor, requireSoundLineage } from "./refusals.js";
import { inspect, inspectAgain } from "./situation.js";
import { statusOf } from "./status.js";
import { askTarget, decisionProblems, type TargetOptions } from "./target.js";
import { targetWarnings } from "./warnings.js";

export interface ApproveOptions extends TargetOptions, DestinationOptions {
  /** The person who answers for this. */
  owner: string;
  rationale: string;
}

/** Retains a person's approval of a delivery's content as it is now. It uses no review. */
export function approveTarget(options: ApproveOptions): Promise<Envelope> {
  return withLedger(options, async (ledger) => {
    const problems = decisionProblems(options);
    if (options.files?.length)
      problems.push({
        path: "--file",
        message: "is for standalone reviews; an approval is of a delivery, named by --goal",
      });
    if (problems.length > 0) throw invalidInput(problems, "See `review-report approve --help`.");
    const situation = await inspect(ledger, askTarget(ledger.repo, options));
    const { lineage, capture, subject } = situation;
    requireContent(capture);
    requireSoundLineage(lineage);

    const result = { owner: options.owner.trim(), rationale: options.rationale.trim() };
    // Its own commit has moved HEAD, so a repeat is known by content, not by the snapshot's hash.
    const last = ofKind(lineage.records, "approval").findLast(
      ({ record }) => sortedJson(record.result) === sortedJson(result),
    );
    const snapshot =
      last && (await situation.isFresh(snapshotOf(last.record))) ? snapshotOf(last.record) : capture.snapshot;
    const warnings = await targetWarnings(situation);
    const approval = {
      kind: "approval",
      subject,
      snapshot,
      request: capture.request,
      result,
      reviewer: result.owner,
      headline: `approved by ${result.owner}`,
      page: approvalPage(subject, result),
    } as const;
    const envelope = await retainOutcome(ledger, lineage, approval, {
      ...options,
      retry: commandFor(situation, "resume"),
    });
    const { state } = await statusOf(await inspectAgain(situation, envelope.verified_ref));
    return { ...envelope, state, warnings: [...warnings, ...envelope.warnings], next: situation.gate };
  });
}
