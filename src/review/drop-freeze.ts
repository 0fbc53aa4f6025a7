import { branchName } from "../ledger/ledger.js";
import { withRecoveredLedger } from "../ledger/write/recovery.js";
import { deliveryLineage } from "../records/identity.js";
import { lineageKey } from "../records/name.js";
import type { TargetOptions } from "./target/asked.js";
import { askTarget, namesNoTarget } from "./target/asked.js";
import { readProgress } from "./target/in-progress.js";
import { closeRun, openDeliveries } from "./target/open-run.js";
import { loadTarget } from "./target/view.js";

export interface Dropped {
  /** The goals, or the locator, whose open run was closed. */
  dropped: string[];
}

/** Closes an open run that nobody will answer: the named target's, or else all of this branch's. No record is touched. */
export function dropFreeze(options: TargetOptions = {}): Promise<Dropped> {
  return withRecoveredLedger(options, async (ledger) => {
    const { repo } = ledger;
    const asked = askTarget(repo, options);
    if (asked.goal === null && !namesNoTarget(options)) {
      const { run, runKey, subject } = await loadTarget(ledger, asked);
      closeRun(repo, runKey);
      return { dropped: run ? [subject] : [] };
    }
    const here =
      asked.goal === null
        ? (await readProgress(ledger, options)).opened.map(({ goal }) => goal)
        : [asked.goal];
    const dropped = [...openDeliveries(repo)]
      .filter(
        ([goal, { branch }]) => here.includes(goal) || (asked.goal === null && branch === branchName(ledger)),
      )
      .map(([goal]) => goal);
    for (const goal of dropped) closeRun(repo, lineageKey(deliveryLineage(goal)));
    return { dropped };
  });
}
