import { findingsHeldBy, findingsHere } from "../../gate/findings/in-checkout.js";
import type { PlacedFinding } from "../../gate/findings/place.js";
import type { FileBlocker } from "../../gate/history/gaps.js";
import { namesIn } from "../../gate/history/gaps.js";
import { ledgerFindings } from "../../gate/judge-ledger.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { pathsMeantBy } from "../../records/findings.js";
import type { RecordOutline } from "../../records/outline.js";
import { concernsAny } from "../../records/outline.js";
import { addTo } from "../../util/groups.js";
import type { FileHistory } from "./file-histories.js";
import type { Release } from "./release.js";

/** The open and the accepted findings that are about a file of the release, which has had these other names. */
export async function findingsOn(
  { found }: Release,
  path: string,
  names: readonly string[],
): Promise<PlacedFinding[]> {
  // A finding may cite a file that its review's change left alone, so every review's findings are looked at.
  const isOnFile = ({ file, location }: JudgedFinding): boolean =>
    (file === null ? pathsMeantBy(location) : [file]).some((name) => name === path || names.includes(name));
  const standing = (await ledgerFindings(found.ledger, { at: found.head, index: found.index })).filter(
    ({ finding }) => ["open", "accepted"].includes(finding.state) && isOnFile(finding),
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
  const having = (outline: RecordOutline): boolean => concernsAny(outline, names);
  const raised = (await ledgerFindings(found.ledger, { at: found.head, index: found.index, having })).filter(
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
