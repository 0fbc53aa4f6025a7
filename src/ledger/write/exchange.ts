import { updateRefs } from "../../git/ref-transaction.js";
import { listRefs } from "../../git/refs.js";
import { fetchRefs, listRemoteRefs } from "../../git/remote.js";
import { hasCode } from "../../util/errors.js";
import { matchesGlob } from "../../util/glob.js";
import { pause } from "../../util/waiting.js";
import { ANCHORS, fetchedRef } from "../anchors.js";
import type { Ledger } from "../ledger.js";
import { trackingRef } from "../read/find.js";

/** What a remote holds, by ref name, as it has just told us. */
export type RemoteState = Map<string, string>;

export interface FetchPlan {
  /** `refs/review-report/`, or one lineage's folder in it. */
  anchors: string;
  /** Branches to fetch into their remote-tracking refs. */
  branches: readonly string[];
}

const FETCH_TRIES = 5;

/** Fetches anchors and branches, then adopts each anchor whose slot is free here. No local anchor is ever replaced. */
export async function fetchLedger(ledger: Ledger, remote: string, plan: FetchPlan): Promise<RemoteState> {
  const { repo } = ledger;
  for (let tries = 1; ; tries++) {
    const listed = await listRemoteRefs(repo, remote, [`${plan.anchors}*`, ...plan.branches]);
    const anchors = listed.filter(({ name }) => name.startsWith(plan.anchors));
    const branches = listed.filter(
      ({ name }) =>
        !name.startsWith(ANCHORS) &&
        plan.branches.some((branch) => matchesGlob(name, branch.replace("*", "**"))),
    );
    const tracked = plan.branches.map((branch) => trackingRef(remote, branch));
    const here = await listRefs(repo, [plan.anchors, fetchedRef(remote, plan.anchors), ...tracked]);
    const local = new Map(here.map(({ name, id }) => [name, id]));
    const hasNews = anchors.some(({ name, id }) => local.get(fetchedRef(remote, name)) !== id);
    const moved = branches.filter(({ name, id }) => local.get(trackingRef(remote, name)) !== id);
    try {
      await fetchRefs(repo, remote, [
        ...(hasNews ? [`+${plan.anchors}*:${fetchedRef(remote, plan.anchors)}*`] : []),
        ...moved.map(({ name }) => `+${name}:${trackingRef(remote, name)}`),
      ]);
    } catch (error) {
      // Another writer here is fetching the same refs.
      const isRace =
        hasCode(error, "remote_failed") && /cannot lock ref|unable to update local ref/.test(error.message);
      if (!isRace || tries === FETCH_TRIES) throw error;
      await pause();
      continue;
    }
    const unknown = anchors.flatMap(({ name, id }) =>
      local.has(name) ? [] : [{ name, to: id, from: null }],
    );
    // A refusal means that a writer here took one of the slots meanwhile. The fetched copies count all the same.
    await updateRefs(repo, unknown);
    return new Map([...anchors, ...branches].map(({ name, id }) => [name, id]));
  }
}
