import { existsSync } from "node:fs";
import { join } from "node:path";
import { uncommittedFiles } from "../../git/diff.js";
import type { Repository } from "../../git/repository.js";
import { TreeReader } from "../../git/tree.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import type { FindingPlace } from "../../records/findings.js";
import { hasLanded } from "../read/landed.js";
import type { JudgedFinding } from "../rules/judged-finding.js";
import { FindingPlacer } from "./place.js";

/** A finding, with the report that raised it and the newest record of that report's lineage. */
export interface LedgerFinding {
  finding: JudgedFinding;
  report: ValidEntry;
  newest: ValidEntry;
  /** The report that raised it first, which `report` may only repeat. */
  first: ValidEntry;
}

async function placed(
  repo: Repository,
  commit: string,
  findings: readonly LedgerFinding[],
): Promise<Map<LedgerFinding, FindingPlace | null>> {
  const cited = findings.map(({ finding, report }) => ({ finding, record: report.record }));
  const places = await new FindingPlacer(repo, commit).placesOf(cited);
  return new Map(findings.map((one) => [one, places.get(one.finding) ?? null]));
}

/** The findings whose work a commit holds. The rest are other branches'. */
export async function findingsHeldBy(
  repo: Repository,
  commit: string,
  findings: readonly LedgerFinding[],
): Promise<LedgerFinding[]> {
  const trees = new TreeReader(repo.objects);
  const root = await trees.rootOf(commit);
  const isStandalone = ({ report }: LedgerFinding): boolean => report.record.authority.mode === "standalone";
  const places = await placed(repo, commit, findings.filter(isStandalone));
  const hasFile = async (one: LedgerFinding): Promise<boolean> => {
    const place = places.get(one);
    for (const path of [
      ...(place ? [place.path] : []),
      ...one.report.record.authority.normalized_target.inclusive_scope,
    ])
      if (await trees.find(root, path)) return true;
    return false;
  };
  const landed = new Map<ValidEntry, boolean>();
  const isMerged = async ({ report, newest }: LedgerFinding): Promise<boolean> => {
    for (const entry of [report, newest]) {
      if (!landed.has(entry)) landed.set(entry, await hasLanded(repo, trees, entry, async () => [commit]));
      if (landed.get(entry)) return true;
    }
    return false;
  };
  const held: LedgerFinding[] = [];
  for (const one of findings) if (await (isStandalone(one) ? hasFile(one) : isMerged(one))) held.push(one);
  return held;
}

/** The same, each with its place there. */
export async function findingsHere(
  repo: Repository,
  commit: string,
  findings: readonly LedgerFinding[],
): Promise<Map<LedgerFinding, FindingPlace | null>> {
  return placed(repo, commit, await findingsHeldBy(repo, commit, findings));
}

async function findingsAtHead(
  repo: Repository,
  findings: readonly LedgerFinding[],
): Promise<Map<LedgerFinding, FindingPlace | null>> {
  const head = await repo.objects.resolveCommit("HEAD");
  return head ? findingsHere(repo, head, findings) : new Map();
}

/** The file of a finding whose lines HEAD lacks, if they were reviewed in the work tree and so may still be there. */
function workTreeFileOf({ report }: LedgerFinding, place: FindingPlace | null | undefined): string | null {
  const { terms, authority } = report.record;
  const isOfWorkTree = terms.request.worktree || authority.mode === "standalone";
  return isOfWorkTree && (place?.lines === "gone" || place?.lines === "unknown") ? place.path : null;
}

/** Those of the files that are edited, or not yet tracked. */
async function uncommittedAmong(
  repo: Repository,
  files: readonly (string | null)[],
): Promise<Set<string | null>> {
  const paths = files.filter((path) => path !== null);
  const head = paths.length > 0 && repo.layout.root && (await repo.objects.resolveCommit("HEAD"));
  if (!head) return new Set();
  const trees = new TreeReader(repo.objects);
  const uncommitted = new Set(await uncommittedFiles(repo, paths));
  for (const path of paths)
    if (existsSync(join(repo.root, path)) && !(await trees.find(await trees.rootOf(head), path)))
      uncommitted.add(path);
  return uncommitted;
}

/** The same for HEAD. Lines that were reviewed in the work tree, and are not yet committed, are not gone. */
export async function findingsInCheckout(
  repo: Repository,
  findings: readonly LedgerFinding[],
): Promise<Map<LedgerFinding, FindingPlace | null>> {
  const here = await findingsAtHead(repo, findings);
  const files = [...here].map(([one, place]) => workTreeFileOf(one, place));
  const uncommitted = await uncommittedAmong(repo, files);
  for (const [index, one] of [...here.keys()].entries())
    if (uncommitted.has(files[index] ?? null)) here.set(one, null);
  return here;
}
