import { closeoutPage } from "../kinds/decisions/pages.js";
import { lastReportSha256, ofKind } from "../ledger/lineage.js";
import { localFinder } from "../ledger/read/find.js";
import type { DestinationOptions } from "../ledger/write/destination.js";
import type { Validation } from "../record/findings.js";
import { mayCloseOut } from "../settings/settings.js";
import { requireContent } from "../snapshot/capture.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import { resultDraft } from "../submit/result-draft.js";
import { type Submission, withSubmission } from "../submit/submission.js";
import { submit } from "../submit/submit.js";
import { followingTarget } from "../submit/target-draft.js";
import { requireNoProblems } from "../support/errors.js";
import { MAX_REVIEWS } from "../support/limits.js";
import { credentialProblems } from "../support/schema-check.js";
import { commandLine } from "../support/text.js";
import { askTarget, type TargetOptions } from "../target/asked.js";
import { noteChange } from "../target/handoff/note.js";
import { saveValidation } from "../target/open-run.js";
import { commandFor } from "../target/refusals.js";
import { loadTarget, reloadTarget, type TargetView } from "../target/view.js";
import { applyMarks } from "./fix.js";
import { runValidation } from "./run-validation.js";
import { type Status, statusOf } from "./status.js";

export interface ValidateOptions extends TargetOptions, DestinationOptions {
  /** A program and its arguments. It runs at the top of the work tree, with no shell. */
  command: readonly string[];
  /** Run it in a disposable checkout of the target. */
  isolated?: boolean;
  /** Default: an hour. */
  timeoutSeconds?: number;
}

/** A status, together with the closeout's envelope when this validation retained one. */
export type Validated = Partial<Omit<Envelope, keyof Status>> &
  Status & {
    /** Whether the command passed. */
    ok: boolean;
    /** Focused validation follows fix 3. Any other is read-only, and goes into the next report of this content. */
    focused: boolean;
    validation: Validation;
  };

const NOT_KEPT = "This content has its record already, which never changes, so this validation is not kept.";
const NOT_ALLOWED = "This command is not in validation_commands, so it does not close the delivery out.";

/** Runs a command on the target, and records it. After fix 3 a passing one closes the delivery out. */
export function validateTarget(options: ValidateOptions): Promise<Validated> {
  return withSubmission(options, async (submission) => {
    const { ledger } = submission;
    const { command: argv, isolated = false, timeoutSeconds = 3600 } = options;
    const problems =
      Array.isArray(argv) && argv[0]
        ? credentialProblems(argv.join(" "), ["command"])
        : [{ path: "command", message: "is missing; give a program and its arguments after --" }];
    if (!(timeoutSeconds > 0 && timeoutSeconds <= 86_400))
      problems.push({ path: "--timeout", message: "must be from 1 to 86400 seconds" });
    requireNoProblems(problems, "For example, `review-report validate --goal GOAL -- npm test`.");
    const find = localFinder(ledger, (await submission.destination).ref);
    const before = await loadTarget(ledger, askTarget(ledger.repo, options), { find });
    requireContent(before.capture);
    const status = await statusOf(before);
    const isClosed = status.merged || (status.state === "clean_handoff" && isClosedProperly(before));
    const focused = before.lineage.count >= MAX_REVIEWS && !before.freshReport && !isClosed;
    const request = { argv, isolated, timeoutSeconds, snapshotHash: status.snapshot_hash };
    const { validation, after } = await runValidation(before, request);
    const outcome = { ok: validation.outcome === "passed", focused, validation };
    if (focused) return { ...(await afterFixThree(submission, after, validation, argv)), ...outcome };
    const pushing = ` Push that record with \`${commandFor(after, "resume")}\`.`;
    if (!after.freshReport && after.lineage.count < MAX_REVIEWS)
      saveValidation(ledger.repo, after.runKey, after.capture.snapshot, validation);
    else status.warnings.push(NOT_KEPT + (options.push || options.remote ? pushing : ""));
    return { ...status, ...outcome };
  });
}

/** A closeout by a command that the settings do not allow would not pass the gate, so another may follow it. */
function isClosedProperly({ ledger, lineage }: TargetView): boolean {
  const closeout = ofKind(lineage.records, "closeout").at(-1);
  return closeout !== undefined && mayCloseOut(ledger.settings, closeout.record.result.validation.command);
}

/** A failure reopens fix 3 until that same command passes. A pass with nothing failing retains the closeout. */
async function afterFixThree(
  submission: Submission,
  view: TargetView,
  validation: Validation,
  argv: readonly string[],
): Promise<Status & Partial<Omit<Envelope, keyof Status>>> {
  const { ledger, lineage, capture, marks, subject } = view;
  const others = marks.failing.filter((other) => commandLine(other) !== validation.command);
  const isAllowed = mayCloseOut(ledger.settings, validation.command);
  // A command that could never close the delivery out, such as a mistyped one, does not hold it open either.
  const failing = validation.outcome === "passed" || !isAllowed ? others : [...others, [...argv]];
  if (failing.length > 0 || !isAllowed) {
    const status = await applyMarks(view, { ...marks, failing }, validation);
    const stillOpen = `Fix 3 stays open until this passes too: ${failing.map(commandLine).join("; ")}. If it never can, a person can end that with \`${commandFor(view, "approve", "--owner NAME --rationale WHY")}\`.`;
    if (validation.outcome === "passed" || !isAllowed)
      status.warnings.push(isAllowed ? stillOpen : NOT_ALLOWED);
    return status;
  }

  const result = { report_sha256: lastReportSha256(lineage) ?? "", validation };
  const words = { reviewer: null, headline: "validated", page: closeoutPage(subject, result) };
  const draft = resultDraft(ledger, lineage, { kind: "closeout", subject, ...capture, result, ...words });
  const submitted = await submit(submission, { ...draft, ...followingTarget(view) });
  const step = { state: "clean_handoff", next: view.mergeGateCommand } as const;
  const { snapshot } = capture;
  const noted = await noteChange(view, { ...step, snapshot, count: lineage.count, validation });
  const status = await statusOf(await reloadTarget(view, submitted.retention.ref));
  return {
    ...status,
    ...envelopeOf(submitted, { ...step, warnings: [...status.warnings, ...noted] }),
    overridden: false,
  };
}
