import { readBytes } from "../../git/objects.js";
import { hasCode } from "../../util/errors.js";
import { type Ledger, type RepositoryOptions, withLedger } from "../ledger.js";
import { indexLedger } from "./find.js";
import { type Located, locateRecord, looseRecord, readRecordFile, recordNotFound } from "./locate.js";
import type { RecordFileSet } from "./store.js";

export interface RecordOptions extends RepositoryOptions {
  /** A record's path, or the start of its SHA-256. */
  record: string;
}

export interface OpenedRecord extends Located {
  /** Null for a file that no ledger holds. */
  ledger: Ledger | null;
  /** The records among which it was found. */
  index?: RecordFileSet;
  bytes(): Promise<Buffer>;
  /** The file at that path on disk, if there is one. */
  onDisk: Buffer | null;
}

/** Opens a record in the ledger, or else as a file on disk, which needs no repository. */
export async function withRecord<T>(
  options: RecordOptions,
  work: (opened: OpenedRecord) => Promise<T>,
  indexOf: (ledger: Ledger) => Promise<RecordFileSet> = indexLedger,
): Promise<T> {
  const name = options.record;
  const onDisk = readRecordFile(options.cwd ?? process.cwd(), name);
  const loose = (bytes: Buffer): Promise<T> =>
    work({ ...looseRecord(name, bytes), ledger: null, bytes: async () => bytes, onDisk });
  try {
    return await withLedger(options, async (ledger) => {
      const index = await indexOf(ledger);
      const located = await locateRecord(ledger, name, index);
      const { objects } = ledger.repo;
      if (located)
        return work({
          ...located,
          ledger,
          index,
          bytes: () => readBytes(objects, located.entry.blob),
          onDisk,
        });
      if (onDisk) return loose(onDisk);
      throw recordNotFound(name, "is neither the path of a record nor the start of one's SHA-256");
    });
  } catch (error) {
    if (onDisk && hasCode(error, "not_a_repository")) return loose(onDisk);
    throw error;
  }
}
