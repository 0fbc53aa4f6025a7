import type { ObjectReader } from "../git/objects.js";
import type { Ref } from "../git/refs.js";
import { listFiles, loneFolderTree, parseCommit, type TreeFile } from "../git/tree.js";
import { lineageKey } from "../records/name.js";
import type { LedgerRecord } from "../records/record.js";
import { signaturePath } from "../records/signature.js";
import { isRetainableRef } from "../settings/settings.js";
import { fileName } from "../util/paths.js";
import { detached, shortHash } from "../util/text.js";
import type { IndexTable } from "./read/index-table.js";

export const ANCHORS = "refs/review-report";
/** Fetched anchors land here, so that a fetch can never overwrite or prune our own. */
export const FETCHED_ANCHORS = "refs/review-report-remote";

/** A ref to a parentless commit that holds one record. It makes a run unique, and outlives every branch. */
export interface Anchor {
  ref: string;
  /** `<lineage, 20 characters>/<ordinal, or run id, 12 characters>` */
  slot: string;
  /** The remote that it was fetched from; null for our own. */
  remote: string | null;
  commit: string;
  /** The commit and the ref that its message names. */
  reportCommit: string | null;
  retainedRef: string | null;
  /** Null when the commit is not parentless, or holds anything but one file and its signature. */
  file: TreeFile | null;
  signature: TreeFile | null;
  /** Whether the commit has a signature, good or not. */
  isSigned: boolean;
}

/** Where a lineage's anchors are. */
export function anchorFolder(lineage: string): string {
  return `${ANCHORS}/${lineageKey(lineage)}/`;
}

export function anchorSlot({ lineage, ordinal, runId }: LedgerRecord): string {
  return `${lineageKey(lineage)}/${ordinal ?? shortHash(runId)}`;
}

const ANCHOR_SUBJECT = "review-report: anchor ";

export function anchorMessage(path: string, reportCommit: string, retainedRef: string): string {
  return `${ANCHOR_SUBJECT}${fileName(path)}\n\nReport-Commit: ${reportCommit}\nRetained-Ref: ${retainedRef}\n`;
}

export function isAnchorRef(name: string): boolean {
  return name.startsWith(`${ANCHORS}/`) || name.startsWith(`${FETCHED_ANCHORS}/`);
}

const BEING_PUSHED = "REVIEW_REPORT_PUSHING";

/** Nothing moves here until a push has landed, so this is how a `check` in the pre-push hook learns of the record. */
export function pushEnvironment(refs: readonly Ref[]): NodeJS.ProcessEnv {
  return { [BEING_PUSHED]: refs.map(({ id, name }) => `${id}:${name}`).join(" ") || "sync" };
}

/** Whether this process was started by the hook of a push that the tool makes itself. */
export function isInOwnPush(): boolean {
  return Boolean(process.env[BEING_PUSHED]);
}

/** The anchors of the push whose hook has started this process. */
export function anchorsBeingPushed(): Ref[] {
  const named = (process.env[BEING_PUSHED] ?? "").matchAll(/([0-9a-f]{40,64}):(\S+)/g);
  return [...named].map(([, id = "", name = ""]) => ({ id, name })).filter(({ name }) => isAnchorRef(name));
}

function placeOf(ref: string): Pick<Anchor, "slot" | "remote"> {
  if (ref.startsWith(`${ANCHORS}/`)) return { slot: ref.slice(ANCHORS.length + 1), remote: null };
  const segments = ref.slice(FETCHED_ANCHORS.length + 1).split("/");
  return { slot: segments.slice(-2).join("/"), remote: segments.slice(0, -2).join("/") };
}

export type AnchorContent = Pick<Anchor, "reportCommit" | "retainedRef" | "file" | "signature" | "isSigned">;

/**
 * Reads the anchors among `refs` in a fixed number of round trips. `seen` has files by name that an
 * anchor probably holds; where the id of its tree proves that, the tree is not read.
 */
export async function readAnchors(
  reader: ObjectReader,
  refs: readonly Ref[],
  seen?: () => ReadonlyMap<string, TreeFile>,
  table?: Pick<IndexTable<AnchorContent>, "get" | "add">,
): Promise<Anchor[]> {
  const anchorRefs = refs.filter(({ name }) => isAnchorRef(name));
  const commits = [...new Set(anchorRefs.map(({ id }) => id).filter((id) => !table?.get(id)))];
  const contents = new Map<string, AnchorContent>();
  const roots: { path: string; id: string; content: AnchorContent }[] = [];
  // A large ledger names the same few refs over and over.
  const homes = new Map<string, string | null>();
  let byName: ReadonlyMap<string, TreeFile> | undefined;
  await reader.readEach(commits, (object) => {
    if (object?.type !== "commit" || !object.bytes) return;
    const { tree, parents, message, isSigned } = parseCommit(object.bytes);
    const ref = /^Retained-Ref: (refs\/\S+)$/m.exec(message)?.[1] ?? "";
    if (!homes.has(ref)) homes.set(ref, isRetainableRef(ref) ? ref : null);
    const reportCommit = /^Report-Commit: ([0-9a-f]{40,64})$/m.exec(message)?.[1];
    const content: AnchorContent = {
      reportCommit: reportCommit ? detached(reportCommit) : null,
      retainedRef: homes.get(ref) ?? null,
      file: null,
      signature: null,
      isSigned,
    };
    contents.set(object.id, content);
    if (parents.length > 0) return;
    byName ??= seen?.();
    const likely = byName?.get(message.slice(ANCHOR_SUBJECT.length, message.indexOf("\n")));
    const signature = (likely && byName?.get(signaturePath(fileName(likely.path)))) ?? null;
    if (likely && loneFolderTree(reader.format, signature ? [likely, signature] : [likely]) === tree)
      Object.assign(content, { file: likely, signature });
    else roots.push({ path: ".", id: tree, content });
  });
  const files = await listFiles(reader, roots);
  for (const [index, { content }] of roots.entries()) {
    const [file, signature = null, more] = files[index] ?? [];
    if (file && !more && (!signature || signature.path === signaturePath(file.path)))
      Object.assign(content, { file, signature });
  }
  // An anchor with no file may only lack an object for now.
  table?.add([...contents].filter(([, { file }]) => file !== null));
  return anchorRefs.map(({ name: ref, id: commit }) => {
    const { slot, remote } = placeOf(ref);
    const {
      reportCommit = null,
      retainedRef = null,
      file = null,
      signature = null,
      isSigned = false,
    } = contents.get(commit) ?? table?.get(commit) ?? {};
    return { ref, slot, remote, commit, reportCommit, retainedRef, file, signature, isSigned };
  });
}

export function fetchedRef(remote: string, anchorRef: string): string {
  return `${FETCHED_ANCHORS}/${remote}${anchorRef.slice(ANCHORS.length)}`;
}
