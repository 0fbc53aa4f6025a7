import * as z from "zod";
import type { Ledger } from "../../ledger/ledger.js";
import { earlierVerdictOn, orHaveOverridden, rerollRefusal } from "../../review/submit/reroll.js";
import { someOf } from "../../util/text.js";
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
  const earlier = earlierVerdictOn(
    lineage,
    "contract-report",
    ({ result, annex }) => result.contentSha256 === verification.contentSha256 || annex.shown_hash === shown,
  );
  if (!earlier || earlier.passes) return;
  const decisionOn = decisionFinder(verification.decisions);
  const findings = z.array(contractFindingSchema).safeParse(earlier.record.result.findings).data ?? [];
  const vanished = openFindings(findings, "blocker").filter(
    (finding) => finding.critic !== "regression" && !decisionOn(finding),
  );
  if (vanished.length === 0) return;
  throw rerollRefusal({
    earlier: `Record ${earlier.hash} found blockers in this very version of ${loaded.id}, which the critics no longer raise as such: ${someOf(vanished.map(({ id }) => id))}.`,
    waysOn: [
      `Mend the contract, and run \`${contractCommand("verify", loaded)}\`.`,
      orHaveOverridden(earlier.hash),
    ],
  });
}
