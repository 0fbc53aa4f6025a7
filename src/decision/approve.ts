import { approvalPage } from "../kinds/decisions/pages.js";
import { withLedger } from "../ledger/ledger.js";
import { ofKind } from "../ledger/lineage.js";
import type { DestinationOptions } from "../ledger/write/destination.js";
import { statusOf } from "../lifecycle/status.js";
import { snapshotOf } from "../record/record.js";
import { requireContent } from "../snapshot/capture.js";
import type { Envelope } from "../submit/envelope.js";
import { retainOutcome } from "../submit/result-draft.js";
import { invalidInput } from "../support/errors.js";
import { sortedJson } from "../support/text.js";
import { askTarget, decisionProblems, type TargetOptions } from "../target/asked.js";
import { commandFor, requireSoundLineage } from "../target/refusals.js";
import { loadTarget, reloadTarget } from "../target/view.js";
import { targetWarnings } from "../target/warnings.js";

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
    const view = await loadTarget(ledger, askTarget(ledger.repo, options));
    const { lineage, capture, subject } = view;
    requireContent(capture);
    requireSoundLineage(lineage);

    const result = { owner: options.owner.trim(), rationale: options.rationale.trim() };
    // Its own commit has moved HEAD, so a repeat is known by content, not by the snapshot's hash.
    const last = ofKind(lineage.records, "approval").findLast(
      ({ record }) => sortedJson(record.result) === sortedJson(result),
    );
    const snapshot =
      last && (await view.isFresh(snapshotOf(last.record))) ? snapshotOf(last.record) : capture.snapshot;
    const warnings = await targetWarnings(view);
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
      retry: commandFor(view, "resume"),
    });
    const { state } = await statusOf(await reloadTarget(view, envelope.verified_ref));
    return { ...envelope, state, warnings: [...warnings, ...envelope.warnings], next: view.mergeGateCommand };
  });
}
