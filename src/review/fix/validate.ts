import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import { ofKind } from "../../ledger/lineage.js";
import { localFinder } from "../../ledger/read/find.js";
import { requireContent } from "../../ledger/snapshot/capture.js";
import type { DestinationOptions } from "../../ledger/write/destination.js";
import { trySigning } from "../../ledger/write/signature.js";
import type { Validation } from "../../records/findings.js";
import type { Annex } from "../../records/schema.js";
import { mayCloseOut } from "../../settings/settings.js";
import { APPROVAL_FLAGS } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue, requireNoProblems } from "../../util/errors.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { credentialProblems } from "../../util/schema-check.js";
import { commandLine } from "../../util/text.js";
import { type Status, statusOf } from "../status/status.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import { resultDraft } from "../submit/result-draft.js";
import { type Submission, withSubmission } from "../submit/submission.js";
import { submit } from "../submit/submit.js";
import { followingTarget } from "../submit/target-draft.js";
import type { TargetOptions } from "../target/asked.js";
import { noteChange } from "../target/handoff/note.js";
import { askOrFind } from "../target/in-progress.js";
import { commandFor } from "../target/next-command.js";
import { saveValidation } from "../target/open-run.js";
import { loadTarget, reloadTarget, type TargetView } from "../target/view.js";
import { closeoutContent, closeoutNotes } from "./closeout.js";
import { closeoutCommands } from "./closeout-scope.js";
import { applyFixProgress } from "./fix.js";
import { runValidation } from "./run-validation.js";

export interface ValidateOptions extends TargetOptions, DestinationOptions {
  /** A program and its arguments. It runs at the top of the work tree, with no shell. Default: the base's test command. */
  command?: readonly string[];
  /** Run it in a disposable checkout of the target. */
  isolated?: boolean;
  /** Default: an hour. */
  timeoutSeconds?: number;
  /** For a blocker whose fix lies outside its own file: `ID=PATH`, where PATH is the changed file that holds the fix. */
  fixed?: readonly string[];
}

/** A status, together with the closeout's envelope when this validation retained one. */
export type Validated = Partial<Omit<Envelope, keyof Status>> &
  Status & {
    /** Whether the command passed. */
    ok: boolean;
    /** Focused validation follows the fix of a blocked review 3. Any other is read-only, and goes into the next report of this content. */
    focused: boolean;
    validation: Validation;
  };

const EXAMPLE = `For example, ${mention("validate", "--", "npm", "test")}.`;
const NOT_KEPT = "This content is in the ledger already, so this test run is not kept.";
const MERGED = "This change is merged, so this test run is not kept.";
const NOT_BLOCKED = "Review 3 left no blocker to fix, so this test run is not kept.";

/** Runs a command on the target, and records it. After fix 3 a passing one closes the delivery out. */
export function validateTarget(options: ValidateOptions): Promise<Validated> {
  return validateWith(options, runValidation);
}

export const TEST_SECONDS = 3600;

/** The same, with the caller's way to get the command's outcome. */
export function validateWith(options: ValidateOptions, run: typeof runValidation): Promise<Validated> {
  return withSubmission(options, async (submission) => {
    const { ledger } = submission;
    const { command: typed = [], timeoutSeconds = TEST_SECONDS } = options;
    requireValidFlags(typed, timeoutSeconds);
    const find = localFinder(ledger, (await submission.destination).ref);
    const before = await loadTarget(ledger, await askOrFind(ledger, options), { find });
    requireContent(before.capture);
    const allowed = await closeoutCommands(before);
    const argv = typed.length > 0 ? typed : allowed[0];
    if (!argv)
      throw invalidValue(
        "command",
        "is missing, and the base shows no test command; give a program and its arguments after --",
        EXAMPLE,
      );
    const status = await statusOf(before);
    const isAfterLast =
      before.lineage.count >= MAX_REVIEWS && !before.freshReport && !isClosed(before, status, allowed);
    const focused = isAfterLast && status.passes === false;
    const notes = await closeoutNotes(before, options.fixed ?? [], focused, argv);
    if (focused) await trySigning(ledger);
    // The work tree is not the commit that `head` names.
    const isolated = Boolean(options.isolated || before.capture.request.head);
    const request = { argv, isolated, focused, timeoutSeconds, snapshotHash: status.snapshot_hash };
    const { validation, after } = await run(before, request);
    const outcome = { ok: validation.outcome === "passed", focused, validation };
    if (focused)
      return {
        ...(await afterFixThree(submission, after, validation, { argv, allowed }, notes)),
        ...outcome,
      };
    const pushing = ` Push that record with \`${commandFor(after, "resume")}\`.`;
    if (!after.freshReport && after.lineage.count < MAX_REVIEWS)
      saveValidation(ledger.repo, after.runKey, after.capture.snapshot, validation);
    else if (status.merged && !after.freshReport) status.warnings.push(MERGED);
    else if (isAfterLast) status.warnings.push(NOT_BLOCKED);
    else status.warnings.push(NOT_KEPT + (options.push || options.remote ? pushing : ""));
    return { ...status, ...outcome };
  });
}

