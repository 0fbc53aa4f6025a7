import { type OverrideSummary, resolveVerdict } from "../judge/verdict.js";
import { type RepositoryOptions, withLedger } from "../ledger/ledger.js";
import { assembleLineage, type Lineage } from "../ledger/lineage.js";
import { indexLedger, readLineages } from "../ledger/read/find.js";
import type { CycleContent } from "../record/cycle-content.js";
import {
  type CycleName,
  cycleAddress,
  cycleSubject,
  parseCycleName,
  type WorkPackage,
} from "../record/cycle-name.js";
import { compareUtf8 } from "../support/paths.js";
import { type Cycle, cyclesOf, packagesOnDisk } from "./files.js";

export interface CycleStatusOptions extends RepositoryOptions {
  mission?: string;
}

/** A work package, as its newest cycle leaves it. */
export interface PackageStatus extends Pick<CycleContent, "verdict" | "cause"> {
  mission: string;
  wp_slug: string;
  /** How many cycles there are. Numbers may have gaps. */
  cycles: number;
  /** The highest number. */
  latest: number;
  overridden: boolean;
  overrides: OverrideSummary[];
  path: string;
  address: string;
  committed: boolean;
}

export interface CycleStatus {
  packages: PackageStatus[];
  warnings: string[];
}

type Judged = Pick<PackageStatus, "verdict" | "cause" | "overridden" | "overrides">;

function judge({ member, record, contested }: Cycle, lineage: Lineage): Judged {
  const plain = { overridden: false, overrides: [] };
  const unknown = (cause: string): Judged => ({ verdict: "unknown", cause, ...plain });
  if (!member) return unknown("it is not a file that can be read");
  if (contested) return unknown("two different cycles have this number");
  const { overridden, overrides, standing, damage } = resolveVerdict(member, lineage);
  if (!record || standing !== "stands") return { ...unknown(damage ?? `it is ${standing}`), overrides };
  return { verdict: record.result.verdict, cause: record.result.cause, overridden, overrides };
}

/** The newest cycle's verdict for each work package, committed or not. It writes nothing. */
export function getCycleStatus(options: CycleStatusOptions = {}): Promise<CycleStatus> {
  return withLedger(options, async (ledger) => {
    const status: CycleStatus = { packages: [], warnings: [] };
    const seen = new Set<string>();
    const isWanted = (found: WorkPackage | null): boolean =>
      found !== null && (options.mission ?? found.mission) === found.mission;
    const add = (workPackage: WorkPackage, lineage: Lineage): void => {
      if (seen.has(cycleSubject(workPackage))) return;
      seen.add(cycleSubject(workPackage));
      const { cycles, warnings } = cyclesOf(ledger, workPackage, lineage);
      const newest = cycles.at(-1);
      status.warnings.push(...warnings);
      if (!newest) return;
      status.packages.push({
        mission: newest.mission,
        wp_slug: newest.slug,
        cycles: cycles.length,
        latest: newest.number,
        ...judge(newest, lineage),
        path: newest.path,
        address: cycleAddress(newest),
        committed: newest.committed,
      });
    };
    const packageOf = (files: readonly { path: string }[]): CycleName | undefined =>
      files.map(({ path }) => parseCycleName(path)).find(isWanted) ?? undefined;
    const groups = [...(await indexLedger(ledger)).byLineage().values()].filter(packageOf);
    for (const lineage of await readLineages(ledger.repo, groups))
      add(packageOf(lineage.members) as CycleName, lineage);
    for (const workPackage of packagesOnDisk(ledger).filter(isWanted)) add(workPackage, assembleLineage([]));
    const order = ({ mission, wp_slug }: PackageStatus): string => `${mission}\0${wp_slug}`;
    status.packages.sort((left, right) => compareUtf8(order(left), order(right)));
    return status;
  });
}
