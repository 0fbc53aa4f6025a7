/**
 * What a remote gets of the ledger branch. The local branch has every record, and the remote's only those that may
 * leave (leaving.ts).
 *
 * Say the branch has a review of `login`, which is pushed, and one of `spike`, which is not. The remote's tip gets one
 * commit with a copy of the first. The next exchange joins that to the local branch, whose own commits stay here.
 */

import { diffTrees } from "../../git/diff.js";
import { emptyTree } from "../../git/objects.js";
import { fileAt, TreeReader } from "../../git/tree.js";
import { signedPath } from "../../records/signature.js";
import { PIN_FOLDER, PINNED_HASH } from "../../settings/settings.js";
import { isInFolder } from "../../util/paths.js";
import { count } from "../../util/text.js";
import { heldBackMark } from "../held-back.js";
import type { Ledger } from "../ledger.js";
import type { LoadedBranch } from "./branch-load.js";
import type { OutgoingRecord } from "./leaving.js";
import type { Copying } from "./ledger-branch.js";
import { commitCopies, filesToCopy } from "./ledger-branch.js";

/** The pinned releases among these files whose hash some tip names. */
async function pinsInUse(
  { repo }: Ledger,
  files: Copying["files"],
  tips: readonly string[],
): Promise<Copying["files"]> {
  const pins = files.filter(({ path }) => isInFolder(path, PIN_FOLDER));
  if (pins.length === 0) return [];
  const named = await Promise.all(tips.map((tip) => fileAt(repo.objects, tip, PINNED_HASH)));
  return pins.filter(({ path }) => named.some((text) => text?.includes(path)));
}

/** The signatures among these files that lie, in `tip`, beside one of these records. */
async function signaturesOf(
  { repo }: Ledger,
  tip: string,
  files: Copying["files"],
  blobs: ReadonlySet<string>,
): Promise<Copying["files"]> {
  const trees = new TreeReader(repo.objects);
  const root = await trees.rootOf(tip);
  const beside = await Promise.all(
    files.map(({ path }) => signedPath(path) && trees.find(root, signedPath(path) ?? "")),
  );
  return files.filter((_file, at) => beside[at] && blobs.has(beside[at].id));
}

export interface Publishing {
  /** The remote's ledger branch, and the commits of all that it has or is about to get. */
  theirs: string | null;
  tips: readonly string[];
  /** The records that may leave, and are not withdrawn. */
  going: readonly Pick<OutgoingRecord, "blob" | "previous">[];
  /** The hashes of the others. */
  held: ReadonlySet<string>;
}

/** The commit to push in place of `ours`, which is that very tip when it has nothing to hide. Null when nothing is to be sent. */
export async function tipToPublish(
  ledger: Ledger,
  ours: LoadedBranch,
  { theirs, tips, going, held }: Publishing,
): Promise<string | null> {
  const { repo, settings } = ledger;
  const blobs = new Set(going.map(({ blob }) => blob));
  const lacking = filesToCopy(
    settings,
    await diffTrees(repo, theirs ?? emptyTree(repo.layout.format), ours.id),
  );
  const signatures = await signaturesOf(ledger, ours.id, lacking, blobs);
  const files = [
    ...lacking.filter(({ id }) => blobs.has(id)),
    ...signatures,
    ...(await pinsInUse(ledger, lacking, tips)),
  ];
  const isWhole =
    ours.isOurs && files.length === lacking.length && ours.records.every((blob) => blobs.has(blob));
  if (files.length === 0) return isWhole && theirs ? ours.id : null;
  if (isWhole) return ours.id;

  const sent = new Set(files.map(({ id }) => id));
  const marked = going.flatMap(({ blob, previous }) =>
    sent.has(blob) && previous && held.has(previous) ? previous : [],
  );
  const added = new Map(marked.map((sha256) => [heldBackMark(sha256), Buffer.alloc(0)]));
  const commit = await commitCopies(
    ledger,
    theirs,
    { files, added },
    `publish ${count(files.length, "file")}`,
  );
  return commit === theirs ? null : commit;
}
