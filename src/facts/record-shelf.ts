import type { Repository } from "../git/repository.js";
import { goalsNamedBy } from "../judge/docket.js";
import {
  lineagePrefixOf,
  type ReadOptions,
  type RecordFile,
  readGroups,
  type StoredRecord,
} from "../ledger/read/store.js";
import { deliveryLineage } from "../record/identity.js";
import { inBackground } from "../support/errors.js";
import { fileName } from "../support/paths.js";
import { shortHash } from "../support/text.js";

/** One lineage's records. */
export type RecordGroup = readonly StoredRecord[];

/** The start of the lineage id of each goal that these records name. */
export function prefixesNamedBy(group: RecordGroup): string[] {
  const goals = group.flatMap(({ record }) => (record ? goalsNamedBy(record) : []));
  return goals.length === 0 ? [] : [...new Set(goals)].map((goal) => shortHash(deliveryLineage(goal)));
}

export function prefixOf(group: RecordGroup): string {
  return group[0]?.lineagePrefix ?? "";
}

/** The gate cannot go by these, and they are no sign of tampering. */
export function tooNewWarnings(group: RecordGroup): string[] {
  const tooNew = group.filter(({ fault }) => fault?.code === "record_too_new");
  return tooNew.map(({ path, fault }) => `${path} cannot be used (record_too_new): ${fault?.message}.`);
}

/** Decodes lineages as a gate asks for them, each object checked against its id. */
export class RecordShelf {
  private kept = new Map<string, RecordGroup | Promise<RecordGroup>>();
  private keptBefore = this.kept;
  private readonly valid = new Set<RecordFile>();

  /** `mostKept` bounds the memory. A lineage that was let go is read again. */
  constructor(
    private readonly repo: Repository,
    readonly files: ReadonlyMap<string, RecordFile[]>,
    private readonly mostKept = Number.POSITIVE_INFINITY,
  ) {}

  /** Shows every record's bytes to `pick`, and hands over the lineages that it wants. */
  browse(
    pick: ReadOptions["pick"],
    visit: (group: RecordGroup) => void,
    among: Iterable<RecordFile[]> = this.files.values(),
  ): Promise<void> {
    const keep = (group: RecordGroup): void => {
      this.keep(prefixOf(group), group);
      visit(group);
    };
    return readGroups(this.repo.objects, among, keep, { distrust: true, pick });
  }

  /** These lineages, and the goals without which they cannot be judged. */
  async take(prefixes: Iterable<string>): Promise<RecordGroup[]> {
    const wanted = new Set(prefixes);
    const groups: RecordGroup[] = [];
    const coming = [...wanted].map((prefix) => this.find(prefix));
    for (const found of coming) {
      const group = found instanceof Promise ? await found : found;
      if (group.length > 0) groups.push(group);
      for (const named of prefixesNamedBy(group))
        if (wanted.size < wanted.add(named).size) coming.push(this.find(named));
    }
    return groups;
  }

  /** Whether a file has been decoded already, and is a valid record with no rival for its name. */
  isKnownValid(path: string, blob: string): boolean {
    const files = this.files.get(lineagePrefixOf(path)) ?? [];
    return files.some((file) => file.blob === blob && file.path === path && this.valid.has(file));
  }

  private find(prefix: string): RecordGroup | Promise<RecordGroup> {
    const known = this.kept.get(prefix) ?? this.keptBefore.get(prefix);
    if (known) return known;
    let group: RecordGroup = [];
    const note = (read: RecordGroup): void => {
      group = read;
      this.keep(prefix, read);
    };
    const reading = readGroups(this.repo.objects, [this.files.get(prefix) ?? []], note, { distrust: true });
    const found = inBackground(reading.then(() => group));
    this.keep(prefix, found);
    return found;
  }

  private keep(prefix: string, group: RecordGroup | Promise<RecordGroup>): void {
    if (this.kept.size >= this.mostKept) [this.keptBefore, this.kept] = [this.kept, new Map()];
    this.kept.set(prefix, group);
    if (group instanceof Promise) return;
    // Two files of one name are a matter for the judge.
    const isPlain = new Set(group.map(({ path }) => fileName(path))).size === group.length;
    for (const [index, file] of (this.files.get(prefix) ?? []).entries())
      if (isPlain && group[index]?.record) this.valid.add(file);
  }
}
