// The job's clone. It has the default branch checked out, and a pull request only as objects.

import { fetchRefs } from "../git/remote.js";
import { type Ledger, withLedger, withRepository } from "../ledger/ledger.js";
import { syncLedger } from "../ledger/sync/sync.js";
import { refusal, unlessFailing } from "../util/errors.js";
import { withVariables } from "./environment.js";
import type { Host } from "./host.js";

const REMOTE = "origin";

export function onRemote(branch: string): string {
  return `${REMOTE}/${branch}`;
}

export class Clone {
  constructor(
    private readonly host: Host,
    /** What each library function is called with. */
    readonly options: { cwd: string; sign?: string },
  ) {}

  /** Each call sees the refs as they are then. */
  read<T>(work: (ledger: Ledger) => Promise<T>): Promise<T> {
    return withLedger(this.options, work);
  }

  private fetchRefs(refspecs: readonly string[]): Promise<void> {
    return withVariables(this.host.gitAccess, () =>
      withRepository(this.options, (repo) => fetchRefs(repo, REMOTE, refspecs)),
    );
  }

  /** Fetches these, the default branch and the ledger. */
  async fetch(branches: readonly string[], commits: readonly string[]): Promise<void> {
    const { defaultBranch } = this.host;
    if (branches.includes("HEAD"))
      throw refusal("invalid_input", "A branch that is named HEAD cannot be a base.", "Choose another base.");
    await this.fetchRefs([
      ...[...new Set([defaultBranch, ...branches])].map(
        (name) => `+refs/heads/${name}:refs/remotes/${onRemote(name)}`,
      ),
      ...commits.map(keeping),
    ]);
    // The policy would otherwise come from any branch that is named `main`, which an author can push.
    const pointer = [
      "symbolic-ref",
      `refs/remotes/${onRemote("HEAD")}`,
      `refs/remotes/${onRemote(defaultBranch)}`,
    ];
    await withRepository(this.options, ({ git }) => git.text(pointer));
    await this.sync({ push: false });
  }

  /** For commits that a forced push has left behind, which the host may have dropped. */
  async fetchIfThere(commits: readonly string[]): Promise<void> {
    const found = await withRepository(this.options, ({ objects }) => objects.describe(commits));
    for (const commit of commits.filter((_commit, at) => !found[at]))
      await unlessFailing("remote_failed", this.fetchRefs([keeping(commit)]), undefined);
  }

  /** Until the next fetch, a branch is where it was when the review was asked for. */
  async rewind(branch: string, commit: string): Promise<void> {
    const move = ["update-ref", "--no-deref", `refs/remotes/${onRemote(branch)}`, commit];
    await withRepository(this.options, ({ git }) => git.text(move));
  }

  /** They are named, since no branch of the repository has what a fork's record reviews. */
  async publish(records: string[]): Promise<void> {
    if (records.length > 0) await this.sync({ records });
  }

  /** Two reports for one review may be anywhere in the ledger. The gate says whether they matter here. */
  private async sync(options: { push?: false; records?: string[] }): Promise<void> {
    await withVariables(this.host.gitAccess, () =>
      unlessFailing("same_run_conflict", syncLedger({ ...this.options, remote: REMOTE, ...options }), null),
    );
  }
}

function keeping(commit: string): string {
  return `+${commit}:refs/ci/${commit}`;
}
