import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Ledger } from "../../ledger/ledger.js";
import { decisionsIn, type LedgerEntry, type Lineage } from "../../ledger/lineage.js";
import { looseRecord, readRecordFile } from "../../ledger/read/locate.js";
import { sha256 } from "../../records/identity.js";
import { systemCode } from "../../util/errors.js";
import { listFolder, readIfPresent } from "../../util/files.js";
import { fileName } from "../../util/paths.js";
import type { CycleRecord } from "./decode.js";
import { type CycleName, parseCycleName, type WorkPackage } from "./name.js";

/** One number of a work package, and the file that speaks for it. */
export interface Cycle extends CycleName {
  path: string;
  /** Null when the file cannot be read. */
  entry: LedgerEntry | null;
  record: CycleRecord | null;
  committed: boolean;
  /** Whether two different files claim the number, and nobody has decided between them. */
  contested: boolean;
}

export interface PackageCycles {
  /** In order of number. */
  cycles: Cycle[];
  warnings: string[];
}

/** `WP03` in `WP03-rate-limit`. */
export function idInSlug(slug: string): string | undefined {
  return /^WP\d+/i.exec(slug)?.[0];
}

export function missionsOnDisk({ repo, settings }: Ledger): string[] {
  return repo.layout.root ? listFolder(join(repo.root, settings.cycles_dir)) : [];
}

/** The work packages that have a folder or a description in the work tree. */
export function packagesOnDisk(ledger: Ledger): WorkPackage[] {
  const { repo, settings } = ledger;
  return missionsOnDisk(ledger).flatMap((mission) =>
    listFolder(join(repo.root, settings.cycles_dir, mission, "tasks")).map((name) => ({
      mission,
      slug: name.replace(/\.md$/, ""),
    })),
  );
}

function readOnDisk(root: string, path: string): LedgerEntry | null {
  try {
    // A link to another cycle must not lend its verdict.
    const bytes = lstatSync(join(root, path)).isFile() ? readRecordFile(root, path) : null;
    return bytes && looseRecord(path, bytes).entry;
  } catch (error) {
    if (systemCode(error)) return null;
    throw error;
  }
}

function cycleOf(name: CycleName, path: string, entry: LedgerEntry | null, committed: boolean): Cycle {
  const record = entry?.record?.kind === "review-cycle" ? entry.record : null;
  return { ...name, path, entry, record, committed, contested: entry?.standing === "forked" };
}

function retainedCycles({ entries, overrides }: Lineage): Map<number, Cycle> {
  const decided = new Set(decisionsIn({ overrides }, "stands").map(({ record_sha256 }) => record_sha256));
  const rank = ({ standing }: LedgerEntry): number => ["forked", "stands"].indexOf(standing);
  const byNumber = new Map<number, Cycle>();
  for (const entry of entries.toSorted((left, right) => rank(right) - rank(left))) {
    const name = parseCycleName(entry.path);
    if (!name) continue;
    const first = byNumber.get(name.number);
    if (!first) byNumber.set(name.number, cycleOf(name, entry.path, entry, true));
    else if (entry.standing === "set_aside" && !decided.has(first.entry?.sha256 ?? ""))
      first.contested = true;
  }
  return byNumber;
}

/** A work package's cycles, from the ledger and the work tree. An anchored cycle outranks an edit of its file. */
export function cyclesOf({ repo, settings }: Ledger, of: WorkPackage, lineage: Lineage): PackageCycles {
  const byNumber = retainedCycles(lineage);
  const warnings: string[] = [];
  const folder = `${settings.cycles_dir}/${of.mission}/tasks/${of.slug}`;
  for (const file of repo.layout.root ? listFolder(join(repo.root, folder)) : []) {
    const path = `${folder}/${file}`;
    const name = parseCycleName(path);
    if (!name) {
      if (/^review.?cycle.?\d/i.test(file))
        warnings.push(`${path} is not named review-cycle-N.md, so it is not counted.`);
      continue;
    }
    const known = byNumber.get(name.number);
    const entry = readOnDisk(repo.root, path);
    // Git may hold the file with either kind of line end.
    const hashes = entry ? [entry.sha256, sha256(readIfPresent(join(repo.root, path)) ?? "")] : [];
    if (hashes.includes(known?.entry?.sha256 ?? "")) continue;
    if (known && fileName(known.path) !== file) known.contested ||= known.entry?.anchors.length === 0;
    else if (known?.entry?.anchors.length)
      warnings.push(`${path} differs from the cycle in the ledger, which is the one that counts.`);
    else byNumber.set(name.number, cycleOf(name, path, entry, false));
  }
  return { cycles: [...byNumber.values()].sort((left, right) => left.number - right.number), warnings };
}
