import type { PlacedFinding } from "../facts/finding-place.js";
import { findingsHeldBy, findingsHere } from "../facts/findings-here.js";
import { mayConcern, readsWholeOfAny } from "../facts/first-look.js";
import { ledgerFindings } from "../facts/judge-ledger.js";
import type { JudgedFinding } from "../judge/hearing.js";
import type { Snapshot } from "../record/snapshot.js";
import { addTo } from "../support/groups.js";
import { type FileHistory, namesIn } from "./file-histories.js";
import type { Release } from "./release.js";

/** A blocker that was raised on a file, in the state that it has in the release. */
export interface FileBlocker extends JudgedFinding {
  mode: Snapshot["mode"];
}

/** The open and the accepted findings that are about a file of the release, which has had these other names. */
export async function findingsOn(
  { found }: Release,
  path: string,
  names: readonly string[],
): Promise<PlacedFinding[]> {
  const quoted = [path, ...names].map((name) => JSON.stringify(name).slice(1, -1));
  const pick = (_file: unknown, bytes: Buffer): boolean => quoted.some((name) => bytes.includes(name));
  const standing = (await ledgerFindings(found.ledger, { at: found.head, index: found.index, pick })).filter(
    ({ finding }) => ["open", "accepted"].includes(finding.state),
  );
  return [...(await findingsHere(found.ledger.repo, found.head, standing))]
    .filter(([, place]) => place?.path === path)
    .map(([{ finding }, place]) => ({ ...finding, place }));
}

/** By file, the blockers that were raised on it under any name, in work that the release holds. */
export async function blockersOn(
  { found }: Release,
  histories: readonly FileHistory[],
): Promise<Map<FileHistory, FileBlocker[]>> {
  const byName = new Map<string, FileHistory[]>();
  for (const history of histories)
    for (const name of new Set(history.steps.flatMap(namesIn))) addTo(byName, name, history);
  const blockers = new Map<FileHistory, FileBlocker[]>();
  if (byName.size === 0) return blockers;

  const names = new Set(byName.keys());
  const pick = (_file: unknown, bytes: Buffer): boolean =>
    mayConcern(bytes, names) || readsWholeOfAny(bytes, names);
  const raised = (await ledgerFindings(found.ledger, { at: found.head, index: found.index, pick })).filter(
    ({ finding }) => finding.blocking,
  );
  for (const { finding, report } of await findingsHeldBy(found.ledger.repo, found.head, raised)) {
    const { mode, normalized_target: target } = report.record.authority;
    const files = finding.file === null ? target.inclusive_scope : [finding.file];
    for (const history of new Set(files.flatMap((name) => byName.get(name) ?? [])))
      addTo(blockers, history, Object.assign(finding, { mode }));
  }
  return blockers;
}
