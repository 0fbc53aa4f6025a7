/**
 * The evidence is the outline of every record, arranged so that a question finds the goals that could bear on it.
 * It only spares work: the judge gives the same answer when it is handed every goal.
 *
 * A goal bears on a changed file when it is the change's own, when it saw the very blob, when it is a link of a chain
 * from the old blob to the new one, or when its edit and the change have a line in common.
 */

import type { FileChange } from "../../git/diff.js";
import type { RecordFile } from "../../ledger/read/store.js";
import { lineagePrefixOf } from "../../ledger/read/store.js";
import { isAtLeast } from "../../records/findings.js";
import { blobOf } from "../../records/outline.js";
import { signedPath } from "../../records/signature.js";
import type { Policy } from "../../settings/policy.js";
import { severityFor } from "../../settings/policy.js";
import { addTo, groupBy } from "../../util/groups.js";
import { reversed, sameChange } from "../matching/chain.js";
import { isEmptyFile } from "../rules/compare.js";
import type { Relations } from "../rules/relations.js";
import { GoalLinks } from "./goal-links.js";
import type { Edits } from "./shared-lines.js";

/** One file of one record. */
export interface ManifestEntry {
  file: RecordFile;
  change: FileChange;
  /** Its old blob and its new one, which is all that its edit depends on. */
  blobs: string;
}

/** Every new empty file has the same blob, which then says nothing. */
function contentKey(change: FileChange): string {
  return isEmptyFile(change) ? blobOf(change) + change.path : blobOf(change);
}

/** The entries that lie on some chain from one blob of a file to another. */
function linksBetween(shipped: FileChange, entries: readonly ManifestEntry[]): ManifestEntry[] {
  type Side = "old_id" | "new_id";
  const reach = (from: Side, to: Side, among: readonly ManifestEntry[]): ManifestEntry[] => {
    const byBlob = groupBy(among, ({ change }) => change[from]);
    const blobs = new Set([shipped[from]]);
    const reached: ManifestEntry[] = [];
    for (const blob of blobs)
      for (const entry of byBlob.get(blob) ?? []) {
        reached.push(entry);
        blobs.add(entry.change[to]);
      }
    return reached;
  };
  return reach("new_id", "old_id", reach("old_id", "new_id", entries));
}

function mayBlock({ indexed }: RecordFile, policy: Policy, path: string): boolean {
  const { gravest, changes = [] } = indexed?.outline ?? {};
  if (!gravest || gravest === "blocker") return gravest === "blocker";
  // A finding that cites no file blocks by the strictest rule among them all.
  const floor = severityFor(
    policy,
    policy.settings.rules.length > 0 ? changes.map((one) => one.path) : [path],
  );
  return floor !== null && isAtLeast(gravest, floor);
}

/** A goal is known here by the start of its lineage's id. */
export class Evidence {
  private readonly byPath = new Map<string, ManifestEntry[]>();
  private readonly byContent = new Map<string, ManifestEntry[]>();
  private readonly byCommit = new Map<string, RecordFile[]>();
  private readonly byWholeFile = new Map<string, string[]>();
  private readonly links: GoalLinks;

  constructor(readonly goals: ReadonlyMap<string, readonly RecordFile[]>) {
    this.links = new GoalLinks(goals);
    for (const files of goals.values()) for (const file of files) this.add(file);
  }

  private add(file: RecordFile): void {
    const outline = file.indexed?.outline;
    if (!outline) return;
    for (const { path, id } of outline.wholeFiles) addTo(this.byWholeFile, id + path, file.lineagePrefix);
    if (outline.head) addTo(this.byCommit, outline.head, file);
    for (const fingerprint of outline.commits ?? []) addTo(this.byCommit, fingerprint, file);
    for (const change of outline.changes) {
      const entry = { file, change, blobs: change.old_id + change.new_id };
      addTo(this.byPath, change.path, entry);
      addTo(this.byContent, contentKey(change), entry);
    }
  }

  filesOf(goal: string): readonly RecordFile[] {
    return this.goals.get(goal) ?? [];
  }

  /** The records that name a commit, by its id or its fingerprint. */
  recordsNamingCommit(commit: string): readonly RecordFile[] {
    return this.byCommit.get(commit) ?? [];
  }

  entriesAtPath(path: string): readonly ManifestEntry[] {
    return this.byPath.get(path) ?? [];
  }

