import * as z from "zod";
import { MASK } from "../../util/credentials.js";
import { type Problem, requireNoProblems } from "../../util/errors.js";
import { LIMITS } from "../../util/limits.js";
import {
  checkSchema,
  fieldPath,
  foldKeyword,
  keyword,
  nonBlank,
  type Validity,
} from "../../util/schema-check.js";
import { count, isObject, sortedJson } from "../../util/text.js";
import { DISPOSITIONS } from "../evidence.js";
import { sha256Field } from "../fields.js";
import {
  citedLines,
  type Finding,
  findingIdField,
  ISOLATIONS,
  LENS_OUTCOMES,
  LENSES,
  parseLocation,
  perLens,
  ROUTES,
  SEVERITIES,
  VALIDATION_OUTCOMES,
} from "../findings.js";
import { identityHash } from "../identity.js";
import { raisedAlsoIn, storedFindings } from "./same-fault.js";

const lowerCased = (input: unknown): unknown =>
  typeof input === "string" ? input.trim().toLowerCase() : input;

export const resultFindingSchema = z.strictObject({
  id: z
    .preprocess(lowerCased, findingIdField)
    .nullish()
    .describe("Left out, it is derived from the lens, the file and the impact."),
  lens: keyword(LENSES),
  severity: keyword(SEVERITIES),
  location: nonBlank.describe("A file and line, such as src/limit.ts:14 or src/limit.ts:14-16."),
  impact: nonBlank.describe("What goes wrong, and for whom."),
  evidence: nonBlank.describe("What in the reviewed files shows it."),
  action: nonBlank.describe("The change that mends it."),
  return_route: keyword(ROUTES).describe("debugging and implementation block the merge."),
  suggestion: z
    .string()
    .nullish()
    .describe("The exact text to put in place of the whole cited lines, when that alone mends it."),
  also_in: z.array(keyword(LENSES)).nullish().describe("The other lenses that raise this same fault."),
});

export const dispositionSchema = z
  .strictObject({
    candidate: z.preprocess(lowerCased, nonBlank).describe("The candidate's id."),
    outcome: keyword(DISPOSITIONS),
    finding: z.preprocess(lowerCased, z.string()).nullish().describe("When accepted: the id of the finding."),
    reason: z.string().nullish().describe("When rejected: why it is no finding."),
    preexisting: z
      .boolean()
      .nullish()
      .describe("When accepted: true if the fault was there before this change, so that it need not block."),
  })
  .superRefine(({ outcome, finding, reason }, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: "custom", path: [field], message });
    if (outcome === "accepted" && !finding) refuse("finding", "is missing; name the finding that it became");
    if (outcome === "rejected" && finding) refuse("finding", "is given, but the candidate is rejected");
    if (outcome === "rejected" && !reason?.trim()) refuse("reason", "is missing; say why it is rejected");
  });

export const resolvedSchema = z
  .array(
    z.strictObject({
      id: z.preprocess(lowerCased, findingIdField),
      note: nonBlank.describe("What in the reviewed files shows that it is mended."),
      goal: nonBlank.nullish().describe("Only when several changes have a finding of that id."),
    }),
  )
  .nullish()
  .describe(
    "Earlier findings that are mended now: this change's, or any that does not block and is in a file that this change touches.",
  );

const hashField = z.preprocess(lowerCased, sha256Field);

export const reviewResultSchema = z.strictObject({
  snapshot_hash: hashField.nullish().describe("The hash that `freeze` printed."),
  reviewer: z.string().max(LIMITS.labelLength).nullish(),
  summary: z.string().nullish(),
  lens_outcomes: z
    .strictObject(
      perLens(() => keyword(LENS_OUTCOMES)),
      {
        error: ({ input }) =>
          input === undefined
            ? `is missing; give an object that says ${LENS_OUTCOMES.join(" or ")} for each of ${LENSES.join(", ")}`
            : undefined,
      },
    )
    .describe("A lens is `findings` exactly when a finding names it."),
  lens_notes: z.strictObject(perLens(() => z.string().nullish())).nullish(),
  findings: z.array(resultFindingSchema).max(LIMITS.findings),
  resolved: resolvedSchema,
  dispositions: z.array(dispositionSchema).nullish().describe("One for each candidate."),
  validation: z
    .array(
      z.strictObject({
        command: nonBlank,
        isolation: keyword(ISOLATIONS),
        before_hash: hashField,
        after_hash: hashField,
        outcome: keyword(VALIDATION_OUTCOMES),
        evidence: nonBlank,
      }),
    )
    .nullish(),
});

export type Disposition = z.infer<typeof dispositionSchema>;
export type ResultFinding = z.infer<typeof resultFindingSchema>;

/** What a reviewer hands in. */
export type ReviewResult = z.infer<typeof reviewResultSchema>;

/** Validates a parsed result, and lists every problem at once. `label` names the file. */
export function checkReviewResult(document: unknown, label: string): Validity<ReviewResult> {
  const tooLong = Object.entries(isObject(document) ? document : {}).flatMap(([path, list]) =>
    Array.isArray(list) && list.length > LIMITS.findings
      ? [{ path, message: `has ${list.length} entries; the limit is ${LIMITS.findings}` }]
      : [],
  );
  if (tooLong.length > 0) return { value: undefined, problems: tooLong };
  const repeatedKeys: Problem[] = [];
  const folded = foldKeys(document, [], repeatedKeys);
  const checked = checkSchema(reviewResultSchema, folded, label);
  const problems = [...repeatedKeys, ...checked.problems, ...contradictions(folded)];
  return problems.length === 0 ? checked : { value: undefined, problems };
}

