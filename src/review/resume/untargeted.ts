// Records that follow no target, such as an override or a review of a document, are true whatever the work tree holds.

import { resolveVerdict } from "../../gate/rules/record-verdict.js";
import { type Ledger, pathFromHere } from "../../ledger/ledger.js";
import { findLineage, sideWith } from "../../ledger/read/find.js";
import { locateRecord, recordNotFound } from "../../ledger/read/locate.js";
import { destinationFlags } from "../../ledger/write/destination.js";
import {
  type IntactPending,
  isIntact,
  type KeptRecord,
  listPending,
  recordIn,
} from "../../ledger/write/pending.js";
import { deliveryLineage } from "../../records/identity.js";
import { lineageKey } from "../../records/name.js";
import { labelOf } from "../../records/record.js";
import { storageOf } from "../../records/registry.js";
import { seeHelp } from "../../util/commands/hints.js";
import { spell } from "../../util/commands/spell.js";
import { invalidValue } from "../../util/errors.js";
import { compareUtf8 } from "../../util/paths.js";
import { envelopeOf } from "../submit/envelope.js";
import { submitStored } from "../submit/stored.js";
import type { Submission } from "../submit/submission.js";
import type { SubmitResult } from "../submit/submit.js";
import { readRun } from "../target/open-run.js";
import type { Resumed, ResumeOptions } from "./resume.js";

/** The record that `--record` names, pending or else retained. */
async function namedRecord({ ledger, options }: Submission, name: string): Promise<KeptRecord> {
  const [pending, another] = listPending(ledger.repo)
    .filter(isIntact)
    .filter(({ sha256 }) => name.length >= 4 && sha256.startsWith(name.toLowerCase()));
  const retained = pending ? null : await locateRecord(ledger, name);
  const counted = retained?.lineage.records.find((one) => one === retained.entry);
  const found = another ? null : (pending ?? counted);
  if (!found)
    throw recordNotFound(name, "does not name one record that is unfinished, or is in the ledger and counts");
  const record = recordIn(found);
  if (!storageOf(record.kind).followsTarget) return found;

  const file = record.terms.request.files.map((path) => pathFromHere(ledger.repo, path));
  const named = record.authority.mode === "delivery" ? { goal: record.subject } : { file };
  const message = `is a ${labelOf(record)}, which goes by --goal or --file`;
  const command = spell("resume", named, { head: record.terms.request.head }, destinationFlags(options), {
    sign: options.sign,
  });
  throw invalidValue("--record", message, `Run \`${command}\`.`);
}

/** Retains the record that is named; else this worktree's pending ones of the subject `goal`, or with no target, all. */
export async function finishUntargeted(
  submission: Submission,
  asked: ResumeOptions,
): Promise<SubmitResult[]> {
  const { ledger } = submission;
  const { record: name, goal, handoff, files = [] } = asked;
  const namesOtherTarget = handoff !== undefined || files.length > 0;
  if (name !== undefined && (goal !== undefined || namesOtherTarget))
    throw invalidValue("--record", "cannot be given with --goal, --handoff or --file", seeHelp("resume"));
  const isWanted = ({ isOwn, encoded: { record } }: IntactPending): boolean =>
    isOwn &&
    !storageOf(record.kind).followsTarget &&
    (goal === undefined ? !namesOtherTarget : record.subject === goal);
  const waiting = listPending(ledger.repo).filter(isIntact).filter(isWanted);
  waiting.sort((left, right) => compareUtf8(recordIn(left).reviewedAt, recordIn(right).reviewedAt));

  const done: SubmitResult[] = [];
  for (const stored of name === undefined ? waiting : [await namedRecord(submission, name)]) {
    const lineage = sideWith(await submission.find(recordIn(stored).lineage, "standalone"), stored.sha256);
    done.push(await submitStored(submission, { lineage }, stored));
  }
  return done;
}

/** Whether the goal is also a delivery that has begun. */
export async function namesDelivery(
  ledger: Ledger,
  { goal, handoff, files }: ResumeOptions,
): Promise<boolean> {
  if (goal === undefined) return handoff !== undefined || Boolean(files?.length);
  const id = deliveryLineage(goal);
  const hasBegun = readRun(ledger.repo, lineageKey(id)) !== null || listPending(ledger.repo, id).length > 0;
  return hasBegun || (await findLineage(ledger, id, "delivery")).entries.length > 0;
}

/** With no target, the status is that of the last record that was finished. */
export async function resumedAlone(
  ledger: Ledger,
  last: SubmitResult,
  done: readonly SubmitResult[],
  next?: string,
): Promise<Resumed> {
  const { record } = last.entry;
  const lineage = await findLineage(ledger, record.lineage, "standalone", last.retention.ref);
  return {
    ...envelopeOf(last, { next, warnings: done.flatMap(({ retention }) => retention.warnings ?? []) }),
    goal: record.authority.mode === "delivery" ? record.subject : null,
    review_count: lineage.count || lineage.records.length - lineage.overrides.length,
    repair_count: 0,
    merged: false,
    overridden: resolveVerdict(last.entry, lineage).overridden,
    approved: false,
    changed_since_review: [],
    open_findings: [],
    findings: [],
    mergeable: false,
    alternatives: [],
    retained: done.filter(({ reused }) => !reused).map(({ retention }) => retention.path),
  };
}
