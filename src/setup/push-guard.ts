/**
 * The local ledger branch has every record, also those of work that was never pushed. Git would send them all, so a
 * user's own push of that branch is refused while it has a record that `sync` would keep here.
 *
 * With a review of `spike` on it, `git push origin review-ledger` is refused. `git push --all` sends `spike` too, and goes on.
 */

import { listRefs, shortRefName } from "../git/refs.js";
import { listBranchesAndTags } from "../git/remote.js";
import { remoteTips } from "../git/remote-tips.js";
import type { Ledger } from "../ledger/ledger.js";
import type { LedgerEntry } from "../ledger/lineage.js";
import { existingBases } from "../ledger/snapshot/base.js";
import { sortLoad } from "../ledger/write/push.js";
import { ledgerBranchOf, USUAL_LEDGER } from "../settings/settings.js";
import { mention } from "../util/commands/spell.js";
import { type ReviewReportError, refusal, unlessFailing } from "../util/errors.js";
import { commandLine, count } from "../util/text.js";

export interface PushedRef {
  /** Its name here, or else its commit. Null when it is being deleted. */
  source: string | null;
  target: string;
  id: string;
}

/** Those of the objects that are commits of this clone, or tags of one. */
async function commitsAmong({ repo }: Ledger, refs: readonly { id: string }[]): Promise<string[]> {
  const found = await existingBases(repo, [...new Set(refs.map(({ id }) => id))]);
  return found.flatMap(({ commit }) => commit ?? []);
}

/** A remote that cannot be asked, as one that wants a password, has what was last fetched from it. */
async function tipsOf(ledger: Ledger, remote: string): Promise<string[]> {
  const { repo, remotes } = ledger;
  if (!remotes.includes(remote))
    return commitsAmong(
      ledger,
      await unlessFailing("remote_failed", listBranchesAndTags(repo, remote, remote), []),
    );
  const tips = await unlessFailing("remote_failed", remoteTips(repo, remote), null);
  return tips ?? commitsAmong(ledger, await listRefs(repo, [`refs/remotes/${remote}/`]));
}

function refspecOf({ source, target }: PushedRef): string {
  return source === target ? target : `${source}:${target}`;
}

/** The refusal of a push that would publish what must stay here. `remote` is a name or a URL. */
export async function leakIn(
  ledger: Ledger,
  remote: string,
  pushed: readonly PushedRef[],
): Promise<ReviewReportError | null> {
  const ledgers = [ledgerBranchOf(ledger.settings), USUAL_LEDGER];
  const isLedger = ({ source, target }: PushedRef): boolean =>
    ledgers.some((name) => name === source || name === target);
  const sent = pushed.filter(({ source }) => source !== null);
  const branches = sent.filter(isLedger);
  if (branches.length === 0) return null;

  const rest = sent.filter((one) => !isLedger(one) && /^refs\/(?:heads|tags)\//.test(one.target));
  const [tips, alongside] = await Promise.all([tipsOf(ledger, remote), commitsAmong(ledger, rest)]);
  const held: LedgerEntry[] = [];
  for (const { target: name, id } of branches)
    held.push(...(await sortLoad(ledger, { name, id }, { remote, tips, alongside })).held);
  if (held.length === 0) return null;

  const steps = [
    rest.length > 0 &&
      `Push the rest with \`${commandLine(["git", "push", remote, ...rest.map(refspecOf)])}\`.`,
    ledger.remotes.includes(remote) && `${mention("sync", { remote })} publishes the records that may go.`,
    "To publish these too, push with --no-verify.",
  ];
  return refusal(
    "records_held_back",
    `This push of ${shortRefName(branches[0]?.target ?? "")} would publish ${count(held.length, "record")} that must stay here.`,
    steps.filter(Boolean).join(" "),
    held.map(({ path, standing }) => ({
      path,
      message: standing === "withdrawn" ? "is withdrawn" : "reviews what the remote lacks",
    })),
  );
}
