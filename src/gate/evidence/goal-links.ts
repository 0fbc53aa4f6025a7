import type { RecordFile } from "../../ledger/read/store.js";
import { addTo } from "../../util/groups.js";

/** Which goals name which, so that each can be judged together with those that bear on its findings. */
export class GoalLinks {
  private readonly answers = new Map<string, string[]>();
  private readonly resolves = new Map<string, string[]>();

  /** A goal is known here by the start of its lineage's id. */
  constructor(goals: ReadonlyMap<string, readonly RecordFile[]>) {
    const link = (links: Map<string, string[]>, goal: string, others: readonly string[] = []): void => {
      for (const other of others) {
        addTo(links, goal, other);
        addTo(links, other, goal);
      }
    };
    for (const [goal, files] of goals)
      for (const { indexed } of files) {
        link(this.answers, goal, indexed?.outline?.answers);
        link(this.resolves, goal, indexed?.outline?.resolves);
      }
  }

  /** A blocker passes from goal to goal, so takeovers are followed to their ends. Resolved debt goes no further. */
  around(goals: Iterable<string>): Set<string> {
    const family = new Set(goals);
    for (const goal of family) for (const other of this.answers.get(goal) ?? []) family.add(other);
    return new Set([...family, ...[...family].flatMap((goal) => this.resolves.get(goal) ?? [])]);
  }
}
