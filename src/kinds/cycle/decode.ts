import { objectId } from "../../git/objects.js";
import { sharedAuthority } from "../../records/encode.js";
import { identityHash, sha256 } from "../../records/identity.js";
import type { RecordWithResult } from "../../records/record.js";
import { type Annex, FORMAT } from "../../records/schema.js";
import { EMPTY_REQUEST, sealBundle } from "../../records/snapshot.js";
import { termsOf } from "../../records/terms.js";
import { toStamp, UNDATED } from "../../records/time.js";
import { type CycleContent, readCycle } from "./content.js";
import { CYCLE_KIND, type CycleName, cycleAddress, cycleLineage, cycleSubject } from "./name.js";

export type CycleRecord = RecordWithResult<"review-cycle", CycleContent> & { cycle: CycleName };

function headline({ number }: CycleName, { verdict, cause, wraps_cycle }: CycleContent): string {
  return `cycle ${number}, ${verdict}${cause ? `: ${cause}` : ""}${wraps_cycle ? "; it wraps an earlier cycle" : ""}`;
}

/**
 * A cycle file as a record. The file keeps its users' format, so its authority block and annex are
 * derived: it is a bundle of itself, and its run is its number, which the anchor then makes unique.
 */
export function decodeCycle(path: string, name: CycleName, bytes: Buffer): CycleRecord {
  const result = readCycle(bytes);
  const lineage = cycleLineage(name);
  const runId = identityHash(`${CYCLE_KIND}-run`, [lineage, String(name.number)]);
  // A cycle that does not say when it was written sorts first.
  const reviewedAt = result.reviewed_at === null ? UNDATED : toStamp(new Date(result.reviewed_at));
  const [subject, locator, reviewer] = [cycleSubject(name), cycleAddress(name), result.reviewer_agent];
  const manifest = [{ path, sha256: sha256(bytes), id: objectId("sha1", "blob", bytes) }];
  const snapshot = sealBundle(locator, manifest, null, []);
  const placement = { reviewedAt, allowedPaths: [path] };
  const head = { lineage, runId, ordinal: null, previous: null, reviewedAt, subject, reviewer };
  const authority = { ...sharedAuthority(lineage, runId, snapshot, placement), kind: CYCLE_KIND, result };
  const about = { subject, manifest, previous_report_sha256: null, request: EMPTY_REQUEST, reviewer };
  const annex: Annex = { format: FORMAT, ...about, headline: headline(name, result) };
  return {
    kind: CYCLE_KIND,
    cycle: name,
    ...head,
    allowedPaths: [path],
    result,
    authority,
    annex,
    terms: termsOf(annex),
  };
}
