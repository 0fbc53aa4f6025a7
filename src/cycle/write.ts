import { join } from "node:path";
import { type CycleDraft, renderCycle, saysTheSame } from "../kinds/cycle/file.js";
import { type Ledger, withLedger } from "../ledger/ledger.js";
import { type DecodedMember, isDecoded } from "../ledger/lineage.js";
import { type FoundLineage, findLineage } from "../ledger/read/find.js";
import { readRecordFile } from "../ledger/read/locate.js";
import { resolveDestination } from "../ledger/write/destination.js";
import { requireRoom } from "../ledger/write/editable.js";
import { type Journal, withJournal } from "../ledger/write/journal.js";
import { withLock } from "../ledger/write/locks.js";
import {
  type Destination,
  type EncodedRecord,
  listPending,
  type Pending,
  savePending,
  validateEncoded,
} from "../ledger/write/pending.js";
import { openIntents, recover } from "../ledger/write/recovery.js";
import type { Retention } from "../ledger/write/retain.js";
import {
  type CycleName,
  cycleAddress,
  cycleLineage,
  cyclePath,
  type WorkPackage,
} from "../record/cycle-name.js";
import { sha256 } from "../record/identity.js";
import { requireWritable } from "../settings/layout.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import {
  asMember,
  type Delivery,
  deliverPending,
  ensureRetained,
  learnFromRemote,
} from "../submit/retention.js";
import { allInputs, ReviewReportError } from "../support/errors.js";
import { writeAtomically } from "../support/files.js";
import { shellFlag, sortedJson } from "../support/text.js";
import { type Cycle, cyclesOf } from "./files.js";
import { type CycleWriteOptions, readDraft, refuseFeedback } from "./input.js";

export interface CycleEnvelope extends Omit<Envelope, "report_commit" | "verified_ref"> {
  cycle_number: number;
  /** `review-cycle://<mission>/<slug>/review-cycle-<N>.md` */
  address: string;
  /** Both null when only the file was written. */
  report_commit: string | null;
  verified_ref: string | null;
}

interface Job {
  ledger: Ledger;
  options: CycleWriteOptions;
  workPackage: WorkPackage;
  draft: CycleDraft;
  delivery: Delivery;
  journal: Journal;
}

/** Writes a work package's next review cycle and commits it. Repeating the newest cycle's command returns that cycle. */
export function writeCycle(options: CycleWriteOptions): Promise<CycleEnvelope> {
  return withLedger(options, async (opened) => {
    const { repo, settings, branch } = opened;
    const [draft, asked] = await allInputs([readDraft(options), resolveDestination(opened, options)]);
    const commits = options.commit !== false;
    const destination: Destination = commits ? asked : { ref: null, remote: null };
    if (commits && !(settings.ref ?? branch ?? asked.ref)) {
      throw new ReviewReportError(
        "retained_ref_approval_required",
        "HEAD is detached, so there is no current branch to commit the cycle on. Nothing was written.",
        { hint: "Make a branch with `git switch -c BRANCH`, or only write the file with --no-commit." },
      );
    }
    // A cycle belongs beside its work package, not on a branch of its own as other standalone records do.
    const ledger = { ...opened, settings: { ...settings, ref: settings.ref ?? branch } };
    const workPackage = { mission: options.mission, slug: options.wpSlug };
    const delivery = { ...destination, retry: retryCommand(options, draft) };
    await recover(repo);
    return withJournal(repo, (journal) =>
      writeNext({ ledger, options, workPackage, draft, delivery, journal }),
    );
  });
}

function retryCommand(options: CycleWriteOptions, draft: CycleDraft): string {
  const flags = {
    "--mission": options.mission,
    "--wp": options.wp,
    "--wp-slug": options.wpSlug,
    "--feedback": options.feedbackFile,
    "--verdict": options.verdict,
    "--reviewer": options.reviewer,
    "--affected-file": draft.affected_files.map(({ path, line_range }) =>
      line_range ? `${path}:${line_range}` : path,
    ),
    "--reproduction-command": options.reproductionCommand,
    "--remote": options.remote,
  };
  return [
    "review-report cycle write",
    ...Object.entries(flags).flatMap(([flag, values]) =>
      [values ?? []].flat().map((value) => shellFlag(flag, value)),
    ),
    ...(options.again ? ["--again"] : []),
    ...(options.push ? ["--push"] : []),
  ].join(" ");
}

/** Old words under a new number would pass for a new review. */
function requireNewWords({ options, draft }: Job, cycles: readonly Cycle[]): void {
  const earlier = cycles.findLast(({ record }) => record?.result.feedback === draft.feedback);
  if (!earlier || options.again) return;
  throw refuseFeedback(
    options,
    `holds the very words of an earlier cycle, ${earlier.path}`,
    "Give this review's own feedback, or add --again to record the same words anew; see `review-report cycle write --help`.",
  );
}

function receipt(
  { options }: Job,
  { name, member, lineage, reused, warnings }: Claim,
  retention: Retention | null,
): CycleEnvelope {
  const unretained = { path: member.path, commit: "", ref: "", changedPaths: [], pushedTo: null };
  const envelope = envelopeOf(member, lineage, retention ?? unretained, {
    reused,
    warnings,
    state: retention ? "review_complete" : "report_retention_pending",
    next: `review-report cycle status ${shellFlag("--mission", options.mission)}`,
  });
  return {
    ...envelope,
    report_commit: retention?.commit ?? null,
    verified_ref: retention?.ref ?? null,
    cycle_number: name.number,
    address: cycleAddress(name),
  };
}

