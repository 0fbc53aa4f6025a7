import * as z from "zod";
import { nonBlank } from "../../support/schema-check.js";
import { CRITIC_NAMES } from "./critics.js";
import { CONTRACT_SEVERITIES, STATUSES } from "./readiness.js";

export const contractFindingSchema = z.lazy(() =>
  z.object({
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
  }),
);

export const tokensSchema = z.lazy(() =>
  z.object({ model: nonBlank.optional(), inputTokens: z.int().min(0), outputTokens: z.int().min(0) }),
);

export type ContractFinding = z.infer<typeof contractFindingSchema>;
export type Tokens = z.infer<typeof tokensSchema>;

export const criticAnswerSchema = z.lazy(() =>
  z.union([
    z.array(contractFindingSchema),
    z.strictObject({
      findings: z.array(contractFindingSchema),
      contentSha256: z
        .string()
        .optional()
        .describe("From the request. An answer on other content is refused."),
      usage: tokensSchema.optional(),
      advisor: tokensSchema.optional().describe("What consulting the advisor used."),
      regressionScan: z.record(z.string(), z.unknown()).optional().describe("Handed back on reason-only."),
    }),
  ]),
);
