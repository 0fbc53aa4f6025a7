// All that the ledger knows of each kind of record. A kind's rules are in `kinds/`.

import {
  CYCLE_KIND,
  type CycleName,
  cycleAddress,
  cycleLineage,
  parseCycleName,
} from "../kinds/cycle/name.js";
import { fileName, isInFolder } from "../util/paths.js";
import { parseRecordName } from "./name.js";

/** How record files are named, and where they lie. */
export interface FileLayout {
  /** The setting that names their folder. */
  folder: "dir" | "cycles_dir";
  /** Matches their names in `.gitattributes`. */
  glob: string;
  /** Whether a file of such a name is in its place below that folder. */
  liesIn(path: string, folder: string): boolean;
  /** What every file name of a lineage holds. */
  namePart(lineagePrefix?: string): string | undefined;
  /** What a path tells of its record. The kind may be one that only a later release knows. */
  read(path: string): { kind: string; lineagePrefix: string } | null;
  /** Names a record wherever its folder is moved to. */
  address(path: string): string;
  /** The navigation and the log list them. */
  isIndexed: boolean;
  /** Other tools write such files too, and edit them in place. */
  isShared: boolean;
}

const LEDGER_FILES: FileLayout = {
  folder: "dir",
  glob: "*-????????T??????Z-*.md",
  liesIn: isInFolder,
  namePart: (lineagePrefix) => lineagePrefix,
  read: parseRecordName,
  address: fileName,
  isIndexed: true,
  isShared: false,
};

const CYCLE_FILES: FileLayout = {
  folder: "cycles_dir",
  glob: "review-cycle-*.md",
  liesIn: (path, folder) => isInFolder(path, folder) && path.slice(folder.length + 1).split("/").length === 4,
  namePart: () => "review-cycle-",
  read(path) {
    const name = parseCycleName(path);
    return name && { kind: CYCLE_KIND, lineagePrefix: cycleLineage(name) };
  },
  address: (path) => cycleAddress(parseCycleName(path) as CycleName),
  isIndexed: false,
  isShared: true,
};

interface Storage {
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
}

const DOCUMENT: Storage = {
  files: LEDGER_FILES,
  mode: "standalone",
  isNumbered: false,
  isChained: true,
  followsTarget: false,
  staysOnBranch: false,
};

export const STORAGE = {
  "review-report": { ...DOCUMENT, mode: null, isNumbered: true, followsTarget: true },
  closeout: { ...DOCUMENT, mode: "delivery", followsTarget: true },
  approval: { ...DOCUMENT, mode: "delivery", followsTarget: true },
  override: { ...DOCUMENT, mode: null },
  "product-report": DOCUMENT,
  "deal-report": DOCUMENT,
  "contract-report": DOCUMENT,
  "review-cycle": {
    ...DOCUMENT,
    files: CYCLE_FILES,
    isNumbered: true,
    isChained: false,
    staysOnBranch: true,
  },
} satisfies Record<string, Storage>;

export type RecordKind = keyof typeof STORAGE;
/** The kinds whose result is a document of their own shape. */
export type DocumentKindName = Exclude<
  RecordKind,
  "review-report" | "closeout" | "approval" | "override" | "review-cycle"
>;

export const RECORD_KINDS = Object.keys(STORAGE) as RecordKind[];
export const FILE_LAYOUTS = [...new Set(RECORD_KINDS.map((kind) => STORAGE[kind].files))];

/** The layout that a path, or an address, would belong to if it were a record's. */
export function layoutOf(path: string): FileLayout {
  return parseCycleName(path) ? CYCLE_FILES : LEDGER_FILES;
}

export function addressOf(path: string): string {
  return layoutOf(path).address(path);
}

/** What `--gate` and the `gate` key call a kind. A closeout, an approval and an override go by their own name. */
export function kindName(kind: string): string {
  return kind === "review-report" ? "five-lens" : kind.replace(/^review-|-report$/, "");
}
