// A run in two halves, for two machines: one has the model's key, and the other the key that signs.

import type { Ledger } from "../../ledger/ledger.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import { presetIn } from "../../settings/reviewers.js";
import { mention } from "../../util/commands/spell.js";
import { masked } from "../../util/credentials.js";
import { invalidValue } from "../../util/errors.js";
import { withSubmission } from "../submit/submission.js";
import { staleResult } from "../target/refusals.js";
import { askWithout, retainResult, shownByDiff } from "../write/write-report.js";
import { type Executed, executeRun } from "./execute.js";
import { prepareRun, type RunOptions, typedCommand } from "./prepare.js";
import { requireAgreedSize } from "./size.js";

/** All that the report needs from the reviewers. */
export interface RunAnswer extends Pick<Executed, "candidates" | "account"> {
  snapshotHash: string;
  result: ReviewResult;
}

/** The checkout's presets. A command would run in the change's own files, and so could run the change. */
function withPresetsOnly(ledger: Ledger): Ledger {
  const kept = Object.entries(ledger.settings.reviewers).filter(([, value]) => !Array.isArray(value));
  const reviewers: Ledger["settings"]["reviewers"] = Object.fromEntries(kept);
  for (const role of ["lenses", "verifier"] as const)
    if (!presetIn(reviewers[role] ?? [])) {
      const hint = `Name one with ${mention("init", { with: "AGENT" })}, and merge that.`;
      throw invalidValue(
        `reviewers.${role}`,
        "must name an agent, since CI runs no command on a change",
        hint,
      );
    }
  return { ...ledger, settings: { ...ledger.settings, reviewers } };
}

/** Has the reviewers judge, and records nothing. Null when the content needs no review, or has its report. */
export function answerReview(options: RunOptions): Promise<RunAnswer | null> {
  return withSubmission(options, async (submission) => {
    const ledger = withPresetsOnly(submission.ledger);
    const prepared = await prepareRun({ ...submission, ledger }, { ...options, keepsReviewers: true });
    if (!("plan" in prepared)) return null;
    await requireAgreedSize(prepared);
    const { candidates, account, result } = await executeRun(prepared, typedCommand(options), null);
    const said = masked(
      { candidates, account, result: result as ReviewResult },
      prepared.briefing.material.mask,
    );
    return { ...said, snapshotHash: prepared.freeze.snapshot.snapshot_hash };
  });
}

/** Retains an answer, if it is of the target as this clone takes it. Gives the report's SHA-256. */
export function recordAnswer(options: RunOptions, answer: RunAnswer): Promise<string> {
  return withSubmission(options, async (submission) => {
    const { view, supersedes } = await askWithout(submission, [], options, { purpose: "begin" });
    const { snapshot } = view.capture;
    if (snapshot.snapshot_hash !== answer.snapshotHash)
      throw staleResult(view, "The answer is about other content. No review was used.");
    const { envelope } = await retainResult(submission, view, {
      read: { value: answer.result, warnings: [], remarks: [] },
      given: { candidates: answer.candidates, warnings: [] },
      options: { ...options, supersedes },
      run: { account: answer.account, snapshot, mask: (await shownByDiff(view)).mask },
    });
    return envelope.report_sha256;
  });
}
