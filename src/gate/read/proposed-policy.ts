// Once it is merged, a policy that cannot be met would stop every change, the one that mends it too.

import type { FileChange } from "../../git/diff.js";
import { readBytes } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { fileAt, isRegularFile } from "../../git/tree.js";
import type { Policy } from "../../settings/policy.js";
import { readPolicy } from "../../settings/policy.js";
import { lapsedKeyProblems } from "../../settings/rule-problems.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { describeProblems } from "../../util/errors.js";
import type { LedgerProblem } from "../rules/ledger-problems.js";

/** What would be wrong with the policy after a change is merged into a base that may have moved on. */
export async function proposedPolicyProblems(
  repo: Repository,
  base: string | null,
  changes: readonly FileChange[],
  agreed: Policy,
): Promise<LedgerProblem[]> {
  const touched = changes.filter(
    ({ path }) => path === SETTINGS_FILE || path === agreed.settings.allowed_signers,
  );
  if (!touched[0]) return [];
  const proposed = await readPolicy(async (path) => {
    const change = changes.find((one) => one.path === path);
    if (!change) return fileAt(repo.objects, base, path);
    return isRegularFile(change.new_mode) ? readBytes(repo.objects, change.new_id) : null;
  });
  const problems =
    proposed.problems.length > 0 ? proposed.problems : lapsedKeyProblems(proposed.settings, proposed.keys);
  const message = `would leave a policy that cannot be used: ${describeProblems(problems, 5)}`;
  return problems.length > 0
    ? [{ code: "policy_invalid", path: touched[0].path, sha256: null, goal: null, message }]
    : [];
}
