/**
 * Records what a run found.
 *
 * The report is of the content that the reviewers read, and goes to the branch that they read it on. If the author has
 * committed or switched branches meanwhile, that is as if they had done so just after the review. So no answer is lost,
 * and a blocker stands until a later review has seen its fix.
 */

import { formerTips } from "../../git/reflog.js";
import { currentBranch, shortRefName } from "../../git/refs.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import type { Snapshot } from "../../records/snapshot.js";
import { masked } from "../../util/credentials.js";
import { ReviewReportError, refusal, unlessFailing } from "../../util/errors.js";
import { commandLine, shorten, shortHash } from "../../util/text.js";
import type { Submission } from "../submit/submission.js";
import { commandFor } from "../target/next-command.js";
import { isCheckedOut } from "../target/take.js";
import type { TargetView } from "../target/view.js";
import { reloadTarget } from "../target/view.js";
import type { Concluded } from "../write/conclude.js";
import type { ResultOfReview } from "../write/write-report.js";
import { retainResult } from "../write/write-report.js";
import type { Executed } from "./execute.js";
import type { Prepared } from "./prepare.js";

/** The target as it is now, if it is still what was read. Null when the author has moved on. */
async function unmoved(
  submission: Submission,
  view: TargetView,
  snapshot: Snapshot,
): Promise<TargetView | null> {
  if ((await currentBranch(view.ledger.repo)) !== view.ledger.branch) return null;
  await submission.fetch(view.lineage.id);
  // An edit may have left nothing to take, as when it deletes a named file.
  const now = await unlessFailing(
    "invalid_input",
    reloadTarget(view, (await submission.destination).ref),
    null,
  );
  return now && (await now.isFresh(snapshot)) ? now : null;
}

/** The ledger in which the branch that was read has its name of now. A report must not bring back a branch that is gone. */
async function afterRenaming(
  { ledger, destination }: Submission,
  view: TargetView,
  preset: string | undefined,
): Promise<Ledger> {
  const { repo, branch, settings } = ledger;
  const { head } = view.capture;
  const isForBranch = view.delivery && !settings.ref && !(await destination).ref;
  if (!isForBranch || !branch || !head || (await repo.objects.resolveCommit(branch))) return ledger;
  const now = { ...ledger, branch: await currentBranch(repo) };
  const isOnBase = view.defaultBase !== undefined && isCheckedOut(now, view.defaultBase);
  if (now.branch && !isOnBase && (await formerTips(repo, now.branch)).includes(head)) return now;
  const back = commandLine(["git", "switch", "-c", shortRefName(branch), shortHash(head)]);
  const message = `The branch ${shortRefName(branch)} was deleted while the reviewers worked. No review was used.`;
  throw refusal(
    "stale_snapshot",
    message,
    `Their answers are kept. To record them, run \`${back} && ${commandFor(view, ["run", { with: preset }])}\`.`,
  );
}

/** The same refusal, with the findings that it would otherwise hide. */
function withFindings(error: unknown, { findings }: ReviewResult): unknown {
  if (!(error instanceof ReviewReportError)) return error;
  for (const { location, severity, impact } of findings)
    error.problems.push({
      path: shorten(location, 200),
      message: `the reviewers found (${severity}): ${shorten(impact, 300)}`,
    });
  return error;
}

export function resultOfRun(
  { freeze, options, briefing }: Prepared,
  executed: Executed,
  result: ReviewResult,
): ResultOfReview {
  return {
    read: { value: result, warnings: [], remarks: [] },
    given: { candidates: executed.candidates, warnings: [] },
    options: { ...options, supersedes: freeze.frozen.supersedes },
    run: { account: executed.account, snapshot: freeze.snapshot, mask: briefing.material.mask },
  };
}

export async function recordRun(
  begun: Submission,
  prepared: Prepared,
  executed: Executed,
  result: ReviewResult,
): Promise<Concluded> {
  const { freeze, kept, account } = prepared;
  try {
    const ledger = await afterRenaming(begun, prepared.briefing.view, account.run_with);
    const submission = { ...begun, ledger };
    const view = { ...prepared.briefing.view, ledger };
    const now = await unmoved(submission, view, freeze.snapshot);
    const concluded = await retainResult(submission, now ?? view, resultOfRun(prepared, executed, result));
    kept.drop();
    if (now) return concluded;
    const { envelope } = concluded;
    const { branch } = view.ledger;
    const isElsewhere = branch !== null && (await currentBranch(submission.ledger.repo)) !== branch;
    const status = commandFor(view, "status");
    const warning = isElsewhere
      ? `You left the branch ${shortRefName(branch)} while the reviewers worked. The report is of that branch, as it was when they began.`
      : "The content changed while the reviewers worked. The report is of what they read, and does not cover what is new.";
    const next = isElsewhere
      ? `${commandLine(["git", "switch", shortRefName(branch)])} && ${status}`
      : status;
    return { ...concluded, envelope: { ...envelope, next, warnings: [...envelope.warnings, warning] } };
  } catch (error) {
    throw withFindings(error, masked(result, prepared.briefing.material.mask));
  }
}
