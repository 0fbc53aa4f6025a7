import { walkHistory } from "../git/history.js";
import { updateRefs } from "../git/ref-transaction.js";
import { deleteRefs, listRefs, type Ref, shortRefName } from "../git/refs.js";
import { type Push, pushRefs } from "../git/remote.js";
import { wildcardsFor } from "../git/wildcards.js";
import { ANCHORS, type Anchor, fetchedRef, isAnchorRef, pushEnvironment } from "../ledger/anchors.js";
import type { Ledger, RepositoryOptions } from "../ledger/ledger.js";
import type { Member } from "../ledger/lineage.js";
import { forEachLineage, REVIEW_BRANCHES, reviewBranchTips, trackingRef } from "../ledger/read/find.js";
import { markAnchorsFetched } from "../ledger/read/visibility.js";
import { advanceRef } from "../ledger/write/advance.js";
import { WRITER_PREFIX } from "../ledger/write/commit-edits.js";
import { chooseRemote } from "../ledger/write/destination.js";
import { fetchLedger, joinTips, type RemoteState } from "../ledger/write/exchange.js";
import { withRecoveredLedger } from "../ledger/write/recovery.js";
import { isLedgerPath } from "../settings/layout.js";
import {
  DECISION_FLAGS,
  hasCode,
  type Problem,
  type ReviewReportError,
  refusal,
  unlessFailing,
} from "../support/errors.js";
import { shortHash } from "../support/text.js";

export interface SyncOptions extends RepositoryOptions {
  /** Default: the `remote` setting, else the one that Git itself would use. */
  remote?: string;
  /** False only fetches. */
  push?: boolean;
}

export interface Synced {
  remote: string;
  /** The refs that were new here, and those that were new there. */
  fetched: string[];
  pushed: string[];
  warnings: string[];
}

const TRIES = 4;
const MOST_NAMED = 100;
const PUSHED_MEANWHILE =
  /stale info|fetch first|non-fast-forward|cannot lock ref|already exists|failed to update ref/;

/** Exchanges anchors and retained review refs with a remote. It never pushes a commit that holds anything but records. */
export function syncLedger(options: SyncOptions = {}): Promise<Synced> {
  return withRecoveredLedger(options, async (ledger) =>
    syncWith(ledger, await chooseRemote(ledger, options.remote), { mayPush: () => options.push !== false }),
  );
}

export async function syncWith(
  ledger: Ledger,
  remote: string,
  { mayPush, isInHook }: { mayPush(ref: string): boolean; isInHook?: boolean },
): Promise<Synced> {
  const { repo, settings } = ledger;
  const own = new Set((await listRefs(repo, [`${ANCHORS}/`])).map(({ name }) => name));
  const plan = { anchors: `${ANCHORS}/`, branches: [`${REVIEW_BRANCHES}/*`, settings.ref ?? []].flat() };

  for (let tries = 1; ; tries++) {
    const theirs = await fetchLedger(ledger, remote, plan);
    markAnchorsFetched(repo);
    const survey = await surveyLedger(ledger, theirs);
    // A withdrawn record that was purged here must not come back.
    const withdrawn = survey.withdrawn.flatMap(({ anchors }) => anchors);
    const unwanted = new Set(
      withdrawn.filter(({ slot }) => !own.has(`${ANCHORS}/${slot}`)).map(({ ref }) => ref),
    );
    await deleteRefs(repo, [...unwanted]);
    const warnings: string[] = [];
    const branches = await branchPushes(ledger, remote, theirs, survey.withdrawn, warnings);
    const pushes = [...survey.pushes, ...branches].filter(({ name }) => mayPush(name));
    try {
      await pushRefs(repo, remote, await byPattern(ledger, pushes), {
        env: pushEnvironment([]),
        skip: isInHook,
      });
    } catch (error) {
      const isRace = hasCode(error, "remote_failed") && PUSHED_MEANWHILE.test(error.message);
      if (isRace && tries < TRIES) continue;
      throw error;
    }
    const sent = pushes.filter(({ name }) => isAnchorRef(name));
    await updateRefs(
      repo,
      sent.map(({ name, id }) => ({ name: fetchedRef(remote, name), to: id, from: null })),
    );
    // Loose anchors slow every fetch and push down.
    await repo.git.run(["pack-refs", "--all"], { accept: "any" });
    if (survey.forks.length > 0) throw forkError(survey.forks);
    const anchors = [...theirs.keys()].filter((name) => name.startsWith(`${ANCHORS}/`));
    const fetched = anchors.filter((name) => !own.has(name) && !unwanted.has(name));
    return { remote, fetched, pushed: pushes.map(({ name }) => name), warnings };
  }
}

/**
 * Git compares each ref that a push names with every ref that it has, so many anchors go by pattern. No pattern
 * matches any other anchor. None can replace one there either, as an anchor's commit has no parent.
 */
async function byPattern({ repo }: Ledger, pushes: Push[]): Promise<Push[]> {
  if (pushes.length <= MOST_NAMED) return pushes;
  const wanted = new Map(pushes.map(({ name, id }) => [name, id]));
  const own = await listRefs(repo, [`${ANCHORS}/`]);
  const going = new Set(own.filter(({ name, id }) => wanted.get(name) === id).map(({ name }) => name));
  const staying = own.map(({ name }) => name).filter((name) => !going.has(name));
  const patterns = wildcardsFor(`${ANCHORS}/`, [...going], staying);
  return [
    ...patterns.map((name) => ({ name, id: wanted.get(name) ?? name, createOnly: true })),
    ...pushes.filter(({ name }) => !going.has(name)),
  ];
}

