import { walkHistory } from "../../git/history.js";
import { listRefs } from "../../git/refs.js";
import { isAnchorRef } from "../anchors.js";
import type { Ledger } from "../ledger.js";
import { assembleLineage } from "../lineage.js";
import { type Located, namedBy } from "./locate.js";
import { RecordIndex, readGroups } from "./store.js";

/** Refs that are no part of anyone's history. */
export function isHistoryRef(name: string): boolean {
  return !isAnchorRef(name) && !/^refs\/(?:stash$|notes\/|replace\/)/.test(name);
}

/** Finds a record that the ledger no longer holds, in any commit of any ref. */
export async function locateInHistory(ledger: Ledger, name: string): Promise<Located | null> {
  const { repo } = ledger;
  const hasName = namedBy(ledger, name);
  const tips = (await listRefs(repo, [])).filter((ref) => isHistoryRef(ref.name)).map(({ id }) => id);
  const index = new RecordIndex();
  await walkHistory(repo, tips, ({ changes }) => {
    for (const { path, new_mode, new_id } of changes) index.add({ path, mode: new_mode, id: new_id });
  });
  let located: Located | null = null;
  await readGroups(repo.objects, index.byLineage().values(), (group) => {
    const isNamed = ({ path, sha256 }: { path: string; sha256: string }): boolean =>
      hasName({ path }) || (name.length >= 8 && sha256.startsWith(name.toLowerCase()));
    if (located || !group.some(isNamed)) return;
    const lineage = assembleLineage(group);
    // History comes newest first, so the last is the record as it was written.
    const member = lineage.members.findLast(isNamed);
    located = member ? { member, lineage } : null;
  });
  return located;
}
