import { resolveVerdict } from "../../gate/rules/record-verdict.js";
import type { FileChange } from "../../git/diff.js";
import { shortRefName } from "../../git/refs.js";
import { decisionsIn, type Lineage } from "../../ledger/lineage.js";
import type { RecordFile, StoredRecord, Tip } from "../../ledger/read/store.js";
import { isTakenBack } from "../../ledger/read/taken-back.js";
import type { GoalSides } from "../../ledger/trust.js";
import { sidesOf } from "../../ledger/trust.js";
import { outlineOf } from "../../records/outline.js";
import { layoutOf } from "../../records/registry.js";
import { isRecordPath } from "../../settings/layout.js";
import { groupBy } from "../../util/groups.js";
import { fileName } from "../../util/paths.js";
import { shellWord, shortHash, someOf } from "../../util/text.js";
import type { Audit, Tampered } from "./context.js";
import { noteUnseen } from "./context.js";
import type { AuditCode } from "./result.js";

// A record has one name and one set of bytes. These checks find every other version, and every absence.

export type Version = StoredRecord & { copy: RecordFile };

const refsOf = (tips: readonly Tip[]): string =>
  someOf(tips.filter(({ ref }) => ref !== "HEAD" || tips.length === 1).map(({ ref }) => shortRefName(ref)));

/** The versions that were written as such: those that an anchor holds, else those that arrived as a new file. */
function originalsOf(audit: Audit, versions: readonly Version[]): Version[] {
  const { history } = audit;
  if (versions.length === 1) return [...versions];
  if (versions.some(({ path }) => layoutOf(path).isShared)) {
    const ours = versions.filter(({ copy }) => !history.isForeign(copy));
    // History comes newest first.
    return ours.length > 0 ? ours : versions.slice(0, 1);
  }
  // Nobody's anchor or earlier file makes an unsigned copy the original of a signed record.
  const counted = versions.filter(({ trust }) => !trust?.advice);
  if (counted.length > 0 && counted.length < versions.length) return originalsOf(audit, counted);
  const anchored = versions.filter(({ record, anchors }) => record && anchors.length > 0);
  if (anchored.length > 0) return anchored;
  const added = versions.filter(({ copy }) =>
    history.arrivalsOf(copy).some(({ replaced, changed }) => !replaced && changed),
  );
  const others = versions.filter(({ copy }) =>
    history.trails.get(copy)?.arrivals.every(({ replaced }) => !replaced),
  );
  return [added, others, [...versions]].find((candidates) => candidates.length > 0) ?? [];
}

/** A file elsewhere that is only named like a record, such as a test fixture, is not the ledger's. */
function isInLedger({ history, settings }: Audit, { copy, record, anchors }: Version): boolean {
  const isHome = ({ path }: { path: string }): boolean =>
    isRecordPath(settings, path) || (!layoutOf(path).isShared && path === record?.allowedPaths[0]);
  return anchors.length > 0 || [copy, ...history.arrivalsOf(copy)].some(isHome);
}

/** Advice can withdraw only advice. */
function withdrawnHashes({ counted, advice }: GoalSides, group: readonly Version[]): Set<string> {
  const named = (lineage: Lineage): string[] =>
    decisionsIn(lineage, "withdraw").map(({ record_sha256 }) => record_sha256);
  const names = new Set(counted.entries.map(({ path }) => fileName(path)));
  const isOfCounted = (hash: string): boolean =>
    group.some(({ sha256, path }) => sha256 === hash && names.has(fileName(path)));
  const ofAltered = group.flatMap(({ record, trust }) =>
    record?.kind === "override" && record.result.form === "withdraw" && trust?.isOnlyAboutAdvice
      ? record.result.record_sha256
      : [],
  );
  return new Set([...named(counted), ...ofAltered, ...named(advice).filter((hash) => !isOfCounted(hash))]);
}

