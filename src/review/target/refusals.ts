import type { NextAction } from "../../gate/next/actions.js";
import { planAfterLastReview } from "../../gate/next/plan-delivery.js";
import type { Lineage } from "../../ledger/lineage.js";
import type { StoredRecord } from "../../ledger/read/store.js";
import { requireContent } from "../../ledger/snapshot/capture.js";
import { filesAndSources, type Snapshot } from "../../records/snapshot.js";
import { LEFT_TO_CI } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue, type Problem, type ReviewReportError, refusal } from "../../util/errors.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { shortHash } from "../../util/text.js";
import { closeoutCommands } from "../fix/closeout-scope.js";
import { rerollRefusal } from "../submit/reroll.js";
import { describeDrift } from "./freshness.js";
import { HANDOFF_HINT } from "./handoff/files.js";
import { isMerged, judgeGoal } from "./judged.js";
import { commandFor, commandOf, freezeCommand, overrideCommand } from "./next-command.js";
import type { TargetView } from "./view.js";

function problemWith({ path, sha256 }: StoredRecord, message: string): Problem {
  return { path, message: `${message} (SHA-256 ${shortHash(sha256)})` };
}

/** A record that this release cannot read may say anything of the others in its lineage. */
export function requireNoneTooNew(records: readonly StoredRecord[]): void {
  const tooNew = records.filter(({ fault }) => fault?.code === "record_too_new");
  if (tooNew.length === 0) return;
  const hint = `Install a newer review-report; ${mention("", { version: true })} shows this one.`;
  const problems = tooNew.map((record) => problemWith(record, record.fault?.message ?? ""));
  throw refusal(
    "record_too_new",
    "The ledger has a report of this work from a newer review-report.",
    hint,
    problems,
  );
}

/** A fork or a damaged record makes the count unknowable, until a person decides. */
export function requireSoundLineage({ entries }: Lineage): void {
  const damaged = entries.filter(({ standing }) => standing === "damaged");
  requireNoneTooNew(damaged);
  const problems = damaged.map((entry) => problemWith(entry, entry.fault?.message ?? ""));
  if (damaged[0]) {
    const message = "A report of this work was edited or damaged, and this clone has no good copy.";
    const hint = `Fetch a copy with ${mention("sync")}, find the command that restores it with ${mention("audit")}, or withdraw it with \`${overrideCommand(damaged[0].sha256, "withdraw")}\`.`;
    throw refusal("damaged_record", message, hint, problems);
  }
  const forked = entries.filter(({ standing }) => standing === "forked");
  if (!forked[0]) return;
  throw refusal(
    "same_run_conflict",
    "There are two different reports for the same review, as when one was edited or two clones each wrote it.",
    `A person decides which stands, for example with \`${overrideCommand(forked[0].sha256, "stands")}\`.`,
    forked.map((entry) => problemWith(entry, "is one of the two")),
  );
}

export function staleResult(view: TargetView, message: string): ReviewReportError {
  return refusal("stale_snapshot", message, `Run \`${freezeCommand(view)}\` and review what it shows.`);
}

/** The refusal of a snapshot that the target has moved on from. */
export async function staleRun(
  view: TargetView,
  frozen: Snapshot,
  keptAt?: string,
): Promise<ReviewReportError> {
  const changed = `The content changed after its review began: ${describeDrift(await view.driftSince(frozen))}.`;
  return staleResult(
    view,
    `${changed} No review was used.${keptAt ? ` The report is kept at ${keptAt}.` : ""}`,
  );
}

const WAYS_ON: Partial<Record<NextAction["do"], string>> = {
  follow_up: "a follow-up review",
  validate: "a test run of the fix",
  override: "a decision about the findings",
  approve: "an approval of the content",
};

async function waysOnAfterThree(view: TargetView): Promise<string> {
  if (!view.mayReview && view.leftToCi.reviews)
    return `${LEFT_TO_CI} Run \`${commandOf(view, { do: "ask_ci" })}\` for that.`;
  const merged = await isMerged(view.ledger, view.lineage, view.defaultBase);
  const actions = planAfterLastReview(merged, merged ? [] : (await judgeGoal(view)).findings);
  const closing = await closeoutCommands(view);
  const commands = actions.map((action) => commandOf(view, action, { review: ["freeze"], closing }));
  if (merged) return `That change is merged, so other work needs a new name: \`${commands[0]}\`.`;
  return `The ways on are ${actions.map((action, at) => `${WAYS_ON[action.do]}, with \`${commands[at]}\``).join("; or ")}.`;
}

export async function budgetExhausted(view: TargetView): Promise<ReviewReportError> {
  const [used, hint] =
    view.lineage.count >= MAX_REVIEWS
      ? ["has had its", await waysOnAfterThree(view)]
      : ["can have at most", `See which review is next with \`${commandFor(view, "status")}\`.`];
  const message = `The change "${view.subject}" ${used} ${MAX_REVIEWS} reviews. There is never a fourth.`;
  return refusal("review_budget_exhausted", message, hint);
}

export function rerolled(view: TargetView, holder: string, keptAt?: string): ReviewReportError {
  const again =
    view.goal === null
      ? "Pass a new --bounds to review the same files again"
      : "Only changed content earns another review: commit the change, or pass --worktree";
  const waysOn = [`See where things stand with \`${commandFor(view, "resume")}\`.`, `${again}.`];
  return rerollRefusal({ earlier: `${holder}, with a different result.`, waysOn, keptAt });
}

/** Refuses a target that no review could be written for. */
export function requireReviewable({ ledger, capture, lineage }: TargetView): void {
  requireContent(capture);
  requireSoundLineage(lineage);
  const { handoff, worktree } = capture.request;
  if (worktree && handoff && filesAndSources(capture.snapshot).includes(handoff)) {
    const message = `${handoff} is a document to judge by or a file of the project, and writing to it would change what is reviewed`;
    throw invalidValue("--handoff", message, HANDOFF_HINT);
  }
  if (ledger.settings.preset === null || capture.snapshot.source_paths_and_hashes.length > 0) return;
  const message =
    "is needed: the review-phase preset wants at least one document to judge by, and none was found";
  const hint = `Add a SPEC.md or AGENTS.md, or name a file with --source; see ${mention("freeze", { help: true })}.`;
  throw invalidValue("--source", message, hint);
}
