// A leak must not be published because its withdrawal is on a branch that is yet to be merged, or was deleted.

import { walkFilesNamed } from "../../git/named-files.js";
import type { Ledger } from "../../ledger/ledger.js";
import { indexLedger } from "../../ledger/read/find.js";
import { addOutlines } from "../../ledger/read/outlines.js";
import { type RecordFile, RecordFileSet, readGroups } from "../../ledger/read/store.js";
import { parseRecordName } from "../../records/name.js";
import { isRecordPath } from "../../settings/layout.js";

/** Adds to `index` those of `copies` that withdraw one of its records. */
export async function adoptWithdrawals(
  { repo }: Ledger,
  index: RecordFileSet,
  copies: readonly RecordFile[],
): Promise<void> {
  const overrides = copies.filter(
    (copy) => parseRecordName(copy.path)?.kind === "override" && !index.has(copy),
  );
  if (overrides.length === 0) return;
  const counted = index.filesByName();
  const byBlob = new Map(overrides.map((copy) => [copy.blob, copy]));
  await readGroups(repo.objects, [overrides], (group) => {
    for (const { record, blob } of group) {
      const isWithdrawal = record?.kind === "override" && record.result.form === "withdraw";
      if (isWithdrawal && counted.has(record.result.record_name)) index.adopt(byBlob.get(blob) as RecordFile);
    }
  });
  await addOutlines(repo, index.files());
}

/** The ledger's records, and every withdrawal of one that any branch of this clone has ever had. */
export async function indexWithWithdrawals(ledger: Ledger): Promise<RecordFileSet> {
  const { repo, settings } = ledger;
  const found = new RecordFileSet();
  const [index] = await Promise.all([
    indexLedger(ledger),
    walkFilesNamed(repo, "*-override.md", (file) => {
      if (isRecordPath(settings, file.path)) found.add(file);
    }),
  ]);
  await adoptWithdrawals(ledger, index, found.files());
  return index;
}
