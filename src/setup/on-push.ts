// What the hooks do before a push, and after one that has landed.

import { emptyTree } from "../git/objects.js";
import { listRefs, shortRefName } from "../git/refs.js";
import { ANCHORS, fetchedRef, isInOwnPush } from "../ledger/anchors.js";
import { type Ledger, withLedger, withRepository } from "../ledger/ledger.js";
import { reviewBranchTips, trackingRef } from "../ledger/read/find.js";
import { hasPublishingHook } from "../ledger/sync/publishing-hook.js";
import { type Synced, syncWith } from "../ledger/sync/sync.js";
import { chooseRemote } from "../ledger/write/destination.js";
import { withRecoveredLedger } from "../ledger/write/recovery.js";
import { type Checked, checkChange } from "../review/check/check.js";
import { ledgerBranchOf, USUAL_LEDGER } from "../settings/settings.js";
import { mention, spell } from "../util/commands/spell.js";
import { describeProblems, ReviewReportError, unlessFailing } from "../util/errors.js";
import { shortHash } from "../util/text.js";
import { callIn, findHook } from "./hook-file.js";
import { leakIn, type PushedRef } from "./push-guard.js";
import { notePush, takePushNote } from "./push-note.js";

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
  /** The gate's answer on each branch that changes something. */
  branches: { branch: string; gate: Checked }[];
  warnings: string[];
}

function pushedRefs(listing: string): PushedRef[] {
  return [...listing.matchAll(/^(.+) ([0-9a-f]{40,64}) (\S+) [0-9a-f]{40,64}\r?$/gm)].map(
    ([, name = "", id = "", target = ""]) => ({
      source: /^0+$/.test(id) ? null : name.startsWith("refs/heads/") ? name : id,
      target,
      id,
    }),
  );
}

/** A known failure in words. It must not end the hook, which has more to do. */
function failureWords(error: unknown): string {
  if (!(error instanceof ReviewReportError)) throw error;
  const { code, message, problems, hint } = error;
  return `${code === "invalid_input" ? `${describeProblems(problems)}.` : message} ${hint}`;
}

/** Whether this clone has anchors, or files on its ledger branch, that the remote is not known to have. */
async function hasUnpublished({ repo, settings }: Ledger, remote: string): Promise<boolean> {
  const branch = ledgerBranchOf(settings);
  const [ours, theirs] = await repo.objects.describe(
    [branch, trackingRef(remote, branch)].map((name) => `${name}^{tree}`),
  );
  if (ours && ours.id !== (theirs?.id ?? emptyTree(repo.layout.format))) return true;
  const own = `${ANCHORS}/`;
  const refs = await listRefs(repo, [own, fetchedRef(remote, own)]);
  const there = new Set(refs.filter(({ name }) => !name.startsWith(own)).map(({ id }) => id));
  return refs.some(({ id }) => !there.has(id));
}

/**
 * Fetches the records, and has ours published once the push has landed, or else gives a warning. Findings may be secret,
 * so a push to some other place, such as a mirror or a deployment, publishes none.
 */
async function arrangePublishing(
  ledger: Ledger,
  remote: string | undefined,
  pushed: readonly PushedRef[],
): Promise<string[]> {
  const { repo } = ledger;
  // One that a dry run or a refused push has left.
  takePushNote(repo);
  const usual = await unlessFailing("invalid_input", chooseRemote(ledger, undefined), undefined);
  const target = remote ?? usual;
  if (target === undefined || !ledger.remotes.includes(target))
    return ["No report is published, since this push is not to a named remote."];
  const command = spell("sync", { remote: target === usual ? undefined : target });
  if (target !== usual && (target !== "origin" || ledger.settings.remote !== null))
    return [`No report is published to ${target}, which is not the usual remote. To do so: \`${command}\`.`];
  const sent = pushed.filter(({ source }) => source !== null).map(({ target: name, id }) => ({ name, id }));
  if (pushed.length > 0 && sent.length === 0) return [];
  // The gate needs the reviews that others have published.
  const warnings = await syncWith(ledger, target, { push: false }).then(
    () => [],
    (error: unknown) => [`Other people's reviews may not be fetched. ${failureWords(error)}`],
  );
  if ((await hasPublishingHook(repo)) && (await notePush(repo, target, sent))) return warnings;
  if (!(await hasUnpublished(ledger, target))) return warnings;
  return [
    ...warnings,
    `No hook can publish the reports after this push. Once it is done, run \`${command}\`.`,
  ];
}

