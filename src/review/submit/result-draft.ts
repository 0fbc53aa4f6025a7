import { resolveVerdict } from "../../gate/rules/record-verdict.js";
import { STANDING_WORDS } from "../../gate/words.js";
import type { Ledger } from "../../ledger/ledger.js";
import { type Lineage, ofKind, runHolder } from "../../ledger/lineage.js";
import type { FoundLineage } from "../../ledger/read/find.js";
import { entriesOfBoth } from "../../ledger/read/find.js";
import { type EncodedRecord, validateEncoded } from "../../ledger/write/pending.js";
import {
  encodeRecord,
  type Placement,
  type ResultFields,
  resultAuthority,
  resultRunId,
} from "../../records/encode.js";
import type { Objection } from "../../records/kind.js";
import type { LedgerRecord, RecordKind } from "../../records/record.js";
import { kindOf, storageOf } from "../../records/registry.js";
import { reviewedSection } from "../../records/reviewed-section.js";
import { type Annex, FORMAT } from "../../records/schema.js";
import type { TargetRequest } from "../../records/snapshot.js";
import { stampToText } from "../../records/time.js";
import { type NewRecord, placeRecord } from "../../settings/layout.js";
import { hasPrettierSettings } from "../../settings/prettier.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue, refusal, requireNoProblems } from "../../util/errors.js";
import { inline } from "../../util/markdown.js";
import { credentialProblems } from "../../util/schema-check.js";
import { shortHash, sortedJson, words } from "../../util/text.js";
import { rerollOf } from "./document-reroll.js";
import type { RecordDraft } from "./submit.js";

/** A record of any kind that is a result and a page: all but five-lens reports and files in a format of their own. */
export interface ResultContent extends Omit<ResultFields, "lineage"> {
  /** The goal, or the id of the reviewed document. */
  subject: string;
  request: TargetRequest;
  reviewer: string | null;
  /** Who asked for the review, where that must be someone else. */
  requester?: string;
  /** The outcome in a few words, for navigation and the commit message. */
  headline: string;
  /** The top of the page, from its title on. The files and hashes are added below it. */
  page: string;
  warnings?: string[];
  now?: Date;
}

const MOST_EARLIER = 5;

/** Only the verdicts are quoted, since an earlier record may be withdrawn for leaking something. */
function earlierVerdicts(lineage: Lineage, kind: RecordKind): string[] {
  const earlier = ofKind(lineage.records, kind).reverse();
  const named = earlier.slice(0, MOST_EARLIER).map((entry) => {
    const { verdict, overridden } = resolveVerdict(entry, lineage);
    const time = stampToText(entry.record.reviewedAt);
    return `${inline(words(verdict))}${overridden ? ", passed by a decision" : ""} (report ${shortHash(entry.sha256)}, ${time})`;
  });
  if (earlier.length > named.length) named.push(`and ${earlier.length - named.length} before that`);
  const title = earlier.length > 1 ? "Earlier verdicts, the newest first" : "Earlier verdict";
  return named.length > 0 ? [`**${title}:** ${named.join("; ")}.`] : [];
}

export function encodeResult(ledger: Ledger, lineage: FoundLineage, content: ResultContent): EncodedRecord {
  const { kind, subject, snapshot, reviewer, request, requester, headline, warnings } = content;
  const placement = placeIn(ledger, lineage, content);
  const authority = resultAuthority({ ...content, lineage: lineage.id }, placement);
  const [title = "", verdict = "", ...rest] = content.page.trim().split("\n\n");
  const page = [
    title,
    verdict,
    ...(storageOf(kind).mode === "standalone" ? earlierVerdicts(lineage, kind) : []),
    ...rest,
    reviewedSection(authority, snapshot, { reviewer }),
  ].join("\n\n");
  const previous = lineage.records.findLast(({ record }) => storageOf(record.kind).isChained);
  const annex: Annex = {
    format: FORMAT,
    subject,
    manifest: snapshot.manifest,
    previous_report_sha256: previous?.sha256 ?? null,
    request,
    reviewer,
    requester: requester || undefined,
    headline,
    warnings: warnings?.length ? warnings : undefined,
    ...content.notes,
  };
  return validateEncoded(
    placement.allowedPaths[0] ?? "",
    encodeRecord(kind, placement, authority, page, annex),
  );
}

type Nameable = Pick<NewRecord, "kind" | "subject"> & Pick<ResultContent, "snapshot" | "now">;

export function placeIn({ repo, settings }: Ledger, lineage: FoundLineage, record: Nameable): Placement {
  const { snapshot, now = new Date() } = record;
  const taken = entriesOfBoth(lineage).map(({ path }) => path);
  const needsGuard = settings.ref === null && hasPrettierSettings(repo.layout.root);
  return placeRecord(settings, {
    ...record,
    lineage: lineage.id,
    snapshotHash: snapshot.snapshot_hash,
    now,
    taken,
    needsGuard,
  });
}

type KindAndResult = Pick<ResultContent, "result"> & { kind: RecordKind };

/** Why the results in a lineage rule out one more of a kind, if its rules say so. */
export function objectionTo({ records }: Lineage, { kind, result }: KindAndResult): Objection | null {
  const earlier = ofKind(records, kind).flatMap(({ record }) => ("result" in record ? [record.result] : []));
  return kindOf({ kind }).document?.objection?.(result, earlier) ?? null;
}

export function isResultOf(record: LedgerRecord, { kind, result }: KindAndResult): boolean {
  return record.kind === kind && "result" in record && sortedJson(record.result) === sortedJson(result);
}

/** The same result on the same snapshot is the same record. */
export function resultDraft(ledger: Ledger, lineage: FoundLineage, content: ResultContent): RecordDraft {
  const problems = credentialProblems(content.result);
  requireNoProblems(problems, "Take the credential out, then run the same command again.");
  const runId = resultRunId({ ...content, lineage: lineage.id });
  return {
    lineage,
    isRepeat: (record) => record.runId === runId,
    admit() {
      const known = runHolder(lineage, { runId });
      if (known) {
        const hint = `See why with ${mention("show", shortHash(known.sha256))}.`;
        const message = `This very record is in the ledger already, and is ${STANDING_WORDS[known.standing]}.`;
        throw refusal("same_run_conflict", message, hint);
      }
      const objection = objectionTo(lineage, content);
      if (objection) throw invalidValue(objection.path, objection.message, objection.hint);
      const reroll = rerollOf(lineage, content);
      if (reroll) throw reroll();
    },
    encode: () => encodeResult(ledger, lineage, content),
    conflict(keptAt) {
      const message = `This record's backup ref exists, and cannot be read. The record is kept at ${keptAt}.`;
      return refusal("damaged_record", message, `Find the cause with ${mention("audit")}.`);
    },
  };
}
