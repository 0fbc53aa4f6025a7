import { STATEMENT_TYPE } from "../../audit/coverage/statement.js";
import { ABSENT_MODE, SUBMODULE_MODE } from "../../git/tree.js";
import type { PublishedRecord } from "./published.js";

const PREDICATE_TYPE = "urn:review-report:record:v1";

interface Subject {
  name: string;
  digest: Record<string, string>;
}

/** Files, never the commit: a review may cover only part of a commit, or work that is not committed. */
function reviewedFiles({ annex }: PublishedRecord): Subject[] {
  return (annex?.manifest ?? []).flatMap((entry): Subject[] => {
    if ("sha256" in entry) return [{ name: entry.path, digest: { sha256: entry.sha256, gitBlob: entry.id } }];
    if (entry.new_mode === ABSENT_MODE) return [];
    const algorithm = entry.new_mode === SUBMODULE_MODE ? "gitCommit" : "gitBlob";
    return [{ name: entry.path, digest: { [algorithm]: entry.new_id } }];
  });
}

/** An unsigned in-toto Statement, version 1. There is none for a record that is not evidence. */
export function statementsOf(record: PublishedRecord): object[] {
  // An override always passes, so a policy could take its Statement for a pass of the files. So it could that of advice.
  if (!record.authority || record.kind === "override" || record.not_counted) return [];
  const files = reviewedFiles(record);
  // A change that only deletes, or a report with no manifest, has no file to name.
  const snapshot = { name: "snapshot", digest: { sha256: record.authority.snapshot_hash } };
  const subject = files.length > 0 ? files : [snapshot];
  return [{ _type: STATEMENT_TYPE, subject, predicateType: PREDICATE_TYPE, predicate: record }];
}
