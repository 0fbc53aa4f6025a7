import * as z from "zod";
import type { Candidate } from "../../records/evidence.js";
import { LENSES, type Lens, outcomesOf } from "../../records/findings.js";
import {
  checkReviewResult,
  dispositionSchema,
  identifyFindings,
  type ReviewResult,
  requireFoldedKeys,
  resolvedSchema,
  resultFindingSchema,
} from "../../records/five-lens/result.js";
import { seeHelp } from "../../util/commands/hints.js";
import { invalidInput, type Problem } from "../../util/errors.js";
import { LIMITS } from "../../util/limits.js";
import { keyword, requireSchema } from "../../util/schema-check.js";
import { shorten } from "../../util/text.js";
import { isSarif, readCandidates } from "../candidates/advisory.js";
import { candidateOf, disposeOfCandidates, type Raised } from "../candidates/candidates.js";
import { pathFromRoots } from "../candidates/paths.js";
import type { Role } from "./roles.js";

const WHOLE = "its output";
const snapshotHash = z.string().describe("The request's snapshot_hash.");

/** Code tells which lenses raised a fault from the dispositions. */
const ownFinding = resultFindingSchema.omit({ also_in: true });

export const lensAnswerSchema = z.strictObject({
  snapshot_hash: snapshotHash,
  findings: z.array(ownFinding.extend({ lens: keyword(LENSES).nullish() })).max(LIMITS.findings),
  notes: z.string().nullish().describe("What was checked, in a sentence or two."),
});

export const verifierAnswerSchema = z.strictObject({
  snapshot_hash: snapshotHash,
  summary: z.string().nullish(),
  dispositions: z.array(dispositionSchema).describe("Exactly one for each candidate."),
  findings: z
    .array(ownFinding)
    .nullish()
    .describe("Findings that you wrote or rewrote, each with an id. Proposed ones need not be repeated."),
  resolved: resolvedSchema,
});

/** An answer of any role has one of these. So has a finding outside it, which must not pass for a code sample. */
export const ANSWER_KEYS = ["snapshot_hash", "findings", "dispositions", "runs", "return_route"];

export interface LensQuestion {
  snapshotHash: string;
  /** The folders that stand for the top of the repository. */
  roots: readonly string[];
}

function refuse(problems: Problem[]): never {
  throw invalidInput(problems, seeHelp("run"));
}

function requireSnapshot(seen: unknown, { snapshotHash }: LensQuestion): void {
  if (String(seen).trim().toLowerCase() === snapshotHash) return;
  const message = `is about other content, "${shorten(String(seen), 64)}", not ${snapshotHash}`;
  refuse([{ path: "snapshot_hash", message }]);
}

function readOwnFormat<T extends { snapshot_hash: string }>(
  schema: z.ZodType<T>,
  document: object,
  asked: LensQuestion,
): T {
  const answer = requireSchema(schema, requireFoldedKeys(document, ""), WHOLE, "");
  requireSnapshot(answer.snapshot_hash, asked);
  return answer;
}

/** An analyser never reads the request, so it need not name the snapshot: it ran in the checkout of it. */
export function readToolAnswer(
  document: Record<string, unknown>,
  asked: LensQuestion,
  lens: Lens | null,
): Raised {
  if (document.snapshot_hash != null) requireSnapshot(document.snapshot_hash, asked);
  return readCandidates(document, WHOLE, asked.roots, lens);
}

/** A bug is code that does not do what it is meant to, which is the Spec lens's question. */
const LENS_OF_BUGS = "spec";

export function readLensAnswer(document: Record<string, unknown>, asked: LensQuestion, role: Role): Raised {
  const own = LENSES.find((lens) => lens === role) ?? null;
  if (isSarif(document)) return readToolAnswer(document, asked, own);
  const { findings, notes } = readOwnFormat(lensAnswerSchema, document, asked);
  const strays = findings.flatMap(({ lens }, index) =>
    own && lens && lens !== own
      ? [{ path: `findings[${index}].lens`, message: `is ${lens}, not ${own}` }]
      : [],
  );
  if (strays.length > 0) refuse(strays);
  const proposed = identifyFindings(
    findings.map((finding) => ({
      ...finding,
      lens: own ?? finding.lens ?? LENS_OF_BUGS,
      location: withoutRoots(finding.location, asked.roots),
    })),
  );
  const candidates = proposed.map((finding) => candidateOf(finding, role === "advisory"));
  return { candidates, notes: notes?.trim() || undefined, warnings: [] };
}

/** Agents like to give absolute paths, and the checkout's is gone once the run ends. */
function withoutRoots(location: string, roots: readonly string[]): string {
  return roots.some((root) => location.startsWith(root)) ? pathFromRoots(location, roots) : location;
}

/**
 * Reviewers choose ids without seeing each other's, so a taken one gets a suffix. What one of them repeats in another part
 * counts once. `earlier` is what an earlier attempt raised, and stays unless it is raised again.
 */
export function gatherCandidates(raised: readonly Candidate[], earlier: readonly Candidate[]): Candidate[] {
  const wordsOf = ({ source, lens, location, title, body }: Candidate): string =>
    JSON.stringify([source, lens, location, title, body]);
  const now = new Set(raised.map(wordsOf));
  const all = [
    ...raised,
    ...new Map(earlier.filter((one) => !now.has(wordsOf(one))).map((one) => [wordsOf(one), one])).values(),
  ];
  const taken = new Set<string>();
  return [...new Map(all.map((one) => [one.id + wordsOf(one), one])).values()].map((candidate) => {
    let { id } = candidate;
    for (let twin = 2; taken.has(id); twin++) id = `${candidate.id}-${twin}`;
    taken.add(id);
    return candidate.proposed
      ? { ...candidate, id, proposed: { ...candidate.proposed, id } }
      : { ...candidate, id };
  });
}

/** The result that follows from the verifier's answer: its own findings, and the proposed ones that it names. */
export function readVerifierAnswer(
  document: Record<string, unknown>,
  asked: LensQuestion,
  candidates: readonly Candidate[],
): ReviewResult {
  const {
    summary,
    dispositions,
    resolved,
    findings: given,
  } = readOwnFormat(verifierAnswerSchema, document, asked);
  const written = identifyFindings(
    (given ?? []).map((finding) => ({ ...finding, location: withoutRoots(finding.location, asked.roots) })),
  );
  const named = new Set(dispositions.map(({ finding }) => finding));
  for (const { id } of written) named.delete(id);
  const findings = [
    ...written,
    ...candidates.flatMap(({ id, proposed }) => (proposed && named.has(id) ? [proposed] : [])),
  ];
  const result = { snapshot_hash: asked.snapshotHash, summary, findings, dispositions, resolved };
  const { value, problems: ofResult } = checkReviewResult(
    { ...result, lens_outcomes: outcomesOf(findings) },
    WHOLE,
  );
  const problems = [...ofResult, ...disposeOfCandidates(candidates, dispositions, findings).problems];
  return value && problems.length === 0 ? value : refuse(problems);
}
