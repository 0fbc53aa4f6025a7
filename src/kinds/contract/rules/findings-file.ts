import * as z from "zod";
import { nonBlank } from "../../../util/schema-check.js";
import { isObject } from "../../../util/text.js";
import { CRITIC_NAMES } from "./critics.js";
import { hashOf } from "./fingerprint.js";
import { CONTRACT_SEVERITIES } from "./readiness.js";
import { contractFindingSchema } from "./schemas.js";

const hashes = z.record(z.string(), z.string());
const fragmentHashes = z.object({ global: z.string(), behaviors: hashes });
const criticName = z.enum(CRITIC_NAMES);

/** A person's closing of a finding. It names the finding by what it says, since numbers shift. */
export const decisionSchema = z.object({
  critic: nonBlank,
  fragmentRef: nonBlank,
  message: nonBlank,
  severity: z.enum(CONTRACT_SEVERITIES),
  status: z.enum(["acknowledged", "dismissed"]),
  /** Null when it was taken over from a file of the Manifest plugin, which names nobody. */
  owner: nonBlank.nullable().default(null),
  rationale: nonBlank.nullable().default(null),
  decidedAt: z.string().nullable().default(null),
});

/** What one critic last saw, and said. Each has its own, so a run that leaves it out cannot age it unnoticed. */
const criticStateSchema = z.object({
  model: z.string(),
  setup: z.string(),
  changeType: z.string(),
  context: z.string(),
  saw: fragmentHashes,
  apiSurfaceHash: z.string(),
  findings: z.array(contractFindingSchema),
});

const reasoned = z.array(z.object({ critic: criticName, reason: z.string() }));

const findingsFileSchema = z.object({
  contractId: z.string(),
  title: z.string().nullable(),
  verifiedAt: z.string(),
  verifyMode: z.enum(["full", "fast"]),
  contentSha256: z.string(),
  confidenceScore: z.number(),
  perfBudgetPolicy: z.string(),
  findings: z.array(contractFindingSchema),
  decisions: z.array(decisionSchema),
  fragmentHashes,
  apiSurfaceHash: z.string(),
  copyHashes: hashes,
  verifiedWith: z.object({
    tool: z.literal("review-report"),
    pluginVersion: z.string(),
    protocolVersion: z.number(),
    complexity: z.enum(["small", "medium", "large"]),
    contractHash: z.string(),
    models: hashes,
  }),
  regressionScan: z.record(z.string(), z.unknown()).optional(),
  criticsRun: z.array(criticName),
  criticsReused: z.array(criticName),
  criticsSkipped: reasoned,
  critics: z.partialRecord(criticName, criticStateSchema),
  advisorConsulted: z.literal(true).optional(),
  /** The open blockers after each run, oldest first. */
  blockerHistory: z.array(z.number()),
});

export type Decision = z.infer<typeof decisionSchema>;
export type CriticState = z.infer<typeof criticStateSchema>;
/** A verify's outcome: `<ID>.findings.json` without its token counts and its seal. */
export type Verification = z.infer<typeof findingsFileSchema>;
export type ImportedDecision = Decision & { id: unknown };

export interface Prior {
  /** Null unless we wrote the file and nobody has changed it since. */
  verification: Verification | null;
  /** The closed findings in a file of the Manifest plugin. */
  imported: ImportedDecision[];
  /** Why there is nothing to reuse. */
  reason: string | null;
}

export function noPrior(reason: string): Prior {
  return { verification: null, imported: [], reason };
}

/** Reads a parsed `<ID>.findings.json`: ours, or the plugin's bare array or object. */
export function readPrior(document: unknown): Prior {
  const file = isObject(document) ? document : { findings: document };
  if ("seal" in file || "decisions" in file) {
    const verification = findingsFileSchema.safeParse(file).data;
    return verification && file.seal === hashOf(verification)
      ? { verification, imported: [], reason: null }
      : noPrior("the findings file was edited by hand");
  }
  const imported = Object.values(file)
    .flat()
    .filter(isObject)
    .flatMap((finding) => {
      const { owner: _owner, rationale: _rationale, decidedAt: _time, ...unsigned } = finding;
      const decision = decisionSchema.safeParse(unsigned).data;
      return decision ? [{ ...decision, id: finding.id }] : [];
    });
  return { verification: null, imported, reason: "the findings file is another tool's" };
}

/** The seal shows an edit by hand. It leaves out `unsealed`, which nothing is decided on. */
export function encodeFindingsFile(verification: Verification, unsealed: object): string {
  return `${JSON.stringify({ ...verification, ...unsealed, seal: hashOf(verification) }, null, 2)}\n`;
}
