import { type GitObject, type ObjectReader, objectId } from "../../git/objects.js";
import {
  FILE_MODE,
  type FileFilter,
  forEachSharedFile,
  isRegularFile,
  TREE_MODE,
  type TreeFile,
  TreeReader,
} from "../../git/tree.js";
import { decodeRecord } from "../../records/decode.js";
import { sha256 } from "../../records/identity.js";
import { type Fault, type FaultCode, type LedgerRecord, workflowOf } from "../../records/record.js";
import { addressOf, fileLayouts, layoutOf } from "../../records/registry.js";
import { signaturePath, signedPath, signingKeyOf } from "../../records/signature.js";
import type { FileLayout } from "../../records/storage.js";
import { recordFolders } from "../../settings/layout.js";
import type { Settings } from "../../settings/settings.js";
import { addTo, groupBy, remember } from "../../util/groups.js";
import { inMiB, LIMITS } from "../../util/limits.js";
import { fileName } from "../../util/paths.js";
import { shortHash } from "../../util/text.js";
import type { Anchor } from "../anchors.js";
import type { Trust } from "../trust.js";
import type { Indexed } from "./outlines.js";
import { addWorkflowManifest } from "./workflow-manifest.js";

export interface Tip {
  /** A full ref name, or `HEAD` when it is detached. */
  ref: string;
  commit: string;
}

/** One version of the file beside a record. Every version is tried, so editing or deleting one takes nothing back. */
export interface SignatureFile {
  blob: string;
  /** The refs whose tips hold it. */
  tips: readonly string[];
}

/** A record file, and everywhere that these same bytes are kept under this name. */
export interface RecordFile {
  path: string;
  blob: string;
  /** The first 12 characters of the lineage that its name claims. */
  lineagePrefix: string;
  anchors: Anchor[];
  /** The refs whose tips hold it. */
  tips: readonly string[];
  /** The refs in whose history a commit has edited or deleted a file of its name, with these bytes on either side. */
  formerTips: readonly string[];
  /** Where a name has had other bytes too: how many of those came before these. */
  version?: number | undefined;
  /** Only reverts of its change have deleted it. */
  isTakenBack?: boolean | undefined;
  indexed?: Indexed | undefined;
  signatures?: readonly SignatureFile[] | undefined;
}

/** A record is its bytes. Exactly one of `record` and `fault` is set. */
export interface StoredRecord extends RecordFile {
  sha256: string;
  record: LedgerRecord | null;
  fault: Fault | null;
  /** Those of its signatures that are of these bytes, each with its key's fingerprint. */
  signedBy?: readonly { key: string; file: SignatureFile }[] | undefined;
  /** It is signed and damaged, and its own bytes give it another name. */
  isMisnamed?: boolean | undefined;
  /** Set under a policy that names its signers. */
  trust?: Trust | undefined;
}

/** One lineage's records. */
export type RecordGroup = readonly StoredRecord[];

export function prefixOf(files: readonly RecordFile[]): string {
  return files[0]?.lineagePrefix ?? "";
}

/** Narrows a search of tips. By default it finds every record. */
export interface TipSearch {
  layouts?: readonly FileLayout[];
  folders?: readonly string[];
  lineagePrefix?: string;
}

/** Empty for a file that is not named like a record. */
export function lineagePrefixOf(path: string): string {
  return shortHash(layoutOf(path).read(path)?.lineagePrefix ?? "");
}

type Named = Pick<RecordFile, "blob" | "lineagePrefix" | "path">;

/** A file's name need not tell its lineage, and two lineages can hold the same bytes. */
function longKey({ blob, lineagePrefix, path }: Named): string {
  return blob + lineagePrefix + fileName(path);
}

const NO_TIPS: readonly string[] = [];

/** Gathers copies, so that the same bytes in several places are read and counted once. */
export class RecordFileSet {
  private readonly copies = new Map<string, RecordFile>();
  private hasLongKeys = false;
  /** By the address of the record that they lie beside. */
  private readonly signatures = new Map<string, SignatureFile[]>();

  /** Nearly all bytes have one name, so the first copy of them goes by its blob alone. */
  private keyOf(copy: Named): string {
    const first = this.copies.get(copy.blob);
    if (!first) return this.hasLongKeys && this.copies.has(longKey(copy)) ? longKey(copy) : copy.blob;
    return first === copy || longKey(first) === longKey(copy) ? copy.blob : longKey(copy);
  }

  /** Gives whether the file is named like a record's signature. */
  private addSignature({ path, id, mode }: TreeFile, tips: readonly string[]): boolean {
    const signed = signedPath(path);
    if (signed === null || !isRegularFile(mode)) return signed !== null;
    const versions = remember(this.signatures, addressOf(signed), (): SignatureFile[] => []);
    const known = versions.find(({ blob }) => blob === id);
    if (known) known.tips = [...new Set([...known.tips, ...tips])];
    else versions.push({ blob: id, tips });
    return true;
  }

