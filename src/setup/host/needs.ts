// What a host must have for the review in CI. `init` prints each need, and `doctor` checks it.

import type { Repository } from "../../git/repository.js";

export interface HostSetUp {
  defaultBranch: string;
  ledgerBranch: string;
  /** The secret that signs the agent in. */
  modelKey: string;
  /** The private key that `init` made, as a command that is run here names it. */
  keyFile: string;
}

export interface Need<Api> {
  /** What is wrong while it is not met. */
  fault: string;
  /** A shell command that meets it, or else what to do by hand. */
  wayOn: { command: string } | { step: string };
  /** The name of the secret, if that is what it is. */
  secret?: string;
  /** A new host meets it already. */
  isUsual?: true;
  isMet(api: Api): Promise<boolean>;
}

/** Below Git's own folder, where no commit can take it. */
export function ciKeyFile(repo: Repository): string {
  return repo.sharedPath("ci-key");
}
