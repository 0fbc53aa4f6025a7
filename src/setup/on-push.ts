// What the pre-push hook does.

import { shortRefName } from "../git/refs.js";
import { isInOwnPush } from "../ledger/anchors.js";
import { type Ledger, withLedger } from "../ledger/ledger.js";
import { reviewBranchTips, trackingRef } from "../ledger/read/find.js";
import { chooseRemote } from "../ledger/write/destination.js";
import { withRecoveredLedger } from "../ledger/write/recovery.js";
import { type Checked, checkChange } from "../merge-gate/check.js";
import { describeProblems, ReviewReportError, unlessFailing } from "../support/errors.js";
import { shellFlag, shellFlags, shortHash } from "../support/text.js";
import { syncWith } from "../upkeep/sync.js";

export interface PushNotice {
  cwd: string;
  /** As Git names it to the hook: a remote, or a URL. */
  remote: string | undefined;
  /** Git's list of the refs that it is about to push. */
  refs: string;
  block?: boolean;
}

export interface BeforePush {
  /** False only with `block`. */
  ok: boolean;
  /** The refs that were published beside the push. */
  published: string[];
  /** The gate's answer on each branch that changes something. */
  branches: { branch: string; gate: Checked }[];
  warnings: string[];
}

interface PushedRef {
  /** Its name here, or else its commit. Null when it is being deleted. */
  source: string | null;
  target: string;
}

function pushedRefs(listing: string): PushedRef[] {
  return [...listing.matchAll(/^(.+) ([0-9a-f]{40,64}) (\S+) [0-9a-f]{40,64}\r?$/gm)].map(
    ([, name = "", id = "", target = ""]) => ({
      source: /^0+$/.test(id) ? null : name.startsWith("refs/heads/") ? name : id,
      target,
    }),
  );
}

/** A known failure in words. It must not end the hook, which has more to do. */
function failureWords(error: unknown): string {
  if (!(error instanceof ReviewReportError)) throw error;
  const { code, message, problems, hint } = error;
  return `${code === "invalid_input" ? `${describeProblems(problems)}.` : message} ${hint}`;
}

/** Findings may be secret, so a push to some other place, such as a mirror or a deployment, publishes none. */
async function publish(
  ledger: Ledger,
  remote: string | undefined,
  pushed: readonly PushedRef[],
): Promise<Pick<BeforePush, "published" | "warnings">> {
  const usual = await unlessFailing("invalid_input", chooseRemote(ledger, undefined), undefined);
  const target = remote ?? usual;
  if (target === undefined || !ledger.remotes.includes(target))
    return {
      published: [],
      warnings: ["No anchor was published, since this push is not to a named remote."],
    };
  if (target !== usual && (target !== "origin" || ledger.settings.remote !== null)) {
    const command = `review-report sync ${shellFlag("--remote", target)}`;
    return {
      published: [],
      warnings: [
        `No anchor was published to ${target}, which is not the usual remote. To do so: \`${command}\`.`,
      ],
    };
  }
  // Git's own push would fail on a ref that has moved since it looked.
  const theirs = new Set(pushed.map((ref) => ref.target));
  const mayPush = (ref: string): boolean => !theirs.has(ref);
  const { pushed: published, warnings } = await syncWith(ledger, target, { mayPush, isInHook: true });
  return { published, warnings };
}

/** An empty list may be one that another command has read first, so the branch that is checked out stands in. */
function branchesToJudge({ branch, settings }: Ledger, pushed: readonly PushedRef[]): PushedRef[] {
  const all = pushed.length > 0 ? pushed : [{ source: "HEAD", target: branch ?? "refs/heads/HEAD" }];
  const holdsRecords = (name: string): boolean =>
    name === settings.ref || reviewBranchTips([{ name, id: "" }]).length > 0;
  return all.filter(
    ({ source, target }) => source !== null && target.startsWith("refs/heads/") && !holdsRecords(target),
  );
}

/** What is pushed straight to the base has landed, so the gate's own next step would find nothing to review. */
function asPushed(cwd: string, branch: string, gate: Checked): Promise<Checked> {
  return withLedger({ cwd }, async ({ repo, remotes }) => {
    const base = await repo.git.text(["rev-parse", "--symbolic-full-name", gate.base], { accept: [128] });
    if (!remotes.some((remote) => trackingRef(remote, branch) === base)) return gate;
    const range = shellFlags({ at: shortHash(gate.head), since: shortHash(gate.merge_base) });
    return { ...gate, next: ["review-report coverage", ...range].join(" "), next_by: "agent" };
  });
}

/** Publishes the anchors, and asks the gate about each branch. */
export async function beforePush({ cwd, remote, refs, block }: PushNotice): Promise<BeforePush> {
  const outcome: BeforePush = { ok: true, published: [], branches: [], warnings: [] };
  if (isInOwnPush()) return outcome;
  const pushed = pushedRefs(refs);
  let passes = true;
  try {
    Object.assign(outcome, await withRecoveredLedger({ cwd }, (ledger) => publish(ledger, remote, pushed)));
  } catch (error) {
    outcome.warnings.push(`The anchors may not be published. ${failureWords(error)}`);
  }
  const judged = await withLedger({ cwd }, async (ledger) => branchesToJudge(ledger, pushed));
  for (const { source, target } of judged) {
    const branch = shortRefName(target);
    try {
      const gate = await checkChange({ cwd, head: source ?? undefined });
      passes &&= gate.ok;
      if (!gate.ok || gate.files.some(({ status }) => status !== "ignored"))
        outcome.branches.push({ branch, gate: gate.ok || block ? gate : await asPushed(cwd, branch, gate) });
    } catch (error) {
      passes = false;
      outcome.warnings.push(`The gate could not be asked about ${branch}. ${failureWords(error)}`);
    }
  }
  return { ...outcome, ok: passes || !block };
}