/** A push that sends nothing still gets advice, about the branch that is checked out. */
function branchesToJudge({ branch, settings }: Ledger, pushed: readonly PushedRef[]): PushedRef[] {
  const all = pushed.length > 0 ? pushed : [{ source: "HEAD", target: branch ?? "refs/heads/HEAD", id: "" }];
  const holdsRecords = (name: string): boolean =>
    [ledgerBranchOf(settings), USUAL_LEDGER].includes(name) ||
    reviewBranchTips([{ name, id: "" }]).length > 0;
  return all.filter(
    ({ source, target }) => source !== null && target.startsWith("refs/heads/") && !holdsRecords(target),
  );
}

/** What is pushed straight to the base has landed, so the gate's own next step would find nothing to review. */
function asPushed(cwd: string, branch: string, gate: Checked): Promise<Checked> {
  return withLedger({ cwd }, async ({ repo, remotes }) => {
    const base = await repo.git.text(["rev-parse", "--symbolic-full-name", gate.base], { accept: [128] });
    if (!remotes.some((remote) => trackingRef(remote, branch) === base)) return gate;
    const range = { at: shortHash(gate.head), since: shortHash(gate.merge_base) };
    return { ...gate, next: spell("coverage", range), next_by: "agent" };
  });
}

/** Throws the refusal. Where the hook's line would let the push go on all the same, it gives a warning that says so. */
async function guardLedger(ledger: Ledger, remote: string, pushed: readonly PushedRef[]): Promise<string[]> {
  const leak = await leakIn(ledger, remote, pushed);
  if (!leak) return [];
  if (callIn(await findHook(ledger.repo))?.canRefuse !== false) throw leak;
  return [`${leak.message} The hook's line cannot stop it. Renew that with ${mention("hooks install")}.`];
}

/** Guards the ledger branch, and asks the gate about each other one. It sends nothing, since the push may yet fail. */
export async function beforePush({ cwd, remote, refs, block }: PushNotice): Promise<BeforePush> {
  const outcome: BeforePush = { ok: true, branches: [], warnings: [] };
  if (isInOwnPush()) return outcome;
  const pushed = pushedRefs(refs);
  const blocks = block && pushed.length > 0;
  let passes = true;
  try {
    outcome.warnings = await withRecoveredLedger({ cwd }, (ledger) =>
      arrangePublishing(ledger, remote, pushed),
    );
  } catch (error) {
    outcome.warnings.push(`The reports will not be published. ${failureWords(error)}`);
  }
  const judged = await withLedger({ cwd }, async (ledger) => {
    if (remote !== undefined) outcome.warnings.push(...(await guardLedger(ledger, remote, pushed)));
    return branchesToJudge(ledger, pushed);
  });
  for (const { source, target } of judged) {
    const branch = shortRefName(target);
    try {
      const gate = await checkChange({ cwd, head: source ?? undefined });
      passes &&= gate.ok;
      if (!gate.ok || gate.files.some(({ status }) => status !== "ignored"))
        outcome.branches.push({ branch, gate: gate.ok || blocks ? gate : await asPushed(cwd, branch, gate) });
    } catch (error) {
      passes = false;
      outcome.warnings.push(`The gate could not be asked about ${branch}. ${failureWords(error)}`);
    }
  }
  return { ...outcome, ok: passes || !blocks };
}

export type AfterPush = Pick<Synced, "pushed" | "held_back" | "warnings">;

/** Publishes as `sync` does, to the remote of the push that the pre-push hook has noted. */
export async function afterPush(cwd: string): Promise<AfterPush> {
  const nothing: AfterPush = { pushed: [], held_back: [], warnings: [] };
  // The note goes first, so that the refs which this moves do not start it again.
  const remote = await withRepository({ cwd }, async (repo) => takePushNote(repo));
  if (remote === undefined || isInOwnPush()) return nothing;
  try {
    const { pushed, held_back, warnings } = await withRecoveredLedger({ cwd }, (ledger) =>
      syncWith(ledger, remote, { remote, isInHook: true }),
    );
    return { pushed, held_back, warnings };
  } catch (error) {
    return { ...nothing, warnings: [`The reports may not be published. ${failureWords(error)}`] };
  }
}
