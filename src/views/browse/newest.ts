import type { RepositoryOptions } from "../../ledger/ledger.js";
import { withLedger } from "../../ledger/ledger.js";
import { indexLedger, readLineages } from "../../ledger/read/find.js";
import type { RecordFile } from "../../ledger/read/store.js";
import { parseRecordName } from "../../records/name.js";
import { readProgress } from "../../review/target/in-progress.js";
import { findGoal } from "../../review/target/judged.js";
import { reviewCommand } from "../../review/target/next-command.js";
import { mention } from "../../util/commands/spell.js";
import { refusal } from "../../util/errors.js";
import { compareUtf8 } from "../../util/paths.js";

/** The SHA-256 of the newest report of this branch's goal, or else of the newest record of a review in the ledger. */
export function newestReport(options: RepositoryOptions): Promise<string> {
  return withLedger(options, async (ledger) => {
    const { recorded } = await readProgress(ledger);
    const own = recorded.length > 0 && (await findGoal(ledger, recorded.at(-1) ?? "")).reports.at(-1);
    if (own) return own.sha256;

    const stampOf = ({ path }: RecordFile): string => parseRecordName(path)?.reviewedAt ?? "";
    const isReview = ({ path }: RecordFile): boolean =>
      !["override", "approval", "closeout"].includes(parseRecordName(path)?.kind ?? "");
    const groups = [...(await indexLedger(ledger)).byLineage().values()]
      .map((files) => ({ files, stamp: files.filter(isReview).map(stampOf).sort().at(-1) }))
      .filter(({ stamp }) => stamp !== undefined)
      .sort((one, other) => compareUtf8(other.stamp ?? "", one.stamp ?? ""));
    for (const { files } of groups) {
      const newest = (await readLineages(ledger, [files]))
        .map(({ records }) => records.findLast(isReview))
        .find(Boolean);
      if (newest) return newest.sha256;
    }
    throw refusal(
      "record_not_found",
      "There is no report here yet.",
      `Have a change reviewed with ${mention(...reviewCommand(ledger))}.`,
    );
  });
}
