// The proof is only as good as what another clone can see.

import type { JudgedStep } from "../../gate/history/gaps.js";
import { HEAD_TIP } from "../../gate/proposal.js";
import type { LandedLedger } from "../../gate/read/landed-history.js";
import { baseTips, ledgerBranchTips, ledgerTips } from "../../ledger/read/find.js";
import { publishCommand } from "../../ledger/write/leaving.js";
import { mention } from "../../util/commands/spell.js";
import { count, someOf } from "../../util/text.js";

/** Where this clone's answer may differ from a plain clone's. */
export async function cloneWarnings(
  { ledger, index }: LandedLedger,
  steps: readonly JudgedStep[],
): Promise<string[]> {
  const [checkout, ledgerBranches, [base]] = await Promise.all([
    ledgerTips(ledger),
    ledgerBranchTips(ledger),
    baseTips(ledger),
  ]);
  const hasRemote = ledger.remotes.length > 0;
  const read = new Set([base, ...ledgerBranches].map((tip) => tip?.ref));
  const unmerged = new Set(checkout.map(({ ref }) => ref).filter((ref) => !read.has(ref)));
  const isShared = (tip: string): boolean =>
    !hasRemote || tip === HEAD_TIP || (tip.startsWith("refs/remotes/") && !unmerged.has(tip));
  const used = new Set(
    steps.flatMap(({ passes, answer }) => (passes ? answer.records : []).map(({ sha256 }) => sha256)),
  );
  const unshared = index
    .files()
    .filter(
      ({ indexed, tips, formerTips }) =>
        used.has(indexed?.sha256 ?? "") && ![...tips, ...formerTips].some(isShared),
    );
  const paths = unshared.map(({ path }) => path);
  const wayOn = ledger.settings.ref
    ? `Publish each with \`${publishCommand(unshared.flatMap(({ indexed }) => indexed ?? []))}\`.`
    : `Merge each into the default branch and push that. For one on a review/ branch, run ${mention("sync")}.`;
  const warnings: string[] = [];
  if (hasRemote && !base && steps.some(({ passes }) => !passes))
    warnings.push(
      "This clone lacks the default branch, which may hold later reviews. Use a clone of all branches.",
    );
  if (paths.length > 0)
    warnings.push(
      `This rests on ${count(paths.length, "record")} that a plain clone would not find: ${someOf(paths, 3)}. ${wayOn}`,
    );
  return warnings;
}