  /** Gives a copy, which may be of another index, the signatures that this one has found for its name. */
  withSignatures(copy: RecordFile): RecordFile {
    const found = this.signatures.size > 0 && this.signatures.get(addressOf(copy.path));
    if (found) copy.signatures = found;
    return copy;
  }

  /** The copy for a file, or null when the file is not named like a record. A signature is kept for its record. */
  add(file: TreeFile, tips = NO_TIPS): RecordFile | null {
    const { path, id, mode } = file;
    if (this.addSignature(file, tips)) return null;
    const sameBytes = this.copies.get(id);
    if (sameBytes?.path === path) return sameBytes;
    const lineagePrefix = lineagePrefixOf(path);
    if (!lineagePrefix) return null;
    const copy = { path, blob: id, lineagePrefix, anchors: [], tips: NO_TIPS, formerTips: NO_TIPS };
    if (isRegularFile(mode)) this.adopt(copy);
    return this.copies.get(this.keyOf(copy)) ?? null;
  }

  /** Whether it has the same bytes under the same name as a copy from another index. */
  has(copy: RecordFile): boolean {
    return this.copies.has(this.keyOf(copy));
  }

  /** Takes in a copy from another index, unless it has that one. */
  adopt(copy: RecordFile): void {
    const key = this.keyOf(copy);
    this.hasLongKeys ||= key !== copy.blob;
    if (!this.copies.has(key)) this.copies.set(key, copy);
  }

  /** Gives whether it had that copy. */
  remove(copy: RecordFile): boolean {
    return this.copies.delete(this.keyOf(copy));
  }

  files(): RecordFile[] {
    return Array.from(this.copies.values(), (copy) => this.withSignatures(copy));
  }

  /** The files met so far, by name. */
  filesByName(): Map<string, TreeFile> {
    const files = new Map<string, TreeFile>();
    for (const { path, blob } of this.copies.values())
      files.set(fileName(path), { path, mode: FILE_MODE, id: blob });
    for (const [name, [first]] of this.signatures)
      if (first)
        files.set(signaturePath(name), {
          path: signaturePath(files.get(name)?.path ?? name),
          mode: FILE_MODE,
          id: first.blob,
        });
    return files;
  }

  addAnchors(anchors: readonly Anchor[]): void {
    for (const anchor of anchors) {
      if (!anchor.file) continue;
      if (anchor.signature) this.add(anchor.signature);
      const copy = this.add(anchor.file);
      if (copy) copy.anchors = [...copy.anchors, anchor];
    }
  }

  /** Adds the records in each tip, where the settings keep them. Give HEAD first. */
  async addTips(
    reader: ObjectReader,
    tips: readonly Tip[],
    settings: Settings,
    search: TipSearch = {},
  ): Promise<void> {
    for (const layout of search.layouts ?? fileLayouts()) {
      const folders = search.folders ?? recordFolders(settings, layout);
      const filter = { namePart: layout.namePart(search.lineagePrefix) };
      const isWanted = (path: string): boolean =>
        layoutOf(path) === layout && folders.some((folder) => layout.liesIn(path, folder));
      await this.addFiles(reader, tips, folders, filter, isWanted);
    }
  }

  private async addFiles(
    reader: ObjectReader,
    tips: readonly Tip[],
    folders: readonly string[],
    filter: FileFilter,
    isWanted: (path: string) => boolean,
  ): Promise<void> {
    const trees = new TreeReader(reader);
    const found = await Promise.all(
      tips.map(async ({ commit }) => {
        const tree = await trees.rootOf(commit);
        return Promise.all(folders.map((folder) => trees.find(tree, folder)));
      }),
    );
    const roots = tips.flatMap(({ ref }, index) =>
      (found[index] ?? []).flatMap((folder) =>
        folder?.mode === TREE_MODE ? [{ ...folder, label: ref }] : [],
      ),
    );
    await forEachSharedFile(reader, roots, filter, (file, refs) => {
      if (!isWanted(signedPath(file.path) ?? file.path)) return;
      const copy = this.add(file, refs);
      if (copy) copy.tips = copy.tips.length === 0 ? refs : [...new Set([...copy.tips, ...refs])];
    });
  }

  /** The copies, grouped by lineage, in the order first met. `everyVersion` keeps the older versions of an edited file too. */
  byLineage({ everyVersion = false } = {}): Map<string, RecordFile[]> {
    const groups = new Map<string, RecordFile[]>();
    const shared = [...this.copies.values()].filter(({ path }) => !everyVersion && layoutOf(path).isShared);
    // Of a file that another tool may edit, and that we never anchored, the first version met is the record.
    const files = [...groupBy(shared, ({ path }) => path).values()];
    const unanchored = files.filter((versions) => versions.every(({ anchors }) => anchors.length === 0));
    const older = new Set(unanchored.flatMap((versions) => versions.slice(1)));
    for (const copy of this.copies.values())
      if (!older.has(copy)) addTo(groups, copy.lineagePrefix, this.withSignatures(copy));
    return groups;
  }
}