/** The file that an earlier try of this command left behind, else a new one. */
function encodedFor(
  { ledger, options, draft }: Job,
  name: CycleName,
  repeated: Cycle | undefined,
): EncodedRecord {
  const { repo, settings } = ledger;
  const onDisk = repeated && readRecordFile(repo.root, repeated.path);
  if (onDisk) return validateEncoded(repeated.path, onDisk);
  const path = `${settings.cycles_dir}/${cyclePath(name)}`;
  const saved = listPending(repo, cycleLineage(name)).find(
    ({ encoded }) =>
      encoded?.path === path &&
      encoded.record.kind === "review-cycle" &&
      saysTheSame(encoded.record.result, draft),
  );
  return saved?.encoded ?? validateEncoded(path, renderCycle(name, draft, options.now ?? new Date()));
}

/** A withdrawn cycle's number stays used, even when its file has been purged. */
function overriddenNumbers({ overrides }: FoundLineage): number[] {
  return overrides.map(({ record }) =>
    Number(/^review-cycle-(\d+)\.md$/.exec(record.result.record_name)?.[1] ?? 0),
  );
}

function wordsOf({ draft }: Job): string {
  return sha256(sortedJson(draft));
}

/** The numbers that other writers are committing now. One who says the same is a repeat of this command. */
function numbersUnderWay(job: Job): number[] {
  return openIntents(job.ledger.repo).flatMap(({ cycle }) =>
    cycle?.lineage === cycleLineage(job.workPackage) && (job.options.again || cycle.words !== wordsOf(job))
      ? [cycle.number]
      : [],
  );
}

/** A numbered cycle. One that is still to be committed has been saved as pending. */
interface Claim extends Pick<Envelope, "reused" | "warnings"> {
  name: CycleName;
  member: DecodedMember;
  lineage: FoundLineage;
  toCommit?: { pending: Pending; encoded: EncodedRecord };
}

/** `taken` is a number that another writer was quicker to use. */
async function claimNumber(job: Job, taken: number): Promise<Claim> {
  const { ledger, options, workPackage, draft, delivery } = job;
  const { repo } = ledger;
  // These are read first, since a cycle is in the ledger by the time that its writer is gone.
  const underWay = numbersUnderWay(job);
  const lineage = await findLineage(ledger, cycleLineage(workPackage), {
    isDelivery: false,
    refs: [delivery.ref],
  });
  const { cycles, warnings } = cyclesOf(ledger, workPackage, lineage);
  const [slugId] = /^WP\d+/i.exec(workPackage.slug) ?? [];
  if (slugId && slugId.toLowerCase() !== draft.wp_id.toLowerCase())
    warnings.push(`--wp is ${draft.wp_id}, but the cycle is in the folder of ${slugId}.`);
  const newest = cycles.at(-1);
  const isRepeat =
    !options.again &&
    newest?.member?.standing === "stands" &&
    newest.record &&
    saysTheSame(newest.record.result, draft);
  const repeated = isRepeat ? newest : undefined;
  const found = { lineage, reused: repeated !== undefined, warnings };
  if (repeated?.committed && repeated.member && isDecoded(repeated.member))
    return { ...found, name: repeated, member: repeated.member };
  if (!repeated) requireNewWords(job, cycles);

  const name = repeated ?? {
    ...workPackage,
    number: Math.max(newest?.number ?? 0, taken, ...underWay, ...overriddenNumbers(lineage)) + 1,
  };
  const encoded = encodedFor(job, name, repeated);
  const claim = { ...found, name, member: asMember(encoded) };
  if (options.commit !== false) {
    await requireRoom(ledger, encoded, delivery);
    job.journal.note({ cycle: { lineage: lineage.id, number: name.number, words: wordsOf(job) } });
    return { ...claim, toCommit: { pending: await savePending(repo, encoded, delivery), encoded } };
  }
  requireWritable(repo.root, [encoded.path]);
  if (!repeated)
    writeAtomically(join(repo.root, encoded.path), encoded.bytes, {
      stagingFolder: job.journal.folder,
      flush: true,
    });
  return claim;
}

/** The anchor settles a number between clones. Here a lock covers its choice, also for files that are not committed. */
async function writeNext(job: Job, taken = 0): Promise<CycleEnvelope> {
  const { ledger, options, workPackage, delivery } = job;
  const id = cycleLineage(workPackage);
  if (delivery.remote) await learnFromRemote(ledger, delivery.remote, id);
  const lock = ledger.repo.sharedPath("locks", `${id.slice(0, 20)}.lock`);
  const claim = await withLock(ledger.repo, lock, () => claimNumber(job, taken));
  if (options.commit === false) return receipt(job, claim, null);
  if (!claim.toCommit)
    return receipt(job, claim, await ensureRetained(ledger, claim.lineage, claim.member, delivery));
  const { pending, encoded } = claim.toCommit;
  const { name } = claim;
  const delivered = await deliverPending(ledger, pending, encoded, delivery);
  if (!("rival" in delivered)) return receipt(job, { ...claim, reused: false }, delivered);
  if (!claim.reused) return writeNext(job, name.number);
  throw new ReviewReportError(
    "same_run_conflict",
    `The ledger holds another cycle ${name.number} than ${encoded.path}.`,
    {
      hint: `Record these words as the next cycle with \`${delivery.retry} --again\`.`,
    },
  );
}