/** A closeout by a command that the settings do not allow would not pass the gate, so another may follow it. */
function isClosedProperly({ lineage }: TargetView, allowed: readonly string[][]): boolean {
  const closeout = ofKind(lineage.records, "closeout").at(-1);
  return closeout !== undefined && mayCloseOut(allowed, closeout.record.result.validation.command);
}

/** A failure reopens fix 3 until that same command passes. A pass with nothing failing retains the closeout. */
async function afterFixThree(
  submission: Submission,
  view: TargetView,
  validation: Validation,
  { argv, allowed }: { argv: readonly string[]; allowed: readonly string[][] },
  notes: Partial<Annex>,
): Promise<Status & Partial<Omit<Envelope, keyof Status>>> {
  const { ledger, lineage, capture, fixProgress } = view;
  const others = fixProgress.failing.filter((other) => commandLine(other) !== validation.command);
  const isAllowed = mayCloseOut(allowed, validation.command);
  // A command that could never close the delivery out, such as a mistyped one, does not hold it open either.
  const failing = validation.outcome === "passed" || !isAllowed ? others : [...others, [...argv]];
  if (failing.length > 0 || !isAllowed) {
    const status = await applyFixProgress(view, { ...fixProgress, failing }, validation);
    const stillOpen = `Fix 3 stays open until this passes too: ${failing.map(commandLine).join("; ")}. If it never can, a person can end that with \`${commandFor(view, "approve", APPROVAL_FLAGS)}\`.`;
    const notAllowed = `This command cannot confirm the last fix. Only the base's own can: ${allowed.map(commandLine).join("; ")}.`;
    if (validation.outcome === "passed" || !isAllowed)
      status.warnings.push(isAllowed ? stillOpen : notAllowed);
    return status;
  }

  const draft = resultDraft(ledger, lineage, closeoutContent(view, validation, notes));
  const submitted = await submit(submission, { ...draft, ...followingTarget(view) });
  const status = await statusOf(await reloadTarget(view, submitted.retention.ref));
  const step = { state: status.state, next: status.next, next_by: status.next_by };
  const noted = await noteChange(view, {
    ...step,
    snapshot: capture.snapshot,
    count: lineage.count,
    validation,
  });
  return {
    ...status,
    ...envelopeOf(submitted, { ...step, warnings: [...status.warnings, ...noted] }),
    overridden: false,
  };
}

function requireValidFlags(typed: readonly string[], timeoutSeconds: number): void {
  const problems =
    Array.isArray(typed) && typed[0] !== ""
      ? credentialProblems(typed.join(" "), ["command"])
      : [{ path: "command", message: "must be a program and its arguments" }];
  if (!(timeoutSeconds > 0 && timeoutSeconds <= 86_400))
    problems.push({ path: "--timeout", message: "must be from 1 to 86400 seconds" });
  requireNoProblems(problems, EXAMPLE);
}

function isClosed(view: TargetView, status: Status, allowed: string[][]): boolean {
  if (status.merged) return true;
  return (
    status.state === "clean_handoff" &&
    isClosedProperly(view, allowed) &&
    !status.findings.some(isOpenBlocker)
  );
}
