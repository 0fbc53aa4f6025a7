import * as z from "zod";
import { resolveVerdict } from "../../gate/rules/record-verdict.js";
import type { Ledger } from "../../ledger/ledger.js";
import { ofKind } from "../../ledger/lineage.js";
import { DECISION_FLAGS } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { refusal } from "../../util/errors.js";
import { shortHash, someOf } from "../../util/text.js";
import { contractCommand, type LoadedContract } from "./files.js";
import { readinessOf } from "./rules/conclude.js";
import type { Verification } from "./rules/findings-file.js";
import { hashOf } from "./rules/fingerprint.js";
import { decisionFinder } from "./rules/merge.js";
import { openFindings } from "./rules/readiness.js";
import { contractFindingSchema } from "./rules/schemas.js";
import { findContractLineage } from "./save.js";

/** A blocker does not go because its critic was asked again. The regression critic judges the code, which may have moved. */
export async function requireNoReroll(
  ledger: Ledger,
  loaded: LoadedContract,
  verification: Verification,
): Promise<void> {
  if (!readinessOf(verification).promotable) return;
  const lineage = await findContractLineage(ledger, loaded.id);
  const shown = hashOf(verification.fragmentHashes);
  const earlier = ofKind(lineage.records, "contract-report").findLast(
    ({ record: { result, annex } }) =>
      result.contentSha256 === verification.contentSha256 || annex.shown_hash === shown,
  );
  if (!earlier || resolveVerdict(earlier, lineage).passes) return;
  const decisionOn = decisionFinder(verification.decisions);
  const findings = z.array(contractFindingSchema).safeParse(earlier.record.result.findings).data ?? [];
  const vanished = openFindings(findings, "blocker").filter(
    (finding) => finding.critic !== "regression" && !decisionOn(finding),
  );
  if (vanished.length === 0) return;
  const hash = shortHash(earlier.sha256);
  throw refusal(
    "same_run_conflict",
    `Record ${hash} found blockers in this very version of ${loaded.id}, which the critics no longer raise as such: ${someOf(vanished.map(({ id }) => id))}. A verdict cannot be rolled again.`,
    `Mend the contract, and run \`${contractCommand("verify", loaded)}\`. Or have a person decide, with ${mention("override", hash, DECISION_FLAGS)}.`,
  );
}
