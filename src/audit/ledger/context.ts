import type { RepositoryReader } from "../../git/reader.js";
import type { RecordFile, StoredRecord } from "../../ledger/read/store.js";
import type { Policy } from "../../settings/policy.js";
import type { Settings } from "../../settings/settings.js";
import { addTo } from "../../util/groups.js";
import type { AuditCode, AuditProblem } from "./result.js";
import type { History } from "./trails.js";

/** A record as it was written, and the copies that have taken its name. */
export interface Tampered {
  original: RecordFile;
  altered: (Pick<StoredRecord, "sha256" | "fault"> & { copy: RecordFile })[];
}

/** What every check of an audit reads from and reports to. */
export interface Audit {
  reader: RepositoryReader;
  settings: Settings;
  /** HEAD's, with those before it, or else with the auditor's own signers. */
  policy: Policy;
  history: History;
  report(code: AuditCode, path: string, message: string): void;
  warnings: string[];
  /** The paths of the records that something could not be checked for, by what that is. */
  unseen: Map<string, string[]>;
  /** Whether a missing record may simply not have been fetched. */
  isPartial: boolean;
  /** The hashes of the records that a ledger branch says were never published. */
  heldBack: ReadonlySet<string>;
  /** What would be a problem in a complete clone. */
  unfetched: AuditProblem[];
  /** The records that history has changed or removed. */
  tampered: Tampered[];
  /** Checks that need to read more. They run once every record has been read. */
  later: (() => Promise<void>)[];
}

export function noteUnseen(audit: Audit, what: string, path: string): void {
  addTo(audit.unseen, what, path);
}

/** What later checks need of a record, so that the record itself can be let go. */
export interface AuditedRecord {
  copy: RecordFile;
  sha256: string;
  allowedPaths: readonly string[];
  /** The fingerprints of the keys that have signed it, beside it. */
  keys: readonly string[];
}
