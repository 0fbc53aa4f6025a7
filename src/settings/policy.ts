/**
 * The policy is the settings of the commit that a change merges into. Every command judges by it, so a change cannot
 * relax its own gate, and no two commands can disagree. If a branch moves `validation_commands` from npm to pnpm, its
 * own closeout still runs npm.
 */

import type { Repository } from "../git/repository.js";
import { fileAt } from "../git/tree.js";
import type { Finding, Severity } from "../records/findings.js";
import { blockingAt, pathsMeantBy, SEVERITIES, USUAL_BLOCKING_SEVERITY } from "../records/findings.js";
import type { Problem } from "../util/errors.js";
import { problemsOf } from "../util/errors.js";
import { remember } from "../util/groups.js";
import { looseText } from "../util/input.js";
import { ruleProblems } from "./rule-problems.js";
import { Rules } from "./rules.js";
import type { Settings } from "./settings.js";
import { DEFAULT_SETTINGS, parseSettings, SETTINGS_FILE } from "./settings.js";
import type { Signer } from "./signers.js";
import { parseSigners } from "./signers.js";

export interface Policy {
  settings: Settings;
  /** The text of the `allowed_signers` file. Null when there is no such setting, or its file is missing. */
  signers: string | null;
  /** All the keys in it, and those that may sign at the time that is being judged. */
  allKeys: readonly Signer[];
  keys: readonly Signer[];
  rules: Rules;
  /** What is wrong with it. No merge may rest on it then. Settings that cannot be read at all are the defaults. */
  problems: Problem[];
  /** For reading the whole ledger: the policies before it, the newest first. The gate never has them. */
  earlier?: readonly EndedPolicy[];
}

export interface EndedPolicy {
  policy: Policy;
  /** The commit that replaced it, and that commit's time. */
  endedBy: string;
  until: number;
}

function keysAt(allKeys: readonly Signer[], time: number): Signer[] {
  return allKeys.filter(({ from, until }) => from <= time && time <= until);
}

export function policyOf(settings: Settings, signers: string | null = null): Policy {
  const allKeys = parseSigners(signers ?? "").signers;
  const keys = keysAt(allKeys, Date.now());
  return { settings, signers, allKeys, keys, rules: new Rules(settings, allKeys), problems: [] };
}

/** The policy at another time. A signature has no time of its own, and the one in a record is only its signer's word. */
export function asOf(policy: Policy, time: number): Policy {
  const keys = keysAt(policy.allKeys, time);
  const isSame = keys.length === policy.keys.length && keys.every((key, at) => key === policy.keys[at]);
  return isSame ? policy : { ...policy, keys };
}

/** Whether the same records count under both. */
export function trustsTheSame(one: Policy, other: Policy): boolean {
  const trustOf = ({ signers, keys, settings }: Policy): string =>
    JSON.stringify([signers, keys, settings.rules, settings.host_signers]);
  return one === other || trustOf(one) === trustOf(other);
}

/** The same rules with other signers, such as an auditor's own. */
export function withSigners({ settings, problems }: Policy, file: string, signers: string): Policy {
  return { ...policyOf({ ...settings, allowed_signers: file }, signers), problems };
}

/** `read` gives a file's bytes, or null if there is none. */
export async function readPolicy(read: (path: string) => Promise<Buffer | null>): Promise<Policy> {
  let settings: Settings;
  try {
    settings = await parseSettings(await read(SETTINGS_FILE));
  } catch (error) {
    return { ...policyOf(DEFAULT_SETTINGS), problems: problemsOf(error) };
  }
  const bytes = settings.allowed_signers === null ? null : await read(settings.allowed_signers);
  const signers = bytes && looseText(bytes);
  return { ...policyOf(settings, signers), problems: ruleProblems(settings, signers) };
}

const policies = new WeakMap<Repository, Map<string | null, Promise<Policy>>>();

/** A null commit is the empty tree. */
export function policyAt(repo: Repository, commit: string | null): Promise<Policy> {
  const known = remember(policies, repo, () => new Map<string | null, Promise<Policy>>());
  return remember(known, commit, () => readPolicy((path) => fileAt(repo.objects, commit, path)));
}

/** The settings as a commit has them, or the defaults where they cannot be read. The gate reports that. */
export async function readableSettingsAt(repo: Repository, commit: string | null): Promise<Settings> {
  return (await policyAt(repo, commit)).settings;
}

/** Work that is yet to be merged is blocked by a critical finding, even one whose format 1 report does not say so. */
export function beforeMerge(policy: Policy): Policy {
  const { settings } = policy;
  const blocking_severity = settings.blocking_severity ?? USUAL_BLOCKING_SEVERITY;
  return { ...policy, settings: { ...settings, blocking_severity } };
}

/** The severity at which a finding about these files blocks whatever its route. */
export function severityFor({ rules, settings }: Policy, paths: readonly string[]): Severity | null {
  const floors = paths.map((path) => rules.of(path).severity?.floor ?? settings.blocking_severity);
  return (
    SEVERITIES.findLast((severity) => floors.includes(severity)) ??
    (paths.length > 0 ? null : settings.blocking_severity)
  );
}

/** The file of a review that a finding cites, or else all of them. */
export function pathsConcerned(
  { location }: Pick<Finding, "location">,
  reviewed: readonly string[],
): readonly string[] {
  const cited = pathsMeantBy(location).find((path) => reviewed.includes(path));
  return cited === undefined ? reviewed : [cited];
}

/** The test for the blockers of a review of these files, beyond those that its record names itself. */
export function blockingUnder(
  policy: Policy,
  reviewed: readonly string[],
): (finding: Pick<Finding, "location" | "severity" | "return_route">) => boolean {
  if (policy.settings.rules.length === 0) return blockingAt(policy.settings.blocking_severity);
  return (finding) => blockingAt(severityFor(policy, pathsConcerned(finding, reviewed)))(finding);
}

/**
 * The severity that a new report keeps as its own, which is the mildest among its files. A branch may be stricter with
 * itself than its base is.
 */
export function severityToRecord(policy: Policy, own: Settings, reviewed: readonly string[]): Severity {
  const floors = reviewed.map((path) => severityFor(policy, [path]) ?? USUAL_BLOCKING_SEVERITY);
  const agreed = SEVERITIES.find((severity) => floors.includes(severity));
  const asked = own.blocking_severity === policy.settings.blocking_severity ? null : own.blocking_severity;
  return (
    SEVERITIES.findLast((severity) => severity === agreed || severity === asked) ?? USUAL_BLOCKING_SEVERITY
  );
}
