// Records that have not got where they belong: into Git, or to the remote, by what was last fetched from it.

import { listRefs } from "../../git/refs.js";
import { type Ledger, pathFromHere } from "../../ledger/ledger.js";
import type { LedgerEntry } from "../../ledger/lineage.js";
import { forEachLineage, trackingRef } from "../../ledger/read/find.js";
import { mayLeave, type OutgoingRecord, outgoingRecord } from "../../ledger/write/leaving.js";
import { listPending, type Pending } from "../../ledger/write/pending.js";
import { labelOf } from "../../records/record.js";
import { storageOf } from "../../records/registry.js";
import { ledgerBranchOf } from "../../settings/settings.js";
import { mention, spell } from "../../util/commands/spell.js";
import { count, shorten } from "../../util/text.js";
import { note, orFine, problem, type Remark } from "./checks.js";

function checkPending({ repo }: Ledger, { encoded, file, sha256, isOwn }: Pending): Remark {
  if (!encoded)
    return note(`The uncommitted report ${file} was edited after it was saved, and cannot be committed.`);
  const { record } = encoded;
  const { files, head } = record.terms.request;
  const target =
    record.authority.mode === "delivery"
      ? { goal: record.subject }
      : { file: files.map((path) => pathFromHere(repo, path)) };
  const command = spell(
    "resume",
    storageOf(record.kind).followsTarget ? { ...target, head } : { record: sha256 },
  );
  const message = `The ${labelOf(record)} of ${shorten(record.subject, 60)} is saved, but not committed.`;
  return isOwn ? problem(message, command) : note(`${message} Another worktree wrote it; resume it there.`);
}

/** Whether the remote lacks its anchor, or the copy that the ledger branch has here. */
function isUnpublished({ anchors, tips, standing }: LedgerEntry, remote: string, branch: string): boolean {
  if (standing !== "stands") return false;
  const has = (from: string | null): boolean => anchors.some((anchor) => anchor.remote === from);
  return (
    (has(null) && !has(remote)) || (tips.includes(branch) && !tips.includes(trackingRef(remote, branch)))
  );
}

async function checkPublished(ledger: Ledger, remote: string): Promise<Remark[]> {
  const branch = ledgerBranchOf(ledger.settings);
  const outgoing: OutgoingRecord[] = [];
  const unpublished: OutgoingRecord[] = [];
  await forEachLineage(ledger, ({ entries }) => {
    if (!entries.some((entry) => isUnpublished(entry, remote, branch))) return;
    for (const entry of entries) {
      const record = outgoingRecord(entry, remote, false);
      outgoing.push(record);
      if (isUnpublished(entry, remote, branch)) unpublished.push(record);
    }
  });
  const fetched = await listRefs(ledger.repo, [`refs/remotes/${remote}/`]);
  const leaving = await mayLeave(ledger, outgoing, [...new Set(fetched.map(({ id }) => id))]);
  const due = unpublished.filter((record) => leaving.has(record)).length;
  const held = unpublished.length - due;
  const why = `since ${remote} lacks what was reviewed. ${mention("sync")} lists them.`;
  return [
    ...(due > 0
      ? [problem(`${remote} lacks ${count(due, "record")} of work that it has.`, spell("sync"))]
      : []),
    ...(held > 0 ? [note(`This clone holds back ${count(held, "record")}, ${why}`)] : []),
  ];
}

export async function checkRecords(ledger: Ledger, remote: string | null): Promise<Remark[]> {
  const pending = listPending(ledger.repo).map((one) => checkPending(ledger, one));
  if (remote === null) return orFine(pending, "Every report is committed.");
  return orFine(
    [...pending, ...(await checkPublished(ledger, remote))],
    "Every report is committed and published.",
  );
}