/** Sorts one lineage's files into records and altered copies, reports the damage, and gives the lineage of the originals. */
export function checkVersions(
  audit: Audit,
  group: readonly Version[],
): { sides: GoalSides; withdrawn: Set<string> } {
  const sorted = [...groupBy(group, ({ path }) => fileName(path)).values()]
    .filter((versions) => versions.some((version) => isInLedger(audit, version)))
    .map((versions) => ({ versions, originals: originalsOf(audit, versions) }));
  const sides = sidesOf(sorted.flatMap(({ originals }) => originals));
  const withdrawn = withdrawnHashes(sides, group);

  for (const { versions, originals } of sorted) {
    const others = versions.filter((version) => !originals.includes(version));
    const altered = others.filter(({ sha256 }) => !withdrawn.has(sha256));
    // Nothing is reported either once an altered copy has been withdrawn.
    const isExcused = altered.length < others.length;
    for (const original of originals) {
      const lineage = original.trust?.advice ? sides.advice : sides.counted;
      const entry = lineage.entries.find(({ sha256 }) => sha256 === original.sha256);
      if (!entry || isExcused || audit.history.isForeign(original.copy)) continue;
      const changes = altered.map(({ copy, sha256, fault }) => ({ copy, sha256, fault }));
      const tampered = { original: original.copy, altered: changes };
      if (entry.standing === "withdrawn" || entry.standing === "set_aside") {
        if (altered.length > 0) audit.tampered.push(tampered);
        continue;
      }
      const { damage } = resolveVerdict(entry, lineage);
      const code = entry.fault?.code ?? "record_malformed";
      if (damage) audit.later.push(() => reportDamaged(audit, original.copy, code, damage));
      else if (altered.length > 0 || audit.history.trails.get(original.copy)?.departures.length) {
        const reviewed = entry.record ? outlineOf(entry.record).changes : [];
        audit.later.push(() => reportUnlessReverted(audit, tampered, reviewed));
      }
    }
  }
  return { sides, withdrawn };
}

async function reportDamaged(
  audit: Audit,
  copy: RecordFile,
  code: AuditCode,
  message: string,
): Promise<void> {
  const arrivals = audit.history.arrivalsOf(copy).map(({ commit }) => commit);
  if (copy.anchors.length > 0 || (await audit.history.tipsWhere(arrivals, copy, true)).length > 0)
    audit.report(code, copy.path, message);
  else
    audit.warnings.push(
      `${copy.path} was in history, was not a valid record (${message}), and has been removed.`,
    );
}

function restoreCommand({ history }: Audit, original: RecordFile, path: string): string {
  const [anchor] = original.anchors;
  const arrivals = history.arrivalsOf(original).filter((known) => known.path === path);
  const [arrival] = arrivals.map(({ commit }) => commit).sort();
  const source = anchor?.file?.path === path ? anchor.ref : arrival && shortHash(arrival);
  return source
    ? `git restore --source=${shellWord(source)} -- ${shellWord(path)}`
    : `git cat-file blob ${original.blob} > ${shellWord(path)}`;
}

async function reportUnlessReverted(
  audit: Audit,
  tampered: Tampered,
  reviewed: readonly FileChange[],
): Promise<void> {
  const { original, altered } = tampered;
  const departures = audit.history.trails.get(original)?.departures ?? [];
  if (altered.length === 0 && (await isTakenBack(audit.reader.objects, [...new Set(departures)], reviewed))) {
    noteUnseen(
      audit,
      "a revert took the file out together with its change, and history still has it",
      original.path,
    );
    return;
  }
  audit.tampered.push(tampered);
  await reportChanged(audit, tampered);
}

async function reportChanged(audit: Audit, { original, altered }: Tampered): Promise<void> {
  const { history } = audit;
  const departures = [...(history.trails.get(original)?.departures ?? [])].sort();
  const mend = (path: string): string =>
    `Restore its bytes with \`${restoreCommand(audit, original, path)}\`, and commit that.`;

  for (const { copy, fault } of altered) {
    const arrivals = history
      .arrivalsOf(copy)
      .map(({ commit }) => commit)
      .sort();
    const tips = await history.tipsWhere(arrivals, copy, true);
    if (tips.length === 0 && copy.anchors.length === 0) continue;
    const how =
      departures.length > 0 || original.anchors.length === 0
        ? `was modified by commit ${shortHash(arrivals[0] ?? "")}`
        : "was edited: it differs from the copy in its backup ref";
    const where = tips.length > 0 ? refsOf(tips) : someOf(copy.anchors.map(({ ref }) => ref));
    const message = `${how}, in ${where}${fault ? `: ${fault.message}` : ""}. ${mend(copy.path)}`;
    audit.report("record_modified", copy.path, message);
    return;
  }
  const lacking = await history.tipsWhere(departures, original, false);
  if (lacking.length > 0) {
    const [left = ""] = departures;
    const wasEdit = altered.some(({ copy }) =>
      history.arrivalsOf(copy).some(({ commit }) => commit === left),
    );
    const how = wasEdit
      ? `was modified by commit ${shortHash(left)}, was then deleted`
      : `was deleted by commit ${shortHash(left)}`;
    const message = `${how}, and is missing from ${refsOf(lacking)}. ${mend(original.path)}`;
    audit.report("record_deleted", original.path, message);
  } else audit.warnings.push(`${original.path} was modified or deleted in history, and its bytes are back.`);
}
