/**
 * The policy is the settings of the commit that a change merges into. Every command judges by it, so a change cannot
 * relax its own gate, and no two commands can disagree. If a branch moves `validation_commands` from npm to pnpm, its
 * own closeout still runs npm.
 */

import type { Repository } from "../git/repository.js";
import { fileAt } from "../git/tree.js";
import type { Severity } from "../records/findings.js";
import { SEVERITIES, USUAL_BLOCKING_SEVERITY } from "../records/findings.js";
import type { Problem } from "../util/errors.js";
import { problemsOf } from "../util/errors.js";
import { remember } from "../util/groups.js";
import { looseText } from "../util/input.js";
import type { Settings } from "./settings.js";
import { DEFAULT_SETTINGS, settingsAt } from "./settings.js";

export interface Policy {
  settings: Settings;
  /** The text of the `allowed_signers` file. Null when there is no such setting, or its file is missing. */
  signers: string | null;
  /** What is wrong with the settings. They are then the defaults, which no merge may rest on. */
  problems: Problem[];
}

export function policyOf(settings: Settings): Policy {
  return { settings, signers: null, problems: [] };
}

async function readPolicy({ objects }: Repository, commit: string | null): Promise<Policy> {
  let settings: Settings;
  try {
    settings = await settingsAt(objects, commit);
  } catch (error) {
    return { ...policyOf(DEFAULT_SETTINGS), problems: problemsOf(error) };
  }
  const signers = settings.allowed_signers && (await fileAt(objects, commit, settings.allowed_signers));
  return { settings, signers: signers ? looseText(signers) : null, problems: [] };
}

const policies = new WeakMap<Repository, Map<string | null, Promise<Policy>>>();

/** A null commit is the empty tree. */
export function policyAt(repo: Repository, commit: string | null): Promise<Policy> {
  const known = remember(policies, repo, () => new Map<string | null, Promise<Policy>>());
  return remember(known, commit, () => readPolicy(repo, commit));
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

/** The severity that a new report keeps as its own. A branch may be stricter with itself than its base is. */
export function severityToRecord(policy: Policy, own: Settings): Severity {
  const isAsked = (severity: Severity): boolean =>
    [policy.settings, own].some(({ blocking_severity }) => blocking_severity === severity);
  return SEVERITIES.findLast(isAsked) ?? USUAL_BLOCKING_SEVERITY;
}
