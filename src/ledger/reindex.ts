import { join } from "node:path";
import { stagedFiles } from "../git/index-file.js";
import { ObjectBatch } from "../git/object-batch.js";
import { fileAt } from "../git/tree.js";
import { operationUnderWay } from "../git/worktrees.js";
import { fileLayouts } from "../records/registry.js";
import { requireWritable } from "../settings/layout.js";
import { USUAL_LISTS } from "../settings/settings.js";
import { mention } from "../util/commands/spell.js";
import { readIfPresent, writeAtomically } from "../util/files.js";
import { type Ledger, type RepositoryOptions, withLedger } from "./ledger.js";
import { assembleLineage, isValid } from "./lineage.js";
import { ledgerTips, trackingRef } from "./read/find.js";
import { RecordFileSet, readGroups } from "./read/store.js";
import { WRITER_PREFIX } from "./subjects.js";
import { advanceRef } from "./write/advance.js";
import { commitTree, editTree } from "./write/commit-edits.js";
import { NOT_TEXT } from "./write/editable.js";
import { type FileEdit, type NavigationEntry, navigationEdits, navigationEntry } from "./write/navigation.js";

export interface ReindexOptions extends RepositoryOptions {
  /** False only writes the files, from the records that are staged. During a merge or rebase that is what happens anyway. */
  commit?: boolean;
}

export interface Reindexed {
  records: number;
  changed_paths: string[];
  /** Null when nothing was committed. */
  commit: string | null;
  ref: string | null;
  warnings: string[];
}

/** A list keeps both sides of a conflict. JSON keeps ours, and the rebuilding adds what the other side had. */
function withoutConflicts(path: string, bytes: Buffer | null): Buffer | null {
  const conflict =
    /^<{7}(?: .*)?\r?\n([\s\S]*?)(?:^\|{7}.*\r?\n[\s\S]*?)?^={7}\r?\n([\s\S]*?)^>{7}.*\r?\n?/gm;
  const sides = path.endsWith(".json") ? "$1" : "$1$2";
  return bytes && Buffer.from(bytes.toString("latin1").replace(conflict, sides), "latin1");
}

interface IndexPlan extends Pick<Reindexed, "records" | "warnings"> {
  edits: FileEdit[];
}

async function planEdits(ledger: Ledger, index: RecordFileSet): Promise<IndexPlan> {
  const listed: NavigationEntry[] = [];
  const warnings: string[] = [];
  await readGroups(ledger.repo.objects, index.byLineage().values(), (group) => {
    const { records, entries } = assembleLineage(group);
    for (const entry of new Set([...records, ...entries])) {
      if (isValid(entry)) listed.push(navigationEntry(entry.path, entry.record));
      else warnings.push(`${entry.path} is damaged, and is not listed. See ${mention("audit")}.`);
    }
  });
  // Where records come with no navigation, this command is what builds it.
  const { navigation, log } = USUAL_LISTS;
  const turnedOn = ledger.settings.navigation === "none" && { navigation, log: ledger.settings.log ?? log };
  const settings = { ...ledger.settings, ...turnedOn };
  const edits = navigationEdits(settings, listed, true).map(({ path, apply }) => ({
    path,
    apply: (old: Buffer | null) => apply(withoutConflicts(path, old)),
  }));
  return { edits, records: listed.length, warnings };
}

async function reindexWorkTree(ledger: Ledger): Promise<Reindexed> {
  const { repo, settings } = ledger;
  const index = new RecordFileSet();
  for (const file of (await stagedFiles(repo, [settings.dir])).values()) if (file) index.add(file);
  const { edits, records, warnings } = await planEdits(ledger, index);
  requireWritable(repo.root, edits);
  const changed = edits.flatMap(({ path, apply }) => {
    const before = readIfPresent(join(repo.root, path));
    if (before?.includes(0)) warnings.push(`${path} was left as it is, because it ${NOT_TEXT}.`);
    if (before?.includes(0)) return [];
    const after = apply(before);
    return before?.equals(after) ? [] : [{ path, after }];
  });
  for (const { path, after } of changed) writeAtomically(join(repo.root, path), after);
  return { records, changed_paths: changed.map(({ path }) => path), commit: null, ref: null, warnings };
}

/** Rebuilds the navigation and the log from the records on the branch. Other text in those files stays. */
export function reindexLedger(options: ReindexOptions = {}): Promise<Reindexed> {
  return withLedger(options, async (ledger) => {
    const { repo, settings } = ledger;
    const ref = settings.ref ?? ledger.branch;
    if (options.commit === false || ref === null || (ref === ledger.branch && operationUnderWay(repo)))
      return reindexWorkTree(ledger);

    const tracked = (await ledgerTips(ledger)).find((tip) =>
      ledger.remotes.some((remote) => tip.ref === trackingRef(remote, ref)),
    );
    const paths = [settings.dir, settings.log ?? USUAL_LISTS.log];
    return advanceRef(ledger, ref, paths, async ({ tip, staging, land }) => {
      const parent = tip ?? tracked?.commit;
      const index = new RecordFileSet();
      const search = { layouts: fileLayouts().filter(({ isIndexed }) => isIndexed), folders: [settings.dir] };
      if (parent) await index.addTips(repo.objects, [{ ref, commit: parent }], settings, search);
      const { edits, records, warnings } = await planEdits(ledger, index);
      const changed: FileEdit[] = [];
      for (const edit of edits) {
        const old = await fileAt(repo.objects, parent ?? null, edit.path);
        if (!old?.equals(edit.apply(old))) changed.push(edit);
      }
      const batch = new ObjectBatch(repo);
      const edited = await editTree(repo, batch, { parent: parent ?? null, staging }, changed);
      const outcome = { records, ref, warnings: [...warnings, ...edited.warnings] };
      if (!parent || edited.files.length === 0) return { ...outcome, changed_paths: [], commit: null };

      const message = `${WRITER_PREFIX}rebuild the navigation and the log\n`;
      const commit = await commitTree(ledger, batch, edited.tree, [parent], message);
      await land(commit, edited.files);
      return { ...outcome, changed_paths: edited.files.map(({ path }) => path), commit };
    });
  });
}
