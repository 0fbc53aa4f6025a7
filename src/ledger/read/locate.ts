import { statSync } from "node:fs";
import { basename, resolve, sep } from "node:path";
import { sha256 } from "../../records/identity.js";
import { addressOf, layoutOf } from "../../records/registry.js";
import { mention } from "../../util/commands/spell.js";
import { type ReviewReportError, refusal } from "../../util/errors.js";
import { readIfPresent, unlessMissing } from "../../util/files.js";
import { LIMITS } from "../../util/limits.js";
import type { Ledger } from "../ledger.js";
import { assembleLineage, type LedgerEntry, type Lineage } from "../lineage.js";
import { policyWithPast } from "../team-policy.js";
import { isAdvice } from "../trust.js";
import { indexLedger, readLineages } from "./find.js";
import { type RecordFile, type RecordFileSet, storedFrom } from "./store.js";

export interface Located {
  entry: LedgerEntry;
  lineage: Lineage;
}

export function recordNotFound(
  name: string,
  why: string,
  wanted = "a record's path, or the start of its SHA-256",
): ReviewReportError {
  const hint = `Give ${wanted}, as ${mention("list")} shows it.`;
  return refusal("record_not_found", "That does not name one record.", hint, [{ path: name, message: why }]);
}

/** Whether a record is the one that the user named by a path or an address. */
export function namedBy({ repo }: Ledger, name: string): (file: { path: string }) => boolean {
  const addresses = [name, resolve(repo.layout.cwd, name).split(sep).join("/")].map(addressOf);
  return ({ path }) => addresses.includes(addressOf(path));
}

/** Finds the record that a path, an address or a SHA-256 prefix names. Null when the ledger has none. */
export async function locateRecord(
  ledger: Ledger,
  name: string,
  index?: RecordFileSet,
): Promise<Located | null> {
  const prefix = /^[0-9a-f]{4,64}$/i.test(name) ? name.toLowerCase() : null;
  const groups = [...(index ?? (await indexLedger(ledger))).byLineage().values()];
  const isNamed = namedBy(ledger, name);
  const mayBeIt = (file: RecordFile): boolean =>
    prefix === null ? isNamed(file) : (file.indexed?.sha256.startsWith(prefix) ?? true);
  const lineages = await readLineages(
    ledger,
    groups.filter((files) => files.some(mayBeIt)),
    { policy: await policyWithPast(ledger) },
  );
  const found = lineages
    .flatMap((lineage) => lineage.entries.map((entry) => ({ entry, lineage })))
    .filter(({ entry }) => (prefix ? entry.sha256.startsWith(prefix) : isNamed(entry)));
  const distinct = new Set(found.map(({ entry }) => entry.lineagePrefix + entry.sha256));
  if (prefix && distinct.size > 1)
    throw recordNotFound(name, `starts the SHA-256 of ${distinct.size} records; give more of it, or a path`);
  // Of the copies under one name, the one in HEAD comes first, and an altered one last.
  const originals = found.filter(({ entry }) => entry.standing !== "outranked");
  return originals.find(({ lineage }) => !isAdvice(lineage)) ?? originals[0] ?? found[0] ?? null;
}

/** A record file on disk, in the bytes that Git would store for it. Null when there is none. */
export function readRecordFile(cwd: string, name: string): Buffer | null {
  const file = resolve(cwd, name);
  const found = unlessMissing(() => statSync(file), null);
  if (!found?.isFile() || found.size > LIMITS.recordBytes) return null;
  const bytes = readIfPresent(file);
  return bytes && Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
}

/** A file that no ledger holds, as a lineage of one. */
export function looseRecord(name: string, bytes: Buffer): Located {
  const copy = { blob: sha256(bytes), lineagePrefix: "", anchors: [], tips: [], formerTips: [] };
  const path = layoutOf(name).isShared ? name : basename(name);
  const lineage = assembleLineage([storedFrom({ ...copy, path }, bytes)]);
  return { entry: Object.assign(lineage.entries[0] as LedgerEntry, { path: name }), lineage };
}
