// How the ledger stores a kind of record. Each kind names one of these in its definition.

import { fileName, isInFolder } from "../util/paths.js";
import { parseRecordName } from "./name.js";
import type { LedgerRecord } from "./record.js";

/** What a record's path tells of it. */
export interface NamedRecord {
  /** It may be one that only a later release knows. */
  kind: string;
  lineagePrefix: string;
  /** Its place in its lineage, where files are named by that. */
  number?: number;
}

/** How record files are named, and where they lie. */
export interface FileLayout {
  /** The setting that names their folder. */
  folderSetting: string;
  /** Matches their names in `.gitattributes`. */
  glob: string;
  /** Whether a file of such a name is in its place below that folder. */
  liesIn(path: string, folder: string): boolean;
  /** What every file name of a lineage holds. */
  namePart(lineagePrefix?: string): string | undefined;
  /** Null for a path, or an address, that is not of this layout. */
  read(path: string): NamedRecord | null;
  /** Names a record wherever its folder is moved to. */
  address(path: string): string;
  /** For files in a format of their own: the record that one stands for. */
  decode?(path: string, bytes: Buffer): LedgerRecord;
  /** The navigation and the log list them. */
  isIndexed: boolean;
  /** Other tools write such files too, and edit them in place. */
  isShared: boolean;
}

/** The files in this tool's own record format. */
export const LEDGER_FILES: FileLayout = {
  folderSetting: "dir",
  glob: "*-????????T??????Z-*.md",
  liesIn: isInFolder,
  namePart: (lineagePrefix) => lineagePrefix,
  read: parseRecordName,
  address: fileName,
  isIndexed: true,
  isShared: false,
};

export interface Storage {
  files: FileLayout;
  /** The mode that its records have. Null for either. */
  mode: "delivery" | "standalone" | null;
  /** Its run is a number, so two records can claim one. Any other run is a hash of the result. */
  isNumbered: boolean;
  /** Later records of the lineage name it by its hash. */
  isChained: boolean;
  /** It speaks of a target as it is now, so it goes stale while it is pending. */
  followsTarget: boolean;
  /** A standalone one is kept on the current branch, not on a branch of its own. */
  staysOnBranch: boolean;
  /** It speaks of files alone, so it may go to any remote that has those. Any other record is its own content. */
  isAboutFiles: boolean;
}

/** What most kinds start from: one document, kept on a branch of its own. */
export const DOCUMENT_STORAGE: Storage = {
  files: LEDGER_FILES,
  mode: "standalone",
  isNumbered: false,
  isChained: true,
  followsTarget: false,
  staysOnBranch: false,
  isAboutFiles: false,
};
