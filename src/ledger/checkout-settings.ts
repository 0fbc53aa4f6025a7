import { lstatSync } from "node:fs";
import { join } from "node:path";
import { ignoredPaths } from "../git/attributes.js";
import { mergeBase } from "../git/refs.js";
import type { Repository } from "../git/repository.js";
import { readableSettingsAt } from "../settings/policy.js";
import { ruleProblems } from "../settings/rule-problems.js";
import { namesPeople } from "../settings/rules.js";
import type { Settings } from "../settings/settings.js";
import {
  DEFAULT_SETTINGS,
  parseSettings,
  readSettingsFile,
  SETTINGS_HINT,
  SPARE_DIR,
  USUAL_LEDGER,
} from "../settings/settings.js";
import { requireNoProblems } from "../util/errors.js";
import { readIfFile } from "../util/files.js";
import { looseText } from "../util/input.js";
import { findDefaultBase } from "./snapshot/base-choice.js";
import { defaultBasePolicy } from "./team-policy.js";

/** A branch that was cut before `init` lacks its settings, and must not get reports for that. */
async function ledgerBranchInUse(repo: Repository, own: Settings): Promise<string | null> {
  const { defaultBase } = await findDefaultBase(repo, own.base);
  const base = defaultBase?.commit ?? null;
  const { ref } = await readableSettingsAt(repo, base);
  const head = ref && base && (await repo.objects.resolveCommit("HEAD"));
  // One that had the setting, and has taken it out, means to.
  const isOlder = head && (await readableSettingsAt(repo, await mergeBase(repo, base, head))).ref === null;
  if (isOlder) return ref;
  return (await repo.objects.resolveCommit(USUAL_LEDGER)) && USUAL_LEDGER;
}

async function isIgnoredFolder(repo: Repository, folder: string): Promise<boolean> {
  const { root } = repo.layout;
  // Git refuses to speak of a path below a link.
  const isLink = root && lstatSync(join(root, folder), { throwIfNoEntry: false })?.isSymbolicLink();
  return !isLink && (await ignoredPaths(repo, [`${folder}/any`])).size > 0;
}

async function requireSoundRules(repo: Repository, own: Settings): Promise<void> {
  const { root } = repo.layout;
  if (!root || (own.rules.length === 0 && own.host_signers.length === 0)) return;
  const signers = own.allowed_signers === null ? null : readIfFile(join(root, own.allowed_signers));
  requireNoProblems(ruleProblems(own, signers && looseText(signers)), SETTINGS_HINT);
}

/** The checkout's settings. Where they do not say where records go, the repository does. */
export async function checkoutSettings(repo: Repository): Promise<Settings> {
  const bytes = await readSettingsFile(repo, () => repo.objects.resolveCommit("HEAD"));
  const own = await parseSettings(bytes);
  await requireSoundRules(repo, own);
  const { settings: agreed } = await defaultBasePolicy(repo, own.base);
  // A branch must not send the review of itself to a place where the gate would miss it.
  if (namesPeople(agreed)) {
    const { reviewers, sources, blocking_severity } = own;
    return { ...agreed, reviewers, sources, blocking_severity };
  }
  if (own.ref) return own;
  const [ref, isIgnored] = await Promise.all([
    ledgerBranchInUse(repo, own),
    own.dir === DEFAULT_SETTINGS.dir && isIgnoredFolder(repo, own.dir),
  ]);
  const withLedger = ref ? await parseSettings(bytes, { ref }) : own;
  if (withLedger.ref) return withLedger;
  return isIgnored ? parseSettings(bytes, { dir: SPARE_DIR }) : own;
}
