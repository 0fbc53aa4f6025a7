import { readFileSync } from "node:fs";
import * as z from "zod";
import { sha256Field } from "../../records/fields.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue, messageOf } from "../../util/errors.js";
import { writeAtomically } from "../../util/files.js";
import { utf8Text } from "../../util/input.js";
import { requireSchema } from "../../util/schema-check.js";
import { shortHash } from "../../util/text.js";
import { droppedFrom } from "./commits.js";
import type { Audit, AuditedRecord } from "./context.js";
import type { LedgerSurvey } from "./records.js";

const checkpointSchema = z.object({
  format: z.literal(1),
  saved_at: z.string(),
  /** `in_history` is false for a record that only its anchor held. */
  records: z.array(z.object({ sha256: sha256Field, path: z.string(), in_history: z.boolean() })),
});

export type Checkpoint = z.infer<typeof checkpointSchema>;

const HINT = `Give a file that ${mention("audit", { "save-checkpoint": "FILE" })} wrote.`;

/** A checkpoint grows with the ledger, so the limit on other input does not apply to it. */
export function readCheckpoint(file: string, label: string): Checkpoint {
  let document: unknown;
  try {
    document = JSON.parse(utf8Text(readFileSync(file)) ?? "");
  } catch (error) {
    throw invalidValue(label, `cannot be read as a checkpoint: ${messageOf(error)}`, HINT);
  }
  return requireSchema(checkpointSchema, document, label, HINT);
}

export function saveCheckpoint({ history }: Audit, file: string, kept: readonly AuditedRecord[]): void {
  const entries = kept.map(({ copy, sha256 }) => ({
    sha256,
    path: copy.path,
    in_history: history.trails.has(copy),
  }));
  const lines = entries.map((entry) => JSON.stringify(entry)).sort();
  const head = `"format":1,"saved_at":"${new Date().toISOString()}"`;
  writeAtomically(file, `{${head},"records":[\n${lines.join(",\n")}\n]}\n`);
}

/** Whoever rewrites every ref leaves nothing in the repository to notice. A list kept elsewhere still does. */
export function checkCheckpoint(
  audit: Audit,
  checkpoint: Checkpoint,
  { kept, withdrawn }: LedgerSurvey,
): void {
  const bySha256 = new Map(kept.map((record) => [record.sha256, record]));
  for (const { sha256, path, in_history } of checkpoint.records) {
    if (withdrawn.has(sha256)) continue;
    const record = bySha256.get(sha256);
    const home = record && in_history ? droppedFrom(audit, record) : undefined;
    if (record && !home) continue;
    const where = home
      ? `the history of ${home}; only its backup ref still holds it`
      : `every ref here${audit.isPartial ? " (this clone is incomplete)" : ""}`;
    const message = `was in the checkpoint of ${checkpoint.saved_at} (SHA-256 ${shortHash(sha256)}), and is missing from ${where}: history was rewritten`;
    audit.report("missing_since_checkpoint", path, message);
  }
}
