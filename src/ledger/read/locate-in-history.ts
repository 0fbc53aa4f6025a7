import { walkHistory } from "../../git/history.js";
import { listRefs } from "../../git/refs.js";
import { isAnchorRef } from "../anchors.js";
import type { Ledger } from "../ledger.js";
import { policyWithPast } from "../team-policy.js";
import { readLineages } from "./find.js";
import { type Located, namedBy } from "./locate.js";
import { addOutlines } from "./outlines.js";
import { type RecordFile, RecordFileSet } from "./store.js";

/** Refs that are no part of anyone's history. */
export function isHistoryRef(name: string): boolean {
  return !isAnchorRef(name) && !/^refs\/(?:stash$|notes\/|replace\/)/.test(name);
}

/** Finds a record that the ledger no longer holds, in any commit of any ref. */
export async function locateInHistory(ledger: Ledger, name: string): Promise<Located | null> {
  const { repo } = ledger;
  const hasName = namedBy(ledger, name);
  const tips = (await listRefs(repo, [])).filter((ref) => isHistoryRef(ref.name)).map(({ id }) => id);
  const index = new RecordFileSet();
  await walkHistory(repo, tips, ({ changes }) => {
    for (const { path, new_mode, new_id } of changes) index.add({ path, mode: new_mode, id: new_id });
  });
  const isNamed = (file: { path: string; sha256: string }): boolean =>
    hasName(file) || (name.length >= 8 && file.sha256.startsWith(name.toLowerCase()));
  await addOutlines(repo, index.files());
  const mayHoldIt = (files: RecordFile[]): boolean =>
    files.some(({ path, indexed }) => isNamed({ path, sha256: indexed?.sha256 ?? "" }));
  const lineages = await readLineages(ledger, [...index.byLineage().values()].filter(mayHoldIt), {
    policy: await policyWithPast(ledger),
  });
  const lineage = lineages.find(({ entries }) => entries.some(isNamed));
  // History comes newest first, so the last is the record as it was written.
  const entry = lineage?.entries.findLast(isNamed);
  return lineage && entry ? { entry, lineage } : null;
}
