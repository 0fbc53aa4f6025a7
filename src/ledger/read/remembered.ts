// Commands that show the whole ledger take each record from the index once it has been checked in full.

import type { Repository } from "../../git/repository.js";
import { checkedEarlier } from "../../records/decode.js";
import { layoutOf } from "../../records/registry.js";
import type { Annex } from "../../records/schema.js";
import type { Policy } from "../../settings/policy.js";
import { fileName } from "../../util/paths.js";
import type { Lineage } from "../lineage.js";
import { lineagesOf } from "../trust.js";
import { IndexTable } from "./index-table.js";
import type { Indexed } from "./outlines.js";
import type { RecordFile, StoredRecord } from "./store.js";
import { prefixOf, readGroups } from "./store.js";

/** What the index keeps of a valid record. The rest follows from it. */
interface Kept {
  authority: unknown;
  annex: Annex;
  /** By blob, the keys of its good signatures. */
  keys?: Record<string, string>;
}

/** A record is valid under its own name only. */
function keyOf({ blob, path, signatures = [] }: RecordFile): string {
  return [blob, fileName(path), ...signatures.map((file) => file.blob)].join(" ");
}

/** As `readLineages`, but only a lineage with a record that the index lacks is read from Git. */
export async function rememberedLineages(
  repo: Repository,
  groups: readonly RecordFile[][],
  policy: Policy,
): Promise<Lineage[]> {
  const table = IndexTable.of<Kept>(repo, "records");
  const isKnown = (files: readonly RecordFile[]): boolean =>
    files.every((file) => file.indexed?.outline && table.get(keyOf(file)));
  const read = new Map<string, StoredRecord[]>();
  const unknown = groups.filter((files) => !isKnown(files));
  await readGroups(repo.objects, unknown, (group) => read.set(prefixOf(group), group), {
    checksObjectIds: true,
  });

  // A workflow's report has no annex, and what it covers depends on commits that may yet be fetched.
  const learnt = [...read.values()].flat().flatMap((stored): [string, Kept][] => {
    const { record, signedBy } = stored;
    const keys = signedBy && Object.fromEntries(signedBy.map(({ key, file }) => [file.blob, key]));
    const isKept = record?.annex && !layoutOf(stored.path).isShared && !table.get(keyOf(stored));
    return isKept && record.annex
      ? [[keyOf(stored), { authority: record.authority, annex: record.annex, keys }]]
      : [];
  });
  table.add(learnt);

  const fromIndex = (file: RecordFile): StoredRecord => {
    const { authority, annex, keys } = table.get(keyOf(file)) as Kept;
    const record = checkedEarlier(file.path, authority, annex);
    const signedBy = file.signatures?.flatMap((one) =>
      keys?.[one.blob] ? [{ key: keys[one.blob] as string, file: one }] : [],
    );
    return { ...file, sha256: (file.indexed as Indexed).sha256, record, fault: null, signedBy };
  };
  return groups
    .filter((files) => files.length > 0)
    .flatMap((files) => lineagesOf(read.get(prefixOf(files)) ?? files.map(fromIndex), policy));
}
