import type { Repository } from "../../git/repository.js";
import type { RecordFile, RecordGroup } from "../../ledger/read/store.js";
import { readGroups } from "../../ledger/read/store.js";
import { deliveryLineage } from "../../records/identity.js";
import { shortHash } from "../../util/text.js";
import { goalsNamedBy } from "../rules/record-graph.js";

/** The start of the lineage id of each goal that these records name. */
export function prefixesNamedBy(group: RecordGroup): string[] {
  const goals = group.flatMap(({ record }) => (record ? goalsNamedBy(record) : []));
  return [...new Set(goals)].map((goal) => shortHash(deliveryLineage(goal)));
}

/** Decodes lineages as they are asked for, each once, and each object checked against its id. */
export class RecordLoader {
  private readonly kept = new Map<string, Promise<RecordGroup>>();

  constructor(
    private readonly repo: Repository,
    private readonly files: ReadonlyMap<string, readonly RecordFile[]>,
  ) {}

  async take(prefixes: Iterable<string>): Promise<RecordGroup[]> {
    const groups = await Promise.all([...prefixes].map((prefix) => this.find(prefix)));
    return groups.filter((group) => group.length > 0);
  }

  /** Frees what has been read. It is read again if it is wanted. */
  release(): void {
    this.kept.clear();
  }

  private find(prefix: string): Promise<RecordGroup> {
    const read = async (): Promise<RecordGroup> => {
      const groups: RecordGroup[] = [];
      await readGroups(this.repo.objects, [this.files.get(prefix) ?? []], (group) => groups.push(group), {
        checksObjectIds: true,
      });
      return groups.flat();
    };
    const group = this.kept.get(prefix) ?? read();
    this.kept.set(prefix, group);
    return group;
  }
}
