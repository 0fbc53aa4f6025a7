// Commits that are about to land, in a merge queue, and those that have. Both are judged as `coverage` will judge them.

import { getCoverage } from "../audit/coverage/coverage.js";
import { closingPurpose } from "../audit/coverage/words.js";
import { type CheckedCommit, checkEachCommit } from "../audit/each-commit.js";
import { STATUS_WORDS } from "../gate/words.js";
import { firstParents } from "../git/history.js";
import { policyAt } from "../settings/policy.js";
import { SETTINGS_FILE } from "../settings/settings.js";
import { count, shortHash } from "../util/text.js";
import { type Clone, onRemote } from "./clone.js";
import type { Host, HostEvent, Status } from "./host.js";

export interface Outcome {
  ok: boolean;
  lines: string[];
}

export async function judgeQueue(
  host: Host,
  clone: Clone,
  { target, commit }: HostEvent & { kind: "queue" },
): Promise<Outcome> {
  const judging = async (): Promise<CheckedCommit[]> => {
    await clone.fetch([target], [commit]);
    const { commits } = await checkEachCommit({ ...clone.options, base: onRemote(target), head: commit });
    return commits.filter(({ ok }) => !ok);
  };
  const failing = await judging().catch(async (error: unknown) => {
    await host.setStatus(commit, target, { state: "error", description: "The queue could not be judged" });
    throw error;
  });
  const [first] = failing;
  const status: Status = first
    ? {
        state: "failure",
        description: `As merged here it is ${STATUS_WORDS[first.status]}. Update the branch, to be told more`,
      }
    : { state: "success", description: "Passed" };
  await host.setStatus(commit, target, status);
  return {
    ok: failing.length === 0,
    lines: [
      ...failing.map((one) => `${shortHash(one.commit)} is ${STATUS_WORDS[one.status]}: ${one.subject}`),
      status.description,
    ],
  };
}

/** Where the push began, or the commit that gave CI its key if that came later. Nothing could have reviewed that one. */
function baselineOf(clone: Clone, before: string, commit: string): Promise<string> {
  return clone.read(async ({ repo }) => {
    const isAdopted = async (at: string): Promise<boolean> =>
      (await policyAt(repo, at)).settings.host_signers.length > 0;
    const known = /^0+$/.test(before) ? null : before;
    if (known && (await isAdopted(known))) return known;
    for (const { id } of await firstParents(repo, commit, null, [SETTINGS_FILE]))
      if (await isAdopted(id)) return id;
    return known ?? commit;
  });
}

export async function proveLanded(
  clone: Clone,
  { before, commit }: HostEvent & { kind: "push" },
): Promise<Outcome> {
  await clone.fetch([], [commit]);
  await clone.fetchIfThere(/^0+$/.test(before) ? [] : [before]);
  const since = await baselineOf(clone, before, commit);
  const { ok, files, deleted, closings } = await getCoverage({ ...clone.options, at: commit, since });
  const gaps = [...files, ...deleted].flatMap((file) => file.gaps);
  const range = `${shortHash(since)}..${shortHash(commit)}`;
  return {
    ok,
    lines: [
      ...gaps.map(
        (gap) =>
          `Gap: ${gap.path} is ${STATUS_WORDS[gap.status]} in ${shortHash(gap.commit)}, by ${gap.author}: ${gap.subject}`,
      ),
      ...closings.map((closing) => `${closingPurpose(closing)}: ${closing.command}`),
      ok
        ? `OK: no gap in ${range}`
        : `FAILED: ${count(gaps.length, "change")} in ${range} landed past the gate`,
    ],
  };
}
