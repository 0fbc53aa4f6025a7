// Records for plain-data scenarios. Each is encoded and read back by the source, so a wrong key is refused.
import { decodeRecord } from "../../../src/records/decode.js";
import { encodeRecord, reportAuthority, resultAuthority } from "../../../src/records/encode.js";
import { deliveryLineage, sha256 } from "../../../src/records/identity.js";
import { FORMAT } from "../../../src/records/schema.js";
import { EMPTY_REQUEST } from "../../../src/records/snapshot.js";
import { placeRecord } from "../../../src/settings/layout.js";
import { DEFAULT_SETTINGS } from "../../../src/settings/settings.js";

const LAYOUT = { ...DEFAULT_SETTINGS, navigation: "none", log: null };

/** A report has `ordinal` and `findings`, and any other kind a `result`. `notes` are keys of the annex. */
export function makeRecord({ kind, goal, snapshot, time, previous, request, notes, ...content }) {
  const lineage = deliveryLineage(goal);
  const naming = { kind, subject: goal, lineage, snapshotHash: snapshot.snapshot_hash };
  const placement = placeRecord(LAYOUT, { ...naming, now: new Date(time), taken: [] });
  const authority =
    kind === "review-report"
      ? reportAuthority({ ...content, lineage, goal, snapshot, validation: [] }, placement)
      : resultAuthority({ ...content, kind, lineage, snapshot, notes }, placement);
  const annex = {
    format: FORMAT,
    subject: goal,
    manifest: snapshot.manifest,
    previous_report_sha256: previous?.blob ?? null,
    request: { ...EMPTY_REQUEST, ...request },
    reviewer: content.result?.owner ?? null,
    ...notes,
  };
  const [path] = placement.allowedPaths;
  const bytes = encodeRecord(kind, placement, authority, "# A record", annex);
  const { record, fault } = decodeRecord(path, bytes);
  if (fault) throw new Error(`The scenario's ${kind} is no record: ${fault.message}`);
  // Here a record's blob is named by its SHA-256, as `PlainClone` expects.
  return { path, blob: sha256(bytes), record };
}
