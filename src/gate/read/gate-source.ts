// The gate's source in a real repository.

import type { FileChange } from "../../git/diff.js";
import type { Signature } from "../../git/history.js";
import { readObjects } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { isRegularFile } from "../../git/tree.js";
import type { Lineage } from "../../ledger/lineage.js";
import type { RecordFile, RecordFileSet, RecordGroup, StoredRecord } from "../../ledger/read/store.js";
import { ownFiles } from "../../ledger/snapshot/own-files.js";
import { decodeRecord } from "../../records/decode.js";
import { parseRecordName } from "../../records/name.js";
import type { LedgerRecord } from "../../records/record.js";
import { signedPath } from "../../records/signature.js";
import type { Policy } from "../../settings/policy.js";
import type { Settings } from "../../settings/settings.js";
import { readableSettings, SETTINGS_FILE } from "../../settings/settings.js";
import { fileName } from "../../util/paths.js";
import { isSshSignature } from "../../util/ssh-signature.js";
import type { Texts } from "../evidence/shared-lines.js";
import type { GateSource } from "../gate.js";
import { marksOf } from "../matching/edit-mark.js";
import { rebuildTexts } from "../matching/recover.js";
import type { Facts, Inspection } from "../rules/input.js";
import type { GateChange } from "../rules/relations.js";
import { RecordSignatures } from "./commit-signatures.js";
import type { GitLookups } from "./git-facts.js";
import { GitFacts, lookupsIn } from "./git-facts.js";
import type { LandingBases } from "./landed.js";
import { RecordLoader } from "./record-loader.js";

export function textsIn(repo: Repository): Texts {
  return {
    read: async (ids) => (await readObjects(repo.objects, ids)).map((object) => object?.bytes ?? null),
    rebuild: async (lost, shipped) => (await rebuildTexts(repo, lost, shipped)).map(({ text }) => text),
    marksOf: async (shipped) => (await marksOf(repo, [shipped])).flat(),
  };
}

/** What differs between a branch and the commits that have landed, in how Git is asked. */
export interface GitHistory {
  /** Where the writers' commits may be. */
  revisions: readonly string[];
  commitsOf(change: GateChange): Promise<Inspection["commits"]>;
  /** The names that a file had before a change. */
  formerNames(change: GateChange, path: string): Promise<string[]>;
  /** The commits whose history decides whether a record is merged. */
  basesOf(change: GateChange): LandingBases;
}

export class GitSource implements GateSource {
  readonly texts: Texts;
  private readonly loader: RecordLoader;
  private readonly verified: RecordSignatures;
  private lookups: GitLookups;

  /** `repo` can read the change's content, which need not be committed. */
  constructor(
    private readonly repo: Repository,
    index: RecordFileSet,
    goals: ReadonlyMap<string, readonly RecordFile[]>,
    private readonly history: GitHistory,
  ) {
    this.texts = textsIn(repo);
    this.loader = new RecordLoader(repo, goals);
    this.verified = new RecordSignatures(repo, index, history.revisions);
    this.lookups = lookupsIn(repo);
  }

  /** Frees the records and trees that were read for earlier changes. */
  release(): void {
    this.loader.release();
    this.lookups = lookupsIn(this.repo);
  }

  load(goals: Iterable<string>): Promise<RecordGroup[]> {
    return this.loader.take(goals);
  }

  commitSignatures(records: readonly StoredRecord[], policy: Policy): Promise<Map<string, Signature>> {
    return this.verified.of(records, policy);
  }

  async namesOf(change: GateChange, path: string): Promise<string[]> {
    return [path, ...(await this.history.formerNames(change, path))];
  }

  settle<T>(change: GateChange, work: (facts: Facts) => T): Promise<T> {
    const { repo, lookups, history } = this;
    return new GitFacts(repo, change.head, history.basesOf(change), lookups, change.landed).settle(work);
  }

  async inspect(
    change: GateChange,
    { settings }: Policy,
    counted: readonly Lineage[],
    groups: readonly RecordGroup[],
  ): Promise<Inspection> {
    const [toolFiles, signatureBlobs, records, commits] = await Promise.all([
      this.toolFilesIn(
        change,
        settings,
        counted.map(({ entries }) => entries),
      ),
      this.signaturesIn(change.changes),
      this.recordsIn(change.changes, groups),
      settings.exempt.length > 0 ? this.history.commitsOf(change) : [],
    ]);
    return {
      toolFiles,
      signatureBlobs,
      commits,
      recordIn: (path, blob) => records.get(blob + fileName(path)) ?? null,
    };
  }

  private async signaturesIn(changes: readonly FileChange[]): Promise<Set<string>> {
    const blobs = changes.flatMap(({ path, new_mode, new_id }) =>
      signedPath(path) && isRegularFile(new_mode) ? new_id : [],
    );
    const texts = blobs.length > 0 ? await this.texts.read(blobs) : [];
    return new Set(blobs.filter((_blob, at) => texts[at] && isSshSignature(texts[at])));
  }

  /** A record that counts and comes with the change names its own lists and its handoff. */
  private async toolFilesIn(
    change: GateChange,
    agreed: Settings,
    groups: readonly RecordGroup[],
  ): Promise<Set<string>> {
    const { repo } = this;
    const records = groups
      .filter((group) => !group.every((file) => change.isInBase(file)))
      .flatMap((group) => group.flatMap(({ record }) => record ?? []));
    const own = change.changes.find(({ path }) => path === SETTINGS_FILE);
    return ownFiles(repo, change.changes, {
      agreed,
      proposed: own ? await readableSettings((await this.texts.read([own.new_id]))[0] ?? null) : agreed,
      lists: new Set(records.flatMap(({ allowedPaths }) => allowedPaths.slice(1))),
      handoffs: new Set(records.flatMap(({ terms }) => terms.request.handoff ?? [])),
      sources: records.flatMap(({ authority }) => authority.source_paths_and_hashes.map(({ path }) => path)),
    });
  }

  /** By blob and name, what both sides hold of each changed file that is named like a record. */
  private async recordsIn(
    changes: readonly FileChange[],
    groups: readonly RecordGroup[],
  ): Promise<Map<string, LedgerRecord | null>> {
    const records = new Map(groups.flat().map(({ blob, path, record }) => [blob + fileName(path), record]));
    for (const { path, old_mode, old_id, new_mode, new_id } of changes.filter((one) =>
      parseRecordName(one.path),
    )) {
      const ids = [
        ...(isRegularFile(old_mode) ? [old_id] : []),
        ...(isRegularFile(new_mode) ? [new_id] : []),
      ];
      for (const id of ids.filter((blob) => !records.has(blob + fileName(path)))) {
        const [bytes] = await this.texts.read([id]);
        records.set(id + fileName(path), bytes ? decodeRecord(path, bytes).record : null);
      }
    }
    return records;
  }
}