function forkError(forks: readonly Member[]): ReviewReportError {
  const where = ({ anchors }: Member): string => anchors.map(({ ref }) => ref).join(", ") || "a branch";
  const problems: Problem[] = forks.map((member) => ({
    path: member.path,
    message: `is one side of a fork (SHA-256 ${shortHash(member.sha256)}), kept in ${where(member)}`,
  }));
  const message = "Different reports claim one run. Both sides are kept, and everything else is in step.";
  const hint = `A person decides which stands, for example with \`review-report override ${forks[0] ? shortHash(forks[0].sha256) : ""} --stands ${DECISION_FLAGS}\`; then run \`review-report sync\` again.`;
  return refusal("same_run_conflict", message, hint, problems);
}

/** Where the remote can take an anchor that it lacks. The other side of a fork goes beside the slot, once a person has decided. */
function anchorPush(member: Member, { ref, commit }: Anchor, theirs: RemoteState): Push[] {
  const isThere = member.anchors.some((anchor) => theirs.get(`${ANCHORS}/${anchor.slot}`) === anchor.commit);
  if (isThere || (theirs.has(ref) && member.standing === "forked")) return [];
  return [
    { name: theirs.has(ref) ? `${ref}-${shortHash(member.sha256)}` : ref, id: commit, createOnly: true },
  ];
}

interface SyncSurvey {
  pushes: Push[];
  forks: Member[];
  withdrawn: Member[];
}

async function surveyLedger(ledger: Ledger, theirs: RemoteState): Promise<SyncSurvey> {
  const survey: SyncSurvey = { pushes: [], forks: [], withdrawn: [] };
  await forEachLineage(ledger, ({ members }) => {
    for (const member of members) {
      const anchor = member.anchors.find(({ remote }) => remote === null);
      if (member.standing === "forked") survey.forks.push(member);
      if (member.standing === "withdrawn") survey.withdrawn.push(member);
      else if (member.record && anchor) survey.pushes.push(...anchorPush(member, anchor, theirs));
    }
  });
  return survey;
}

/** Brings each ledger and review branch up to the remote's, and gives the pushes of those that are ahead. */
async function branchPushes(
  ledger: Ledger,
  remote: string,
  theirs: RemoteState,
  withdrawn: readonly Member[],
  warnings: string[],
): Promise<Push[]> {
  const { repo, settings } = ledger;
  const refs = await listRefs(repo, [`${REVIEW_BRANCHES}/`, ...(settings.ref ? [settings.ref] : [])]);
  const reviewBranches = new Set(reviewBranchTips(refs).map(({ ref }) => ref));
  const ahead: Ref[] = [];
  for (const { name, id } of refs) {
    if (name !== settings.ref && !reviewBranches.has(name)) continue;
    const remoteTip = theirs.get(name);
    const tip = remoteTip && remoteTip !== id ? await takeIn(ledger, name, remoteTip) : id;
    const inUse = `${shortRefName(name)} differs from ${remote}'s, and is in use or holds more than records. Bring it in step with \`git pull\`.`;
    if (tip === null) warnings.push(inUse);
    else if (tip !== remoteTip) ahead.push({ name, id: tip });
  }

  const published = [
    ...(await listRefs(repo, [trackingRef(remote, "")])).map(({ id }) => id),
    ...ahead.flatMap(({ name }) => theirs.get(name) ?? []),
  ];
  const unpublished = new Map<string, { parents: string[]; isOurs: boolean }>();
  const secret = new Set(withdrawn.map(({ blob }) => blob));
  const range = [...ahead.map(({ id }) => id), ...published.map((id) => `^${id}`)];
  await walkHistory(repo, ahead.length > 0 ? range : [], ({ id, parents, subject, changes }) => {
    const isRecords = changes.every(
      ({ path, new_id }) => isLedgerPath(settings, path) && !secret.has(new_id),
    );
    const isOurs = subject.startsWith(WRITER_PREFIX) && isRecords && unpublished.get(id)?.isOurs !== false;
    unpublished.set(id, { parents, isOurs });
  });

  return ahead.flatMap(({ name, id }) => {
    const commits = new Set([id]);
    for (const commit of commits)
      for (const parent of unpublished.get(commit)?.parents ?? []) commits.add(parent);
    if ([...commits].every((commit) => unpublished.get(commit)?.isOurs !== false))
      return [{ name, id, createOnly: false }];
    warnings.push(
      `${shortRefName(name)} was not pushed: it has unpublished commits of yours, or a withdrawn record. Push it yourself with \`git push\` if you mean to.`,
    );
    return [];
  });
}

/** Moves a branch so that it contains the remote's tip. Null when that is not ours to do. */
function takeIn(ledger: Ledger, ref: string, remoteTip: string): Promise<string | null> {
  const moving = advanceRef(ledger, ref, [], async ({ tip, staging, land }) => {
    const joined = tip ? await joinTips(ledger, tip, remoteTip) : remoteTip;
    if (joined === tip) return tip;
    if (joined === null || staging) return null;
    await land(joined, []);
    return joined;
  });
  return unlessFailing("busy", moving, null);
}
