import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import { ofKind, runHolder } from "../../ledger/lineage.js";
import { requireContent } from "../../ledger/snapshot/capture.js";
import type { DeliveryCapture } from "../../ledger/snapshot/delivery.js";
import type { DestinationOptions } from "../../ledger/write/destination.js";
import { approvalPage } from "../../records/decisions/pages.js";
import { snapshotOf } from "../../records/record.js";
import { seeHelp } from "../../util/commands/hints.js";
import { requireNoProblems } from "../../util/errors.js";
import { shorten, sortedJson } from "../../util/text.js";
import { statusOf } from "../status/status.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import { isResultOf, resultDraft } from "../submit/result-draft.js";
import { withSubmission } from "../submit/submission.js";
import { submit } from "../submit/submit.js";
import { followingTarget } from "../submit/target-draft.js";
import { annexNotes } from "../target/annex-notes.js";
import type { TargetOptions } from "../target/asked.js";
import { askOrFind } from "../target/in-progress.js";
import { gateOn, judgeGoal } from "../target/judged.js";
import { nextIn } from "../target/next-command.js";
import { requireSoundLineage } from "../target/refusals.js";
import { loadTarget, reloadTarget } from "../target/view.js";
import { targetWarnings } from "../target/warnings.js";
import type { DeciderOptions } from "./decider.js";
import { deciderOf } from "./decider.js";
import { decisionProblems } from "./human-decision.js";

export interface ApproveOptions extends TargetOptions, DestinationOptions, DeciderOptions {
  rationale: string;
}

/** Retains a person's approval of a delivery's content as it is now. It uses no review. */
export function approveTarget(options: ApproveOptions): Promise<Envelope> {
  return withSubmission(options, async (submission) => {
    const { ledger, find } = submission;
    const decider = await deciderOf(ledger, options);
    const { owner = "" } = decider;
    const problems = decisionProblems({ ...options, owner: decider.owner });
    if (options.files?.length) {
      const message = "is for reviews of whole files; an approval is of a change, named by --goal";
      problems.push({ path: "--file", message });
    }
    requireNoProblems(problems, seeHelp("approve"));
    const view = await loadTarget(ledger, await askOrFind(ledger, options, "go_on", true), {
      find,
      side: "counted",
    });
    const { lineage, capture, subject, delivery } = view;
    requireContent(capture);
    requireSoundLineage(lineage);

    const result = { owner: owner.trim(), rationale: options.rationale.trim() };
    const [judged, gateResult] = await Promise.all([
      judgeGoal(view),
      gateOn(view, delivery as DeliveryCapture),
    ]);
    const scope = new Set(capture.snapshot.normalized_target.inclusive_scope);
    const lifted = [
      ...judged.findings.filter(isOpenBlocker),
      ...gateResult.answer.blockedBy,
      ...gateResult.answer.brought,
    ].filter(({ file }) => file === null || scope.has(file));
    // An approval lifts only the blockers that came before it, so one that meets a blocker is never a repeat.
    const isNew = lifted.length > 0;
    const earlier = lineage.entries.findLast(({ record }) => record?.kind === "approval");
    const replaces = isNew ? (ofKind(lineage.records, "approval").at(-1) ?? earlier)?.sha256 : undefined;
    const placed = await annexNotes(view, judged.family, lifted);
    const notes = { ...placed, ...decider.notes(placed.authors), replaces };
    const words = {
      reviewer: result.owner,
      headline: `approved by ${result.owner}`,
      page: approvalPage(subject, result),
    };
    const content = { kind: "approval", subject, ...capture, result, notes, ...words } as const;
    const warnings = await targetWarnings(view);
    const submitted = await submit(submission, {
      ...resultDraft(ledger, lineage, content),
      ...followingTarget(view),
      // Its own commit has moved HEAD, so a repeat is known by content, not by the snapshot's hash.
      isRepeat: (record) =>
        !(isNew && runHolder(lineage, record)) &&
        isResultOf(record, content) &&
        sortedJson([record.annex?.key, record.annex?.host_user]) ===
          sortedJson([notes.key, notes.host_user]) &&
        view.isFresh(snapshotOf(record)),
    });
    const after = await reloadTarget(view, submitted.retention.ref);
    const status = await statusOf(after);
    if (submitted.entry.trust?.advice)
      return envelopeOf(submitted, { state: status.state, ...nextIn(status), warnings });
    const verdict = (await judgeGoal(after)).verdictOf(submitted.entry);
    const over = verdict.closed_findings.filter(
      ({ closed_by, state }) => closed_by === submitted.entry.path && state === "accepted",
    );
    const overruled = over.map(
      ({ id, impact }) => `This approval accepts the blocker ${id}: ${shorten(impact, 200)}`,
    );
    return envelopeOf(submitted, {
      state: status.state,
      ...nextIn(status),
      judged: verdict,
      warnings: [...overruled, ...warnings],
    });
  });
}
