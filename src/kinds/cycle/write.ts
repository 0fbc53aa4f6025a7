import { join } from "node:path";
import { isValid } from "../../ledger/lineage.js";
import { destinationFlags } from "../../ledger/write/destination.js";
import { type Journal, withJournal } from "../../ledger/write/journal.js";
import { withLock } from "../../ledger/write/locks.js";
import { lineageKey } from "../../records/name.js";
import { type Envelope, envelopeOf } from "../../review/submit/envelope.js";
import { type Submission, withSubmission } from "../../review/submit/submission.js";
import { type SubmitResult, submit } from "../../review/submit/submit.js";
import { requireWritable } from "../../settings/layout.js";
import type { Invocation } from "../../util/commands/spell.js";
import { mention, spell } from "../../util/commands/spell.js";
import { allInputs, refusal } from "../../util/errors.js";
import { writeAtomically } from "../../util/files.js";
import { type Claim, claimNumber } from "./claim.js";
import { type CycleDraft, describeAffected, saysTheSame } from "./encode.js";
import { type CycleWriteOptions, readDraft } from "./input.js";
import { CYCLE_KIND, cycleAddress, cycleLineage, type WorkPackage } from "./name.js";

export interface CycleEnvelope extends Omit<Envelope, "report_commit" | "verified_ref"> {
  cycle_number: number;
  /** `review-cycle://<mission>/<slug>/review-cycle-<N>.md` */
  address: string;
  /** Both null when only the file was written. */
  report_commit: string | null;
  verified_ref: string | null;
}

interface Job {
  submission: Submission;
  options: CycleWriteOptions;
  workPackage: WorkPackage;
  draft: CycleDraft;
  journal: Journal;
}

/** Writes a work package's next review cycle and commits it. Repeating the newest cycle's command returns that cycle. */
export function writeCycle(options: CycleWriteOptions): Promise<CycleEnvelope> {
  return withSubmission(options, async (submission) => {
    const { repo, settings, branch } = submission.ledger;
    const [draft, { ref }] = await allInputs([readDraft(options), submission.destination]);
    if (options.commit !== false && !(settings.ref ?? branch ?? ref))
      throw refusal(
        "retained_ref_approval_required",
        "HEAD is detached, so there is no current branch to commit the cycle on. Nothing was written.",
        "Make a branch with `git switch -c BRANCH` and run the same command again, or only write the file with --no-commit.",
      );
    const workPackage = { mission: options.mission, slug: options.wpSlug };
    return withJournal(repo, (journal) => writeNext({ submission, options, workPackage, draft, journal }));
  });
}

/** A lost number is found again only by the command itself, so that is what hints repeat. */
function commandToRepeat({ options, draft }: Job, again = options.again): Invocation {
  const { mission, wp, wpSlug, verdict, reviewer, reproductionCommand } = options;
  const feedback = options.feedback === undefined ? options.feedbackFile : "FILE";
  const review = { mission, wp, "wp-slug": wpSlug, feedback, verdict, reviewer };
  const files = draft.affected_files.map(describeAffected);
  const details = { "affected-file": files, "reproduction-command": reproductionCommand, again };
  return ["cycle write", review, details];
}

function receipt({ options }: Job, { name, warnings }: Claim, submitted: SubmitResult): CycleEnvelope {
  const isCommitted = options.commit !== false;
  const next = spell("cycle status", { mission: options.mission });
  return {
    ...envelopeOf(submitted, { warnings, next, state: isCommitted ? undefined : "report_retention_pending" }),
    ...(!isCommitted && { report_commit: null, verified_ref: null }),
    cycle_number: name.number,
    address: cycleAddress(name),
  };
}

/** The anchor settles a number between clones. Here a lock covers its choice, also for files that are not committed. */
async function writeNext(job: Job, taken = 0): Promise<CycleEnvelope> {
  const { submission, options, workPackage, draft, journal } = job;
  const { ledger } = submission;
  const { repo } = ledger;
  const id = cycleLineage(workPackage);
  const ref = options.commit === false ? null : await submission.fetch(id);
  const lock = repo.sharedPath("locks", `${lineageKey(id)}.lock`);
  const claim = await withLock(repo, lock, async () => {
    const claimed = await claimNumber(ledger, { ...job, ref, taken });
    if (options.commit !== false) journal.note({ claim: claimed.note });
    else if (!claimed.repeated) {
      const file = claimed.encode();
      requireWritable(repo.root, [file]);
      writeAtomically(join(repo.root, file.path), file.bytes, { stagingFolder: journal.folder, flush: true });
    }
    return claimed;
  });
  const { name, lineage, repeated } = claim;
  if (options.commit === false) {
    const written = repeated?.entry && isValid(repeated.entry) ? repeated.entry : claim.encode();
    const entry = { ...written, standing: "stands" } as const;
    const retention = { path: entry.path, commit: "", ref: "", changedPaths: [], pushedTo: null };
    return receipt(job, claim, {
      entry,
      lineage,
      retention,
      reused: repeated !== undefined,
      inCheckout: true,
    });
  }

  const hint = `Record these words as the next cycle with ${mention(...commandToRepeat(job, true), destinationFlags(options), { sign: options.sign })}.`;
  const conflict = refusal("same_run_conflict", `The ledger holds another cycle ${name.number}.`, hint);
  try {
    const submitted = await submit(submission, {
      lineage,
      isRepeat: (record) =>
        record.kind === CYCLE_KIND &&
        record.cycle.number === name.number &&
        saysTheSame(record.result, draft),
      encode: claim.encode,
      conflict: () => conflict,
      // Words that were piped cannot be given again, but the pending record has them.
      retry: options.feedback === undefined ? commandToRepeat(job) : undefined,
    });
    return receipt(job, claim, submitted);
  } catch (error) {
    if (error !== conflict || repeated) throw error;
    return writeNext(job, name.number);
  }
}
