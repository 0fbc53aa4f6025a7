import * as z from "zod";
import { nonBlank } from "../../../util/schema-check.js";
import { CRITIC_NAMES } from "./critics.js";
import { CONTRACT_SEVERITIES, STATUSES } from "./readiness.js";

export const contractFindingSchema = z.object({
  id: nonBlank,
  critic: z.enum([...CRITIC_NAMES, "sizing"]),
  severity: z.enum(CONTRACT_SEVERITIES),
  message: nonBlank.describe("What is wrong, in plain English."),
  suggestion: nonBlank.describe("The edit to make."),
  fragmentRef: nonBlank.describe("A behavior id, a criterion id, a section's name, or frontmatter."),
  references: z.array(nonBlank).optional().describe("Each as repo:path:line."),
  source: z.enum(["github-mcp", "local-clone", "contract-only"]).optional(),
  status: z.enum(STATUSES).describe("A critic always gives open."),
  metadata: z.record(z.string(), z.unknown()).optional(),
});

export const tokensSchema = z.object({
  model: nonBlank.optional(),
  inputTokens: z.int().min(0),
  outputTokens: z.int().min(0),
});

export type ContractFinding = z.infer<typeof contractFindingSchema>;
export type Tokens = z.infer<typeof tokensSchema>;

/** The form of an answer that a model's structured output can give. */
export const criticObjectSchema = z.strictObject({
  findings: z.array(contractFindingSchema),
  contentSha256: z.string().optional().describe("From the request. An answer on other content is refused."),
  usage: tokensSchema.optional(),
  advisor: tokensSchema.optional().describe("What consulting the advisor used."),
  regressionScan: z.record(z.string(), z.unknown()).optional().describe("Handed back on reason-only."),
});

export const criticAnswerSchema = z.union([z.array(contractFindingSchema), criticObjectSchema]);

/** A preset only reads, so as the fixer it hands back the text. */
export const fixerAnswerSchema = z.strictObject({
  contract_text: nonBlank.describe("The whole contract file, with your edits."),
});
