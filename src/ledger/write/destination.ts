import { fullRefName, shortRefName } from "../../git/refs.js";
import { branchBeingRebased } from "../../git/worktrees.js";
import { slugFor } from "../../records/name.js";
import type { LedgerRecord } from "../../records/record.js";
import { storageOf } from "../../records/registry.js";
import type { Snapshot } from "../../records/snapshot.js";
import { isRetainableRef } from "../../settings/settings.js";
import type { Flags } from "../../util/commands/spell.js";
import { invalidValue } from "../../util/errors.js";
import { matchesGlob } from "../../util/glob.js";
import { shortHash } from "../../util/text.js";
import type { Ledger } from "../ledger.js";
import type { ValidEntry } from "../lineage.js";
import { REVIEW_BRANCHES } from "../read/find.js";
import type { SigningOptions } from "../signing-key.js";

/** Where the writer asked for a record to go. Null leaves it to the defaults. */
export interface Destination {
  ref: string | null;
  remote: string | null;
}

/** Where a record is to be retained. */
export interface DestinationOptions extends SigningOptions {
  /** A branch other than the default. It must be approved. */
  ref?: string;
  /** Let the remote decide: push the ref and the anchor before anything moves here. */
  push?: boolean;
  /** The remote to push to. It implies `push`. */
  remote?: string;
}

/** The named remote, else the setting, else the one that Git itself would use. */
export async function chooseRemote(ledger: Ledger, named: string | undefined): Promise<string> {
  const { remotes, branch, settings } = ledger;
  const config = await ledger.repo.config();
  const own = branch && config.get(`branch.${shortRefName(branch)}.remote`);
  const usual = [config.get("remote.pushdefault"), own, "origin"].find(
    (name) => name && remotes.includes(name),
  );
  const remote = named ?? settings.remote ?? usual ?? (remotes.length === 1 ? remotes[0] : undefined);
  if (remote && remotes.includes(remote)) return remote;
  const known = remotes.length > 0 ? `this repository has ${remotes.join(", ")}` : "this repository has none";
  const message = remote ? `"${remote}" is not a remote; ${known}` : `name one with --remote; ${known}`;
  const hint = "See the remotes with `git remote -v`, or add one with `git remote add`.";
  throw invalidValue(named === undefined ? "remote" : "--remote", message, hint);
}

export async function resolveDestination(ledger: Ledger, options: DestinationOptions): Promise<Destination> {
  if (options.ref !== undefined && !isRetainableRef(options.ref)) {
    const message = `"${options.ref}" is not a branch name`;
    throw invalidValue("--ref", message, "Name a branch; `git branch` lists them.");
  }
  const pushes = options.push || options.remote !== undefined || ledger.settings.remote !== null;
  return {
    ref: options.ref === undefined ? null : fullRefName(options.ref),
    remote: pushes ? await chooseRemote(ledger, options.remote) : null,
  };
}

/** As much of a record as decides where it goes. */
type Addressed = Pick<LedgerRecord, "kind" | "subject" | "lineage"> & {
  authority: Pick<Snapshot, "mode" | "snapshot_hash">;
};

/** The current branch, which a detached HEAD lacks, or a branch of the record's own. */
function usualRef(ledger: Ledger, { kind, authority, subject, lineage }: Addressed): string | null {
  if (authority.mode === "delivery" || storageOf(kind).staysOnBranch)
    return ledger.branch ?? branchBeingRebased(ledger.repo.layout.gitDir);
  return `${REVIEW_BRANCHES}/${slugFor(ledger.settings.slug, subject, lineage)}-${shortHash(authority.snapshot_hash)}`;
}

export function defaultRef(ledger: Ledger, record: Addressed): string | null {
  return ledger.settings.ref ?? usualRef(ledger, record);
}

export function isApproved(ledger: Ledger, record: Addressed, ref: string): boolean {
  const { ref: configured, approved_refs } = ledger.settings;
  if (ref === configured || ref === usualRef(ledger, record)) return true;
  return approved_refs.some((pattern) => matchesGlob(ref, fullRefName(pattern).replace(/\*+/g, "**")));
}

/** Whether the ref that a record belongs on has lost it, as a reset or a stale index can do. */
export function isLost(ledger: Ledger, entry: ValidEntry): boolean {
  const home = entry.anchors[0]?.retainedRef;
  const isWrittenHere = entry.anchors.every(({ remote }) => remote === null);
  if (entry.tips.length === 0) return true;
  return home
    ? isWrittenHere && home === defaultRef(ledger, entry.record) && !entry.tips.includes(home)
    : false;
}

/** The flags that send a record to the same place again, to go at the end of a hint's command. */
export function destinationFlags({ ref, push, remote }: DestinationOptions): Flags {
  return { ref, push, remote };
}
