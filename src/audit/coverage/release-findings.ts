import type { LedgerFinding } from "../../gate/findings/in-checkout.js";
import { findingsHeldBy, findingsHere } from "../../gate/findings/in-checkout.js";
import type { PlacedFinding } from "../../gate/findings/place.js";
import type { FileBlocker } from "../../gate/history/gaps.js";
import { namesIn } from "../../gate/history/gaps.js";
import type { LedgerQuestion } from "../../gate/judge-ledger.js";
import { ledgerFindings } from "../../gate/judge-ledger.js";
import type { LandedLedger } from "../../gate/read/landed-history.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { pathsMeantBy } from "../../records/findings.js";
import type { RecordOutline } from "../../records/outline.js";
import { concernsAny } from "../../records/outline.js";
import { policyAt, withSigners } from "../../settings/policy.js";
import { addTo } from "../../util/groups.js";
import type { FileHistory } from "./file-histories.js";
import type { Release } from "./release.js";

async function findingsAt(
  { ledger, head, index, signers }: LandedLedger,
  having?: LedgerQuestion["having"],
): Promise<LedgerFinding[]> {
  const policy = signers && withSigners(await policyAt(ledger.repo, head), signers.file, signers.text);
  return ledgerFindings(ledger, { at: head, index, having, policy });
}

/** The open and the accepted findings that are about a file of the release, which has had these other names. */
export async function findingsOn(
  { found }: Release,
  path: string,
  names: readonly string[],
): Promise<PlacedFinding[]> {
  // A finding may cite a file that its review's change left alone, so every review's findings are looked at.
  const isOnFile = ({ file, location }: JudgedFinding): boolean =>
    (file === null ? pathsMeantBy(location) : [file]).some((name) => name === path || names.includes(name));
  const standing = (await findingsAt(found)).filter(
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
  const raised = (await findingsAt(found, having)).filter(
    ({ finding }) => finding.blocking && !finding.not_counted,
  );
  for (const { finding, report } of await findingsHeldBy(found.ledger.repo, found.head, raised)) {
    const { mode, normalized_target: target } = report.record.authority;
    const files = finding.file === null ? target.inclusive_scope : [finding.file];
    for (const history of new Set(files.flatMap((name) => byName.get(name) ?? [])))
      addTo(blockers, history, Object.assign(finding, { mode }));
  }
  return blockers;
}