export function storedFrom(copy: RecordFile, bytes: Buffer): StoredRecord {
  const { record, fault } = decodeRecord(copy.path, bytes);
  const { path, blob, lineagePrefix, anchors, tips, formerTips, version, isTakenBack, indexed } = copy;
  return {
    path,
    blob,
    lineagePrefix,
    anchors,
    tips,
    formerTips,
    version,
    isTakenBack,
    indexed,
    signatures: copy.signatures,
    sha256: sha256(bytes),
    record,
    fault,
  };
}

/** A record that no ledger holds yet, so that it can be judged among those that one does. */
export function unstored({
  path,
  sha256,
  record,
}: Pick<StoredRecord, "path" | "sha256"> & { record: LedgerRecord }): StoredRecord {
  const nowhere = { blob: "", anchors: [], tips: [], formerTips: [] };
  return { ...nowhere, path, lineagePrefix: shortHash(record.lineage), sha256, record, fault: null };
}

/** Adds the keys that have signed a record. `read` has the signatures' bytes, by blob. */
function withKeys(stored: StoredRecord, bytes: Buffer, read: ReadonlyMap<string, Buffer>): StoredRecord {
  if (!stored.signatures) return stored;
  stored.signedBy = stored.signatures.flatMap((file) => {
    const signature = read.get(file.blob);
    const key = signature && signingKeyOf(signature, bytes);
    return key ? [{ key, file }] : [];
  });
  if (stored.fault) stored.isMisnamed = nameWithin(bytes) !== fileName(stored.path);
  return stored;
}

/** The name that a record gives itself, in any format. A signature is of its bytes, and anyone can copy those to another. */
function nameWithin(bytes: Buffer): string | undefined {
  return /"excluded_envelope":\["(?:[^"]*\/)?([^"/]*)"/.exec(bytes.toString("latin1"))?.[1];
}

/** With a `format`, the object is checked against its id. */
function toStored(
  copy: RecordFile,
  object: GitObject | null,
  format: ObjectReader["format"] | null,
  signatures: ReadonlyMap<string, Buffer>,
): StoredRecord {
  // Its bytes cannot be hashed, so its object id stands in, which is enough for an override to name it.
  const unreadable = (message: string, code: FaultCode = "record_unreadable"): StoredRecord => {
    return { ...copy, record: null, sha256: sha256(copy.blob), fault: { code, message } };
  };
  if (!object) return unreadable(`its object ${copy.blob} is missing from this clone`);
  if (!object.bytes)
    return unreadable(`it is larger than the limit of ${inMiB(LIMITS.recordBytes)}`, "record_too_large");
  if (format && objectId(format, object.type, object.bytes) !== copy.blob)
    return unreadable(`the content of object ${copy.blob} does not match its id`);
  return withKeys(storedFrom(copy, object.bytes), object.bytes, signatures);
}

export interface ReadOptions {
  /** Also check each object against its id, which Git does not. */
  checksObjectIds?: boolean;
}

/** The one reader of stored records. It hands over a lineage at a time and keeps none, so memory does not grow with the ledger. */
export async function readGroups(
  reader: ObjectReader,
  groups: Iterable<readonly RecordFile[]>,
  visit: (group: StoredRecord[]) => void,
  { checksObjectIds = false }: ReadOptions = {},
): Promise<void> {
  const copies = [...groups].flat();
  let group: { copy: RecordFile; object: GitObject | null }[] = [];
  const needingCommits: StoredRecord[][] = [];
  const signatures = new Map<string, Buffer>();
  // Each record comes just after its signatures.
  const wanted = copies.flatMap((copy, index) => [...(copy.signatures ?? []).map(({ blob }) => blob), index]);
  const blobs = wanted.map((one) => (typeof one === "string" ? one : (copies[one] as RecordFile).blob));
  await reader.readEach(blobs, (found, at) => {
    const index = wanted[at] ?? "";
    if (typeof index === "string") return void (found?.bytes && signatures.set(index, found.bytes));
    const next = copies[index] as RecordFile;
    group.push({ copy: next, object: found });
    if (copies[index + 1]?.lineagePrefix === next.lineagePrefix) return;
    const stored = group.map(({ copy, object }) =>
      toStored(copy, object, checksObjectIds ? reader.format : null, signatures),
    );
    if (stored.some(({ record }) => workflowOf(record))) needingCommits.push(stored);
    else visit(stored);
    group = [];
    signatures.clear();
  });
  for (const stored of needingCommits) {
    for (const { record } of stored)
      if (record?.kind === "review-report") await addWorkflowManifest(reader, record);
    visit(stored);
  }
}
