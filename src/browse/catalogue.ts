// The ledger's index, and what each record's blob holds. While no ref moves it is used as it is. After that, only new
// objects are read, since an object id never comes to mean anything else.

import { glanceAt } from "../facts/first-look.js";
import { objectId } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import type { Ledger } from "../ledger/ledger.js";
import { FEWEST_RECORDS_CACHED, readCache, writeCache } from "../ledger/read/cache.js";
import { indexLedger } from "../ledger/read/find.js";
import { type RecordFile, RecordIndex } from "../ledger/read/store.js";
import { sha256 } from "../record/identity.js";
import { inBackground } from "../support/errors.js";
import { repositoryState, type WorkedOut } from "./remembered.js";

interface Catalogue {
  state: string;
  files: RecordFile[];
}

const NAME = "catalogue";

async function glanceAtEach({ objects, layout }: Repository, files: readonly RecordFile[]): Promise<void> {
  await objects.readEach(
    files.map(({ blob }) => blob),
    (object, at) => {
      const file = files[at];
      // A corrupt object may yet be mended.
      if (object?.bytes && objectId(layout.format, object.type, object.bytes) === file?.blob)
        file.glance = { ...glanceAt(object.bytes), sha256: sha256(object.bytes) };
    },
  );
}

/** The ledger's index, with a glance at every record that can be read. */
export async function catalogueLedger(ledger: Ledger): Promise<RecordIndex> {
  const { repo } = ledger;
  const asking = inBackground(repositoryState(ledger));
  const saved = readCache<Catalogue>(repo, NAME);
  const [known, state] = [saved?.files ?? [], await asking];
  if (saved?.state === state) {
    const index = new RecordIndex();
    for (const file of known) index.adopt(file);
    return index;
  }

  const knownAnchors = new Map(known.flatMap(({ anchors }) => anchors.map((one) => [one.commit, one])));
  const glances = new Map(known.flatMap(({ blob, glance }) => (glance?.sha256 ? [[blob, glance]] : [])));
  const index = await indexLedger(ledger, { knownAnchors });
  const files = index.files();
  for (const file of files) file.glance = glances.get(file.blob) ?? file.glance;
  await glanceAtEach(
    repo,
    files.filter(({ glance }) => !glance),
  );
  if (files.length >= FEWEST_RECORDS_CACHED && (await repositoryState(ledger)) === state)
    writeCache(repo, NAME, { state, files } satisfies Catalogue);
  return index;
}

/** An answer that was worked out from a catalogued index. */
export function workedOutFrom<T>(index: RecordIndex, answer: T): WorkedOut<T> {
  const files = index.files();
  return { answer, records: files.length, hasUnreadable: files.some(({ glance }) => !glance?.sha256) };
}
