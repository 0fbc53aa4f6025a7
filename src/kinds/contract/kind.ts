import * as z from "zod";
import { registerCommand } from "../../cli/added.js";
import type { Conclusion, Explanation, ExportedFinding } from "../../records/kind.js";
import type { DocumentRecord } from "../../records/record.js";
import { registerKind } from "../../records/registry.js";
import type { ResultAuthority } from "../../records/schema.js";
import { DOCUMENT_STORAGE } from "../../records/storage.js";
import { registerReviewerSettings, reviewerCommandSchema } from "../../settings/reviewers.js";
import type { Problem } from "../../util/errors.js";
import { readFrontmatter } from "../../util/frontmatter.js";
import { checkSchema, nonBlank } from "../../util/schema-check.js";
import { isObject, jsonIn } from "../../util/text.js";
import { CONTRACT_SEVERITIES, computeReadiness, type Readiness, STATUSES } from "./rules/readiness.js";
import { contractFindingSchema, criticAnswerSchema } from "./rules/schemas.js";

declare module "../../records/record.js" {
  interface DocumentKinds {
    "contract-report": true;
  }
}

declare module "../../util/commands/spell.js" {
  interface AddedCommands {
    contract: "contract" | `contract ${string}`;
  }
}

declare module "../../settings/reviewers.js" {
  interface ReviewerSettings {
    critics?: Record<string, ReviewerCommand>;
    critic?: ReviewerCommand;
    fixer?: ReviewerCommand;
  }
}

/** Only what the verdict rests on. */
const judgedSchema = z.object({
  contractId: nonBlank,
  verifyMode: z.literal("full"),
  confidenceScore: z.number().min(0).max(1),
  findings: z.array(z.object({ severity: z.enum(CONTRACT_SEVERITIES), status: z.enum(STATUSES) })),
  readiness: z.string(),
  promotable: z.boolean(),
});

export function concludeContract(result: unknown): Conclusion | { problems: Problem[] } {
  const { value, problems } = checkSchema(judgedSchema, result, "result");
  if (!value) return { problems };
  const { readiness, promotable } = computeReadiness(value.findings, value.confidenceScore);
  if (value.readiness === readiness && value.promotable === promotable)
    return { verdict: readiness, passes: promotable, subject: value.contractId };
  return {
    problems: [{ path: "readiness", message: `does not follow from the findings, which give ${readiness}` }],
  };
}

function exportedFindings({ result, normalized_target: target }: ResultAuthority): ExportedFinding[] {
  return (Array.isArray(result.findings) ? result.findings : []).flatMap((item): ExportedFinding[] => {
    const finding = contractFindingSchema.safeParse(item).data;
    if (!finding || finding.status === "resolved") return [];
    const { id, critic: lens, severity, status, message: impact, suggestion: action } = finding;
    const place = { return_route: null, location: finding.fragmentRef, file: target.inclusive_scope[0] };
    const words = { impact, evidence: finding.references?.join(", ") ?? "", action };
    const acceptance = status === "open" ? null : { by: null, reason: `It was ${status}.` };
    return [{ id, lens, severity, blocking: severity === "blocker", status, ...place, ...words, acceptance }];
  });
}

const EXPLANATIONS: Record<Readiness["readiness"], Explanation> = {
  not_ready: {
    meaning: "The contract has an open blocker, so it cannot be promoted.",
    advice: "Make the must-fix edits in the contract, then verify it again.",
  },
  review_needed: {
    meaning: "The contract has no open blocker and can be promoted, but a person should look at it first.",
    advice: "Read any warnings, fix or acknowledge them if you like, and promote the contract.",
  },
  verified: { meaning: "The contract has no open blocker or warning.", advice: "Promote the contract." },
};

const FINDINGS_FILE = /(?:^|\/)\.manifest\/contracts\/[^/]+\.findings\.(?:md|json)$/;

function isFindingsFile(path: string, text: string): boolean {
  if (path.endsWith(".md")) return "contractId" in (readFrontmatter(text).fields ?? {});
  const document = jsonIn(text);
  if (isObject(document) && Object.keys(document).length === 0) return true;
  const findings = isObject(document) ? document.findings : document;
  return Array.isArray(findings) && findings.every((finding) => isObject(finding) && "critic" in finding);
}

registerKind<DocumentRecord>({
  name: "contract-report",
  storage: { ...DOCUMENT_STORAGE, isAboutFiles: true },
  conclude: ({ result }) => concludeContract(result),
  explain: ({ result }) => EXPLANATIONS[result.readiness as Readiness["readiness"]],
  verdicts: { review_needed: { words: "needs a person's review", isCaution: true } },
  findings: { of: exportedFindings, description: "A critic found a gap in a contract." },
  answerSchemas: { "critic-answer": criticAnswerSchema },
  workFileTest: (path) => (FINDINGS_FILE.test(path) ? (text) => isFindingsFile(path, text) : null),
});

registerReviewerSettings({
  critics: z.record(z.string(), reviewerCommandSchema).describe("Contract critics, by name."),
  critic: reviewerCommandSchema.describe(
    "Stands in for each contract critic that has no command of its own.",
  ),
  fixer: reviewerCommandSchema,
});

registerCommand("contract", () => import("./command.js"));
