import { isOpenBlocker, type JudgedFinding } from "../judge/hearing.js";
import type { Lineage, Member } from "../ledger/lineage.js";
import { sha256 } from "../record/identity.js";
import { contentHash, filesAndSources, type Snapshot } from "../record/snapshot.js";
import { requireContent } from "../snapshot/capture.js";
import { describeDrift } from "../snapshot/freshness.js";
import {
  DECISION_FLAGS,
  invalidValue,
  type Problem,
  type ReviewReportError,
  refusal,
} from "../support/errors.js";
import { MAX_REVIEWS } from "../support/limits.js";
import { shellFlags, shortHash } from "../support/text.js";
import { askedWith } from "./asked.js";
import { HANDOFF_HINT } from "./handoff/files.js";
import { newGoalName } from "./in-progress.js";
import { isMerged, judgeGoal } from "./judged.js";
import type { TargetView } from "./view.js";

/** The command for this target, as a hint or a `next` gives it. One that retains a record keeps `--ref` and `--push`. */
export function commandFor({ asked }: Pick<TargetView, "asked">, words: string, tail = ""): string {
  const destination = /^(?:write|run|resume|validate|approve)\b/.test(words) ? asked.destinationFlags : "";
  // A fix is made in the checkout, so the flags that pick out a named commit's change no longer apply.
  const isAfterCommit = words.startsWith("fix ") && asked.options.head !== undefined;
  const { flags } = isAfterCommit
    ? askedWith(asked, { head: undefined, base: undefined, scope: undefined })
    : asked;
  return `review-report ${words} ${flags}${destination}${tail && ` ${tail}`}`;
}

export function overrideCommand(recordSha256: string, form: "--stands" | "--withdraw"): string {
  return `review-report override ${shortHash(recordSha256)} ${form} ${DECISION_FLAGS}`;
}

/** A fork or a damaged record makes the count unknowable, until a person decides. */
export function requireSoundLineage({ members }: Lineage): void {
  const describe = (member: Member, message: string): Problem => ({
    path: member.path,
    message: `${message} (SHA-256 ${shortHash(member.sha256)})`,
  });
  const damaged = members.filter(({ standing }) => standing === "damaged");
  const problems = damaged.map((member) => describe(member, member.fault?.message ?? ""));
  if (damaged.some(({ fault }) => fault?.code === "record_too_new")) {
    const hint = "Install a newer review-report; `review-report --version` shows this one.";
    throw refusal("record_too_new", "A record of this lineage is newer than this tool.", hint, problems);
  }
  if (damaged[0]) {
    const message = "A record of this lineage is damaged, and no anchor here holds its bytes.";
    const hint = `Fetch the anchors with \`review-report sync\`, find the command that restores it with \`review-report audit\`, or end it with \`${overrideCommand(damaged[0].sha256, "--withdraw")}\`.`;
    throw refusal("damaged_record", message, hint, problems);
  }
  const forked = members.filter(({ standing }) => standing === "forked");
  if (!forked[0]) return;
  throw refusal(
    "same_run_conflict",
    "This lineage has a fork: different reports claim one run.",
    `A person decides which stands, for example with \`${overrideCommand(forked[0].sha256, "--stands")}\`.`,
    forked.map((member) => describe(member, "is one side of the fork")),
  );
}

export function staleResult(view: TargetView, message: string): ReviewReportError {
  return refusal(
    "stale_snapshot",
    message,
    `Run \`${commandFor(view, "freeze")}\` and review what it shows.`,
  );
}

/** The refusal of a snapshot that the target has moved on from. */
export async function staleRun(
  view: TargetView,
  frozen: Snapshot,
  keptAt?: string,
): Promise<ReviewReportError> {
  const changed = `The target changed after it was frozen: ${describeDrift(await view.driftSince(frozen))}.`;
  return staleResult(
    view,
    `${changed} No review was used.${keptAt ? ` The report is kept at ${keptAt}.` : ""}`,
  );
}

/** The command that starts a new goal in place of a merged one. It is the same each time for the same change. */
export function newGoalCommand(view: TargetView, words = "freeze"): string {
  const goal = newGoalName(
    view.subject,
    sha256(view.lineage.id + contentHash(view.capture.snapshot)).slice(0, 6),
  );
  return commandFor({ asked: askedWith(view.asked, { goal, handoff: undefined }) }, words);
}

/** Another goal's finding may bar this change in an earlier wording than its newest, so its report is named too. */
export function decideCommand(
  { id, goal, record_sha256 }: JudgedFinding,
  own: string | null | undefined,
  verb = "dismiss",
): string {
  const flags = shellFlags({ goal, record: goal === own ? undefined : shortHash(record_sha256) });
  return `review-report findings ${verb} ${id} ${flags.join(" ")} --owner NAME --reason WHY`;
}

async function waysOnAfterThree(view: TargetView): Promise<string> {
  if (await isMerged(view.ledger, view.lineage, view.usual))
    return `That goal is merged, so other work needs a new name: \`${newGoalCommand(view)}\`.`;
  const blocker = (await judgeGoal(view)).findings.find(isOpenBlocker);
  const ways = [
    !blocker && `a follow-up review, with \`${commandFor(view, "freeze", "--follow-up")}\``,
    blocker && `focused validation of the fix, with \`${commandFor(view, "validate")}\``,
    blocker &&
      `an override of the findings, with \`review-report override ${shortHash(blocker.record_sha256)} ${DECISION_FLAGS}${view.asked.destinationFlags}\``,
    `an approval of the content, with \`${commandFor(view, "approve", "--owner NAME --rationale WHY")}\``,
  ];
  return `The ways on are ${ways.filter(Boolean).join("; or ")}.`;
}

export async function budgetExhausted(view: TargetView): Promise<ReviewReportError> {
  const [used, hint] =
    view.lineage.count >= MAX_REVIEWS
      ? ["has had its", await waysOnAfterThree(view)]
      : ["can have at most", `See which review is next with \`${commandFor(view, "status")}\`.`];
  const message = `The goal "${view.subject}" ${used} ${MAX_REVIEWS} reviews. There is never a fourth.`;
  return refusal("review_budget_exhausted", message, hint);
}

export function rerolled(view: TargetView, holder: string, keptAt?: string): ReviewReportError {
  const again =
    view.goal === null
      ? "Pass a new --bounds to review the same files again"
      : "Only changed content earns another review: commit the change, or pass --worktree";
  const message = `${holder}, with a different result. A verdict cannot be rolled again.${keptAt ? ` This result is kept at ${keptAt}.` : ""}`;
  const hint = `See where things stand with \`${commandFor(view, "resume")}\`. ${again}.`;
  return refusal("same_run_conflict", message, hint);
}

/** Refuses a target that no review could be written for. */
export function requireReviewable({ ledger, capture, lineage }: TargetView): void {
  requireContent(capture);
  requireSoundLineage(lineage);
  const { handoff, worktree } = capture.request;
  if (worktree && handoff && filesAndSources(capture.snapshot).includes(handoff)) {
    const message = `${handoff} is a governing source or a file of the project, and writing to it would change what is reviewed`;
    throw invalidValue("--handoff", message, HANDOFF_HINT);
  }
  if (ledger.settings.preset === null || capture.snapshot.source_paths_and_hashes.length > 0) return;
  const message =
    "is needed: the review-phase preset wants at least one governing source, and none was found";
  const hint = "Add a SPEC.md or AGENTS.md, or name a file with --source; see `review-report freeze --help`.";
  throw invalidValue("--source", message, hint);
}
