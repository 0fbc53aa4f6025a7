// What must hold of a five-lens result and its flags before it becomes a report.

import type { IntactPending } from "../../ledger/write/pending.js";
import type { Finding } from "../../records/findings.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import type { LedgerRecord } from "../../records/record.js";
import { seeHelp } from "../../util/commands/hints.js";
import { invalidInput, invalidValue, type Problem, refusal, requireNoProblems } from "../../util/errors.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { labelProblems } from "../../util/schema-check.js";
import { shortHash } from "../../util/text.js";
import { commandFor, freezeCommand } from "../target/next-command.js";
import { runsAnywhere } from "../target/open-run.js";
import { budgetExhausted, staleResult } from "../target/refusals.js";
import type { TargetView } from "../target/view.js";
import { isReportOf } from "./complete-result.js";
import type { WriteOptions } from "./write.js";

export function supersedesProblems({ supersedes = [] }: Pick<WriteOptions, "supersedes">): Problem[] {
  return supersedes.flatMap((goal) => labelProblems({ "--supersedes": goal }));
}

/** How `run` names itself as the reviewer. */
export const RUN_NAME = "review-report run";

export function refuseReservedName(name: string | null | undefined, path: string): void {
  const letters = (text: string): string =>
    text
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[^a-z]/g, "");
  if (!letters(name ?? "").includes(letters(RUN_NAME))) return;
  const hint = "Give the name of the model or person who reviewed, and run the same command again.";
  throw invalidValue(path, `holds "${RUN_NAME}", which only that command may call itself`, hint);
}

export async function checkFlags(options: WriteOptions): Promise<void> {
  const { ordinal, reviewer, supersedes = [], files = [] } = options;
  const problems = [...labelProblems({ "--reviewer": reviewer }), ...supersedesProblems(options)];
  if (ordinal !== undefined && !(Number.isInteger(ordinal) && ordinal >= 1))
    problems.push({ path: "--ordinal", message: "must be a whole number from 1" });
  if (files.length > 0 && ordinal !== undefined)
    problems.push({
      path: "--ordinal",
      message: "is for the review of a change; reviews of whole files are not numbered",
    });
  if (files.length > 0 && supersedes.length > 0)
    problems.push({ path: "--supersedes", message: "is for the review of a change, and not of --file" });
  requireNoProblems(problems, seeHelp("write"));
  refuseReservedName(reviewer, "--reviewer");
}

export function requireSeenSnapshot(
  view: TargetView,
  { snapshot_hash: seen }: ReviewResult,
  written: LedgerRecord | undefined,
): void {
  const { run, capture } = view;
  const known = [run?.snapshot, capture.snapshot, written?.authority].map((found) => found?.snapshot_hash);
  if (!seen || known.includes(seen)) return;
  const target = shortHash((run ?? capture).snapshot.snapshot_hash);
  const about = `The result is about other content than is here: its snapshot_hash is ${shortHash(seen)}, and should be ${target}.`;
  throw staleResult(view, `${about} No review was used.`);
}

export async function requireReviewLeft(view: TargetView, asserted: number | undefined): Promise<void> {
  const { count } = view.lineage;
  if (view.goal === null) return;
  if (count >= MAX_REVIEWS || (asserted ?? 0) > MAX_REVIEWS) throw await budgetExhausted(view);
  if (asserted === undefined || asserted === count + 1) return;
  const problems = [{ path: "--ordinal", message: `is ${asserted}, but the next review is ${count + 1}` }];
  const hint = `See the count with \`${commandFor(view, "status")}\`.`;
  if (asserted > count) throw invalidInput(problems, hint);
  throw refusal(
    "same_run_conflict",
    `Review ${asserted} of this change is in the ledger already.`,
    hint,
    problems,
  );
}

/** An old result that names no snapshot must not land on new code. */
export function requireNewResult(
  view: TargetView,
  own: readonly Finding[],
  stale: IntactPending[],
  last: LedgerRecord | undefined,
): void {
  if (view.run) return;
  const earlier = [last, ...stale.map(({ encoded }) => encoded.record)];
  if (!earlier.some((record) => isReportOf(record, own))) return;
  const message =
    "This is the previous report's result again, but the content has changed since. No review was used.";
  const hint = `Run \`${freezeCommand(view)}\` and review what it shows; then the same result is accepted.`;
  throw refusal("stale_snapshot", message, hint);
}

/** A result that names no snapshot may be of the content that another worktree has frozen. */
export async function requireOnlyRun(view: TargetView): Promise<void> {
  for (const { snapshot } of view.goal === null ? [] : runsAnywhere(view.ledger.repo, view.runKey)) {
    if (await view.isFresh(snapshot)) continue;
    const message = `This change is under review in another worktree, with other content, and the result has no snapshot_hash to say which it is about. No review was used. The other's is ${shortHash(snapshot.snapshot_hash)}.`;
    const hint = `Write it in the worktree that was reviewed; \`git worktree list\` shows them. To review this one, run \`${commandFor(view, "freeze")}\`, and put its snapshot_hash in the result.`;
    throw refusal("stale_snapshot", message, hint);
  }
}