export function requireFoldedKeys(document: unknown, hint: string): unknown {
  const repeated: Problem[] = [];
  const folded = foldKeys(document, [], repeated);
  requireNoProblems(repeated, hint);
  return folded;
}

/** Every key of a result is a keyword, so its letter case does not matter. */
function foldKeys(value: unknown, path: (string | number)[], repeated: Problem[]): unknown {
  if (Array.isArray(value)) return value.map((item, index) => foldKeys(item, [...path, index], repeated));
  if (!isObject(value)) return value;
  const folded = new Map<string, unknown>();
  for (const [typed, item] of Object.entries(value)) {
    const key = /^[a-z_]*$/.test(typed) ? typed : foldKeyword(typed);
    if (folded.has(key))
      repeated.push({ path: fieldPath([...path, key]), message: "is given more than once" });
    folded.set(key, typeof item === "object" ? foldKeys(item, [...path, key], repeated) : item);
  }
  return Object.fromEntries(folded);
}

/** The rules between fields. They read whatever is there, so that they are reported along with faults of shape. */
function contradictions(document: unknown): Problem[] {
  if (!isObject(document)) return [];
  const word = (holder: unknown, key: string): string | undefined => {
    const value = isObject(holder) ? holder[key] : undefined;
    return typeof value === "string" ? value.trim().toLowerCase() : undefined;
  };
  const problems: Problem[] = [];

  if (Array.isArray(document.findings)) {
    const lenses = document.findings
      .flatMap((finding) => (isObject(finding) ? [finding.lens, finding.also_in].flat() : []))
      .map((lens) => (typeof lens === "string" ? foldKeyword(lens.trim()) : ""));
    for (const lens of LENSES) {
      const named = lenses.filter((other) => other === lens).length;
      const outcome = word(document.lens_outcomes, lens);
      const path = `lens_outcomes.${lens}`;
      if (outcome === "clean" && named > 0)
        problems.push({
          path,
          message: `is clean, but this lens has ${count(named, "finding")}; write findings`,
        });
      if (outcome === "findings" && named === 0)
        problems.push({
          path,
          message: "is findings, but no finding names this lens; add one, or write clean",
        });
    }
    const firstUse = new Map<string, number>();
    for (const [index, finding] of document.findings.entries()) {
      const id = word(finding, "id");
      if (id === undefined) continue;
      if (firstUse.has(id))
        problems.push({
          path: `findings[${index}].id`,
          message: `repeats the id "${id}" of findings[${firstUse.get(id)}]`,
        });
      else firstUse.set(id, index);
    }
  }

  for (const [index, check] of (Array.isArray(document.validation) ? document.validation : []).entries()) {
    const [before, after] = [word(check, "before_hash"), word(check, "after_hash")];
    if (before && after && before !== after) {
      problems.push({
        path: `validation[${index}].after_hash`,
        message: "differs from before_hash; a test run that changed the reviewed files does not count",
      });
    }
  }
  return problems;
}

/** Gives each finding an id. A derived one leaves the line out, so that it survives a repair. */
export function identifyFindings(findings: readonly ResultFinding[]): Finding[] {
  const taken = new Set(findings.flatMap(({ id }) => id ?? []));
  const twins = new Map<string, number>();
  const derive = ({ lens, location, impact }: ResultFinding): string => {
    const stem = `${lens}-${identityHash("finding", [lens, parseLocation(location).file, impact.trim().replace(/\s+/g, " ")]).slice(0, 8)}`;
    let id: string;
    do {
      const twin = (twins.get(stem) ?? 0) + 1;
      twins.set(stem, twin);
      id = twin === 1 ? stem : `${stem}-${twin}`;
    } while (taken.has(id));
    return id;
  };
  return findings.map((given) => {
    const finding: Finding = {
      id: given.id ?? derive(given),
      lens: given.lens,
      severity: given.severity,
      location: given.location.trim(),
      impact: given.impact.trim(),
      evidence: given.evidence.trim(),
      action: given.action.trim(),
      return_route: given.return_route,
    };
    // One that replaces no lines, or that would write a mask into the code, cannot be applied.
    if (given.suggestion?.trim() && citedLines(given.location) && !given.suggestion.includes(MASK))
      finding.suggestion = given.suggestion.replace(/\r?\n$/, "");
    return raisedAlsoIn(finding, given.also_in ?? []);
  });
}

/** Two results are the same when their faults are, in any order, whoever else raised them. */
export function sameFindings(left: readonly Finding[], right: readonly Finding[]): boolean {
  if (left.length !== right.length) return false;
  const textOf = (finding: Finding): string => sortedJson(storedFindings([finding])[0]);
  const known = new Set(left.map(textOf));
  return right.every((finding) => known.has(textOf(finding)));
}

/** A result to fill in. Its outcomes are not valid words, so that it cannot pass as a clean review untouched. */
export function resultSkeleton(snapshotHash: string): Record<string, unknown> {
  const lens_outcomes = perLens(() => LENS_OUTCOMES.join(" | "));
  return { snapshot_hash: snapshotHash, reviewer: "", summary: "", lens_outcomes, findings: [] };
}
