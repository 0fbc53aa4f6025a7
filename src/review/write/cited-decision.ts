import { linesHolding } from "../../git/search.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Lineage } from "../../ledger/lineage.js";
import { locateRecord } from "../../ledger/read/locate.js";
import { layoutOf } from "../../records/registry.js";
import { mention } from "../../util/commands/spell.js";
import { shorten } from "../../util/text.js";

const DECISION_ID = /\b(?:decision|override)_id["']?\s*:\s*(?:"([^"]*)"|'([^']*)'|([^\s,}]+))/g;

async function isRecorded(ledger: Ledger, { overrides }: Lineage, id: string): Promise<boolean> {
  const { repo } = ledger;
  const said = overrides.flatMap(({ record }) => record.result.evidence);
  if (said.some((line) => [",", ")"].some((end) => line.startsWith(`Decision (${id}${end}`)))) return true;
  if (/[\0\n]/.test(id)) return false;
  const mayNameRecord = /^[0-9a-f]{12,64}$/i.test(id) || layoutOf(id).read(id) !== null;
  if (mayNameRecord && (await locateRecord(ledger, id))) return true;
  if (!repo.layout.root) return false;
  const lines = await linesHolding(repo, id, ["*.json", "*.yaml", "*.yml", "*.md"]);
  return [...lines.join("\n").matchAll(DECISION_ID)].some((found) => found.slice(1).includes(id));
}

/** A review may rest on a person's decision. That is a record, or a document in the work tree. */
export async function citedDecisionWarnings(
  ledger: Ledger,
  lineage: Lineage,
  cited: { path: string; id: string } | null | undefined,
): Promise<string[]> {
  if (!cited || (await isRecorded(ledger, lineage, cited.id.trim()))) return [];
  return [
    `${cited.path} is "${shorten(cited.id, 200)}", which names no record, and is the decision_id of no file here. Add that decision to the repository; ${mention("schema", "human-decision")} prints what it holds.`,
  ];
}
