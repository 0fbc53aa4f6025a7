// What each anchor's commit and each record's blob holds. An object id never comes to mean anything else,
// so after a write only the new objects are read.

import { glanceAt } from "../facts/first-look.js";
import { objectId } from "../git/objects.js";
import type { AnchorContent } from "../ledger/anchors.js";
import type { Ledger } from "../ledger/ledger.js";
import { FEWEST_RECORDS_CACHED, readCache, writeCache } from "../ledger/read/cache.js";
import { indexLedger } from "../ledger/read/find.js";
import type { Glance, RecordIndex } from "../ledger/read/store.js";
import { sha256 } from "../record/identity.js";

interface Catalogue {
  anchors: [commit: string, content: AnchorContent][];
  blobs: [blob: string, glance: Glance][];
}

const NAME = "catalogue";

/** The ledger's index, with a glance at every record that can be read. */
export async function catalogueLedger(ledger: Ledger): Promise<RecordIndex> {
  const { repo } = ledger;
  const saved = readCache<Catalogue>(repo, NAME);
  const [anchors, blobs] = [new Map(saved?.anchors), new Map(saved?.blobs)];
  const index = await indexLedger(ledger, { knownAnchors: anchors });
  const files = index.files();
  for (const file of files) file.glance = blobs.get(file.blob) ?? file.glance;

  const unseen = files.filter(({ glance }) => !glance);
  let isNew = files.some((file) => file.anchors.some(({ commit }) => !anchors.has(commit)));
  await repo.objects.readEach(
    unseen.map(({ blob }) => blob),
    (object, at) => {
      const file = unseen[at];
      // A corrupt object may yet be mended.
      if (!object?.bytes || objectId(repo.layout.format, object.type, object.bytes) !== file?.blob) return;
      file.glance = { ...glanceAt(object.bytes), sha256: sha256(object.bytes) };
      isNew = true;
    },
  );
  if (isNew && files.length >= FEWEST_RECORDS_CACHED) {
    const catalogue: Catalogue = {
      anchors: files.flatMap((one) =>
        one.anchors.map(({ commit, reportCommit, retainedRef, file, isSigned }) => [
          commit,
          { reportCommit, retainedRef, file, isSigned },
        ]),
      ),
      blobs: files.flatMap(({ blob, glance }) => (glance?.sha256 ? [[blob, glance]] : [])),
    };
    writeCache(repo, NAME, catalogue);
  }
  return index;
}