  private entriesUnder(names: readonly string[]): ManifestEntry[] {
    return ([] as ManifestEntry[]).concat(...names.map((name) => this.entriesAtPath(name)));
  }

  /** The entries that leave the very blob that a change leaves, under any name. */
  entriesWithNewBlob(change: FileChange): readonly ManifestEntry[] {
    return this.byContent.get(contentKey(change)) ?? [];
  }

  /** The goals with a standalone review of the content that a change leaves. */
  standaloneGoalsFor({ new_id, path }: FileChange): string[] {
    return this.byWholeFile.get(new_id + path) ?? [];
  }

  /** The goals that could block a change, or cover it exactly. `namesOf` gives all the names that a file has had. */
  async relevantGoals(
    relations: Relations,
    policy: Policy,
    edits: Edits,
    namesOf: NamesOf,
  ): Promise<Set<string>> {
    const { fingerprints, changes, landed } = relations.change;
    const files = [...fingerprints]
      .flatMap((fingerprint) => this.recordsNamingCommit(fingerprint))
      .filter((file) => relations.isOfThisChange(file));
    const onEachFile = changes.map(async (shipped): Promise<ManifestEntry[]> => {
      const entries = this.entriesUnder(await namesOf(shipped.path));
      if (entries.length === 0) return [...this.entriesWithNewBlob(shipped)];
      const unmerged = entries.filter(({ file }) => relations.isUnmergedWork(file));
      // A landed change's own goals are found by its commits and the records in them.
      const mayBeEarlier = landed
        ? unmerged.filter(({ change }) => change.old_id === shipped.old_id)
        : unmerged;
      const blocking = entries.filter(
        ({ file, change }) =>
          mayBlock(file, policy, change.path) && relations.reachOf(file, change) === "lines",
      );
      const isWorthRebuilding = ({ file, change }: ManifestEntry): boolean =>
        relations.isNewestVersion(file, change);
      return [
        ...this.entriesWithNewBlob(shipped),
        ...mayBeEarlier.filter(({ file, change }) => relations.isEarlierVersion(change, file, shipped)),
        ...linksBetween(shipped, unmerged),
        ...(await edits.sharing(shipped, blocking, {
          among: unmerged,
          isWorthRebuilding,
          mayBeRewrapped: true,
        })),
      ];
    });
    for (const { file } of (await Promise.all(onEachFile)).flat()) files.push(file);
    const ofRecords = changes.flatMap(({ path }) => lineagePrefixOf(signedPath(path) ?? path) || []);
    return this.completed([...files.map(({ lineagePrefix }) => lineagePrefix), ...ofRecords], relations);
  }

  /** The goals whose changes Git might merge into these files of a change. */
  async carrying(
    relations: Relations,
    files: readonly FileChange[],
    edits: Edits,
    namesOf: NamesOf,
  ): Promise<Set<string>> {
    const isWorthRebuilding = ({ file, change }: ManifestEntry): boolean =>
      file.indexed?.outline?.gravest !== "blocker" || relations.isNewestVersion(file, change);
    const onEachFile = files.map(async (shipped) => {
      const entries = this.entriesUnder(await namesOf(shipped.path));
      const unmerged = entries.filter(({ file }) => relations.isUnmergedWork(file));
      return edits.sharing(shipped, unmerged, { among: unmerged, isWorthRebuilding, mayBeRewrapped: false });
    });
    const found = (await Promise.all(onEachFile)).flat();
    return this.completed(
      found.map(({ file }) => file.lineagePrefix),
      relations,
    );
  }

  /** Adds the goals that undo a part of one of these, and all that they are linked with. */
  private completed(goals: readonly string[], relations: Relations): Set<string> {
    const distinct = new Set(goals);
    const parts = [...distinct]
      .flatMap((goal) => this.filesOf(goal))
      .filter((file) => !relations.beganAfter(file))
      .flatMap(({ indexed }) => indexed?.outline?.changes ?? []);
    for (const part of parts) {
      const undoing = reversed(part);
      for (const { file, change } of this.entriesWithNewBlob(undoing))
        if (sameChange(change, undoing) && relations.isUnmergedWork(file)) distinct.add(file.lineagePrefix);
    }
    return this.links.around(distinct);
  }
}

export type NamesOf = (path: string) => Promise<string[]>;
