import { objectId } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { FILE_MODE } from "../../git/tree.js";
import { sha256 } from "../../records/identity.js";
import { parseRecordName } from "../../records/name.js";
import type { RecordOutline } from "../../records/outline.js";
import { outlineIn, outlineOf } from "../../records/outline.js";
import { findKind } from "../../records/registry.js";
import { IndexTable } from "./index-table.js";
import type { RecordFile } from "./store.js";
import { RecordFileSet, readGroups } from "./store.js";

/** What the index keeps of a record's bytes. */
export interface Indexed {
  sha256: string;
  /** Null for a file that is no readable record. */
  outline: RecordOutline | null;
}

/** Gives each file its outline. Only those that the index lacks are read. */
export async function addOutlines(repo: Repository, files: readonly RecordFile[]): Promise<void> {
  const table = IndexTable.of<Indexed>(repo, "outlines");
  for (const file of files) file.indexed ??= table.get(file.blob);

  const unread = files.filter(({ indexed }) => !indexed);
  const learnt: [string, Indexed][] = [];
  await repo.objects.readEach(
    unread.map(({ blob }) => blob),
    (object, at) => {
      const file = unread[at] as RecordFile;
      const isWhole = object?.bytes && objectId(repo.layout.format, object.type, object.bytes) === file.blob;
      const isKnownKind = findKind(parseRecordName(file.path)?.kind ?? "") !== undefined;
      const outline = isKnownKind && isWhole && object.bytes && outlineIn(object.bytes);
      if (!outline || !object.bytes) return;
      file.indexed = { sha256: sha256(object.bytes), outline };
      learnt.push([file.blob, file.indexed]);
    },
  );
  table.add(learnt);

  // These depend on more than their bytes: on their names, or on commits that may yet be fetched. So none is kept.
  const rest = new RecordFileSet();
  for (const file of unread.filter(({ indexed }) => !indexed)) rest.adopt(file);
  await readGroups(repo.objects, rest.byLineage({ everyVersion: true }).values(), (group) => {
    for (const { path, blob, sha256, record } of group) {
      const file = rest.add({ path, id: blob, mode: FILE_MODE }) as RecordFile;
      file.indexed = { sha256, outline: record && outlineOf(record) };
    }
  });
}
