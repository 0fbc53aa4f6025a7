import * as z from "zod";
import type { Candidate } from "../../records/evidence.js";
import { requireFoldedKeys } from "../../records/five-lens/result.js";
import { mention } from "../../util/commands/spell.js";
import { masked } from "../../util/credentials.js";
import { invalidValue, requireNoProblems } from "../../util/errors.js";
import { LIMITS } from "../../util/limits.js";
import { keyword, nonBlank, requireSchema } from "../../util/schema-check.js";
import { isObject } from "../../util/text.js";
import { identifyCandidates, type Raised, type RaisedCandidate } from "./candidates.js";
import { locationAt, pathFromRoots } from "./paths.js";
import { sarifCandidates, sarifSchema, sarifTrouble } from "./sarif.js";

export const CANDIDATES_HINT = `--candidates takes SARIF 2.1.0, or the autoreview JSON that ${mention("schema", "advisory-answer")} prints.`;

const SEVERITY_BY_PRIORITY = { P0: "critical", P1: "high", P2: "medium", P3: "low" } as const;

const placeSchema = z.object({ file_path: nonBlank, line: z.int().min(0).nullish() });

export const autoreviewSchema = z.object({
  snapshot_hash: z.string().nullish().describe("The request's snapshot_hash."),
  findings: z.array(
    z.object({
      title: nonBlank,
      body: z.string(),
      priority: keyword(["P0", "P1", "P2", "P3"]).describe("P0 is the most urgent."),
      confidence: z.number().min(0).max(1).nullish(),
      category: z.string().nullish(),
      code_location: placeSchema.nullish(),
    }),
  ),
});

export function isSarif(document: unknown): boolean {
  return isObject(document) && "runs" in document;
}

/** Some reviewers put `file_path` and `line` beside the title. */
function withNestedPlaces(document: unknown): unknown {
  if (!isObject(document) || !Array.isArray(document.findings)) return document;
  const nest = (item: unknown): unknown =>
    isObject(item) && item.file_path ? { ...item, code_location: item.code_location ?? item } : item;
  return { ...document, findings: document.findings.map(nest) };
}

function autoreviewCandidates(document: unknown, label: string, roots: readonly string[]): RaisedCandidate[] {
  const folded = withNestedPlaces(requireFoldedKeys(document, CANDIDATES_HINT));
  return requireSchema(autoreviewSchema, folded, label, CANDIDATES_HINT).findings.map(
    ({ title, body, priority, confidence, category, code_location: place }) => ({
      source: "autoreview",
      severity: SEVERITY_BY_PRIORITY[priority],
      location: place ? locationAt(pathFromRoots(place.file_path.trim(), roots), place.line) : null,
      title: title.trim(),
      body: body.trim(),
      rule: category?.trim() || undefined,
      confidence: confidence ?? undefined,
    }),
  );
}

/** The candidates in a parsed SARIF log or autoreview report. Paths under `roots` become the repository's. */
export function readCandidates(
  document: unknown,
  label: string,
  roots: readonly string[],
  lens: Candidate["lens"] = null,
): Raised {
  const log = isSarif(document) ? requireSchema(sarifSchema, document, label, CANDIDATES_HINT) : null;
  const { problems, warnings } = log ? masked(sarifTrouble(log, roots)) : { problems: [], warnings: [] };
  requireNoProblems(
    problems,
    "Mend what the tool could not read, or leave that out of its run, and make the log again.",
  );
  const raised = log ? sarifCandidates(log, roots) : autoreviewCandidates(document, label, roots);
  if (raised.length <= LIMITS.findings)
    return { candidates: identifyCandidates(masked(raised), lens), warnings };
  throw invalidValue(
    label,
    `has ${raised.length} possible findings; the limit is ${LIMITS.findings}`,
    CANDIDATES_HINT,
  );
}
