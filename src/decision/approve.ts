import { approvalPage } from "../kinds/decisions/pages.js";
import type { DestinationOptions } from "../ledger/write/destination.js";
import { statusOf } from "../lifecycle/status.js";
import { snapshotOf } from "../record/record.js";
import { requireContent } from "../snapshot/capture.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import { isResultOf, resultDraft } from "../submit/result-draft.js";
import { withSubmission } from "../submit/submission.js";
import { submit } from "../submit/submit.js";
import { followingTarget } from "../submit/target-draft.js";
import { requireNoProblems, seeHelp } from "../support/errors.js";
import { askTarget, type TargetOptions } from "../target/asked.js";
import { requireSoundLineage } from "../target/refusals.js";
import { loadTarget, reloadTarget } from "../target/view.js";
import { targetWarnings } from "../target/warnings.js";
import { decisionProblems } from "./human-decision.js";

export interface ApproveOptions extends TargetOptions, DestinationOptions {
  /** The person who answers for this. */
  owner: string;
  rationale: string;
}

/** Retains a person's approval of a delivery's content as it is now. It uses no review. */
export function approveTarget(options: ApproveOptions): Promise<Envelope> {
  return withSubmission(options, async (submission) => {
    const { ledger, find } = submission;
    const problems = decisionProblems(options);
    if (options.files?.length) {
      const message = "is for standalone reviews; an approval is of a delivery, named by --goal";
      problems.push({ path: "--file", message });
    }
    requireNoProblems(problems, seeHelp("approve"));
    const view = await loadTarget(ledger, askTarget(ledger.repo, options), { find });
    const { lineage, capture, subject } = view;
    requireContent(capture);
    requireSoundLineage(lineage);

    const result = { owner: options.owner.trim(), rationale: options.rationale.trim() };
    const content = { kind: "approval", subject, ...capture, result, reviewer: result.owner } as const;
    const words = { headline: `approved by ${result.owner}`, page: approvalPage(subject, result) };
    const warnings = await targetWarnings(view);
    const submitted = await submit(submission, {
      ...resultDraft(ledger, lineage, { ...content, ...words }),
      ...followingTarget(view),
      // Its own commit has moved HEAD, so a repeat is known by content, not by the snapshot's hash.
      isRepeat: (record) => isResultOf(record, content) && view.isFresh(snapshotOf(record)),
    });
    const { state } = await statusOf(await reloadTarget(view, submitted.retention.ref));
    return envelopeOf(submitted, { state, warnings, next: view.mergeGateCommand });
  });
}
