import { type OverrideSummary, resolveVerdict } from "../../gate/rules/record-verdict.js";
import { type Ledger, type RepositoryOptions, withLedger } from "../../ledger/ledger.js";
import { assembleLineage, type Lineage } from "../../ledger/lineage.js";
import { indexLedger, readLineages } from "../../ledger/read/find.js";
import { spell } from "../../util/commands/spell.js";
import { refusal } from "../../util/errors.js";
import { compareUtf8 } from "../../util/paths.js";
import { foldText } from "../../util/text.js";
import type { CycleContent } from "./content.js";
import { type Cycle, cyclesOf, idInSlug, missionsOnDisk, packagesOnDisk } from "./files.js";
import { type MissionLog, missionLog, speaksAfter } from "./mission-log.js";
import { type CycleName, cycleAddress, cycleSubject, parseCycleName, type WorkPackage } from "./name.js";

export interface CycleStatusOptions extends RepositoryOptions {
  mission?: string;
  /** Only the work package with this id, such as `WP03`. */
  wp?: string;
  /** Only the work package with this folder. */
  wpSlug?: string;
}

/** A work package, as its newest review leaves it. */
export interface PackageStatus extends Pick<CycleContent, "verdict" | "cause" | "wp_id"> {
  mission: string;
  wp_slug: string;
  /** How many cycles there are. Numbers may have gaps. */
  cycles: number;
  /** The highest number; 0 with no cycle. */
  latest: number;
  /** Where the verdict is from: the newest cycle's path, or the mission's log and a line of it, as `PATH:LINE`. */
  source: string;
  overridden: boolean;
  overrides: OverrideSummary[];
  /** These describe the newest cycle. With no cycle they are the log's path, empty and false. */
  path: string;
  address: string;
  committed: boolean;
}

export interface CycleStatus {
  packages: PackageStatus[];
  warnings: string[];
}

type Judged = Pick<PackageStatus, "verdict" | "cause" | "overridden" | "overrides">;

const PLAIN = { overridden: false, overrides: [] };

function judge({ entry, record, contested }: Cycle, lineage: Lineage): Judged {
  const unknown = (cause: string): Judged => ({ verdict: "unknown", cause, ...PLAIN });
  if (!entry) return unknown("it is not a file that can be read");
  if (contested) return unknown("two different cycles have this number");
  const { overridden, overrides, standing, damage } = resolveVerdict(entry, lineage);
  if (!record || standing !== "stands") return { ...unknown(damage ?? `it is ${standing}`), overrides };
  return { verdict: record.result.verdict, cause: record.result.cause, overridden, overrides };
}

function statusOf(
  workPackage: WorkPackage,
  cycles: readonly Cycle[],
  lineage: Lineage,
  log: MissionLog,
): PackageStatus | null {
  const newest = cycles.at(-1);
  const wp_id = idInSlug(workPackage.slug) ?? newest?.record?.result.wp_id ?? null;
  const logged = log.verdicts.get(wp_id?.toUpperCase() ?? "");
  const fromLog = logged && {
    verdict: logged.verdict,
    cause: logged.cause,
    source: `${log.path}:${logged.line}`,
  };
  const named = { mission: workPackage.mission, wp_slug: workPackage.slug, wp_id, cycles: cycles.length };
  if (!newest)
    return fromLog
      ? { ...named, latest: 0, ...PLAIN, ...fromLog, path: log.path, address: "", committed: false }
      : null;

  const { number: latest, path, committed, contested, entry } = newest;
  const own = {
    ...named,
    latest,
    ...judge(newest, lineage),
    source: path,
    path,
    address: cycleAddress(newest),
    committed,
  };
  if (!logged || contested || entry?.standing !== "stands" || !speaksAfter(logged, newest)) return own;
  // An override of a cycle says nothing of what came after it.
  const isDecidedSince = own.overrides.some(
    ({ decided_at }) => !(Date.parse(decided_at) / 1000 + 1 <= logged.time),
  );
  return { ...own, ...fromLog, overridden: own.overridden && (logged.cycle === latest || isDecidedSince) };
}

async function allPackages(ledger: Ledger, { mission }: CycleStatusOptions): Promise<CycleStatus> {
  const isWanted = (found: Pick<WorkPackage, "mission"> | null): boolean =>
    found !== null && (mission ?? found.mission) === found.mission;
  const logs = new Map<string, MissionLog>();
  const logOf = (name: string): MissionLog => {
    if (!logs.has(name)) logs.set(name, missionLog(ledger, name));
    return logs.get(name) as MissionLog;
  };
  const status: CycleStatus = { packages: [], warnings: [] };
  const seen = new Set<string>();
  const add = (workPackage: WorkPackage, lineage = assembleLineage([])): void => {
    if (seen.has(cycleSubject(workPackage))) return;
    seen.add(cycleSubject(workPackage));
    const { cycles, warnings } = cyclesOf(ledger, workPackage, lineage);
    const found = statusOf(workPackage, cycles, lineage, logOf(workPackage.mission));
    status.warnings.push(...warnings);
    if (found) status.packages.push(found);
  };
  const packageOf = (files: readonly { path: string }[]): CycleName | undefined =>
    files.map(({ path }) => parseCycleName(path)).find(isWanted) ?? undefined;
  const groups = [...(await indexLedger(ledger)).byLineage().values()].filter(packageOf);
  for (const lineage of await readLineages(ledger, groups))
    add(packageOf(lineage.entries) as CycleName, lineage);
  for (const workPackage of packagesOnDisk(ledger).filter(isWanted)) add(workPackage);

  const listed = new Set(status.packages.map((one) => `${one.mission}/${one.wp_id?.toUpperCase()}`));
  for (const name of missionsOnDisk(ledger).filter((one) => isWanted({ mission: one })))
    for (const slug of logOf(name).verdicts.keys())
      if (!listed.has(`${name}/${slug}`) && idInSlug(slug) === slug) add({ mission: name, slug });
  status.warnings.push(...[...logs.values()].flatMap(({ warnings }) => warnings));
  return status;
}

/** The newest verdict for each work package, committed or not. It writes nothing. */
export function getCycleStatus(options: CycleStatusOptions = {}): Promise<CycleStatus> {
  return withLedger(options, async (ledger) => {
    const { mission, wp, wpSlug } = options;
    const all = await allPackages(ledger, options);
    const isAsked = (typed: string | undefined, ...names: (string | null)[]): boolean =>
      typed === undefined || names.some((name) => foldText(name ?? "") === foldText(typed));
    const packages = all.packages.filter(
      ({ wp_id, wp_slug, cycles }) =>
        isAsked(wp, wp_id, wp_slug) &&
        isAsked(cycles === 0 && wpSlug ? (idInSlug(wpSlug) ?? wpSlug) : wpSlug, wp_slug),
    );
    if (packages.length === 0 && (wp ?? wpSlug) !== undefined) {
      const list = spell("cycle status", { mission: all.packages[0] && mission });
      const message = `No review of the work package "${wp ?? wpSlug}" was found here.`;
      throw refusal("record_not_found", message, `See those that have one with \`${list}\`.`);
    }
    const order = (one: PackageStatus): string => `${one.mission}\0${one.wp_slug}`;
    return { ...all, packages: packages.sort((left, right) => compareUtf8(order(left), order(right))) };
  });
}
