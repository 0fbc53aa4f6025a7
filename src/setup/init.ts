import { existsSync } from "node:fs";
import { join } from "node:path";
import skill from "../../templates/skill/SKILL.md?raw";
import { shortRefName } from "../git/refs.js";
import type { Ledger, RepositoryOptions } from "../ledger/ledger.js";
import { withRecoveredLedger } from "../ledger/write/recovery.js";
import { installedAgents, missingAgent } from "../review/agents/presets/all.js";
import { lensesWithoutCommand, PRESET_FORMS, parsePreset, presetText } from "../settings/reviewers.js";
import {
  isRetainableRef,
  ledgerBranchOf,
  PINNED_HASH,
  SETTINGS_FILE,
  type Settings,
} from "../settings/settings.js";
import { seeHelp } from "../util/commands/hints.js";
import { mention } from "../util/commands/spell.js";
import { invalidValue, type Problem, requireNoProblems } from "../util/errors.js";
import { shorten } from "../util/text.js";
import { EARLIER } from "./earlier.js";
import type { HookChange } from "./hook-change.js";
import { callIn, findHook } from "./hook-file.js";
import { GITLAB_LIMIT } from "./host/gitlab.js";
import { earlierGateNotes, hostSetUp, keyElsewhere, reviewSteps } from "./host/steps.js";
import { commitCommandFor, type FileOutcomes, planFiles, type Rewrite, withLines } from "./init-files.js";
import { readyLedger } from "./init-ledger.js";
import { keepReplacedPin, type PinFlags, planPin, requirePinWithCi } from "./init-pin.js";
import { hasCiReview, planSettings, type SettingsFlags } from "./init-settings.js";
import { signersWithCi, teamWarnings } from "./init-team.js";
import { hostSteps, planWorkflow, workflowWarnings } from "./init-workflow.js";
import { PIN_FILES } from "./pin.js";
import { fitsInGitFolder, installPushHook } from "./push-hook.js";
import { type Editions, ownRewrites } from "./refresh.js";
import { CI_HOSTS } from "./workflows.js";

export interface InitOptions extends RepositoryOptions, SettingsFlags, PinFlags {
  /** `github` or `gitlab`. Default: the one whose workflow is there, else the remote's. It implies `pullRequests`. */
  ci?: string;
  /** Where CI does the review: replace its signing key. */
  newKey?: boolean;
}

export interface Initialized extends FileOutcomes {
  /** Null when records go on the reviewed branches. */
  ledger_branch: string | null;
  /** How many earlier records that branch has gained. */
  copied: number;
  /** What was chosen, and why. */
  notes: string[];
  /** Null when the hook was not looked at, or is left to `installHooks`. */
  hook: HookChange | null;
  /** The command that commits the files. Null when HEAD has them all. */
  commit: string | null;
  /** The agent with which CI does the review. Null when it does none. */
  ci_agent: string | null;
  /** What a person must switch on at the host. With `upgrade`, only what that calls for. */
  host_steps: string[];
  warnings: string[];
}

const SKILL_FILES = [".claude", ".agents"].map((folder) => `${folder}/skills/review-report/SKILL.md`);

function requireSoundFlags(options: InitOptions): void {
  const { ledgerBranch, preset, ci, with: agent, upgrade } = options;
  const problems: Problem[] = [];
  if (preset !== undefined && preset.toLowerCase() !== "review-phase")
    problems.push({ path: "--preset", message: `is "${preset}"; allowed: review-phase` });
  if (typeof ledgerBranch === "string" && !isRetainableRef(ledgerBranch))
    problems.push({ path: "--ledger-branch", message: `"${ledgerBranch}" is not a branch name` });
  if (ci !== undefined && !CI_HOSTS.some((host) => host === ci.toLowerCase()))
    problems.push({ path: "--ci", message: `is "${ci}"; allowed: ${CI_HOSTS.join(", ")}` });
  if (agent !== undefined && !parsePreset(agent))
    problems.push({ path: "--with", message: `is "${shorten(agent, 60)}"; allowed: ${PRESET_FORMS}` });
  if (hasCiReview(options) && ledgerBranch === false)
    problems.push({
      path: "--no-ledger-branch",
      message: "cannot go with --team --with, since CI never touches a pull request's branch",
    });
  if (upgrade && (ledgerBranch !== undefined || preset !== undefined))
    problems.push({
      path: "--upgrade",
      message: "never moves reports, so give the flag that moves them in a command of its own",
    });
  requireNoProblems(problems, seeHelp("init"));
}

/** A path as a pattern that matches it alone. Git's attribute files cannot hold a space, so that becomes `?`. */
function pattern(path: string): string {
  return `/${path.replace(/[\\*?[]/g, "\\$&").replaceAll(" ", "?")}`;
}

/** The lines that keep other tools from records in the work tree. */
function recordGuards(
  root: string,
  { dir, navigation, log }: Settings,
  isFolded: boolean,
): [string, Rewrite][] {
  const records = `${pattern(dir)}/**/*-*Z-*.md`;
  const attributes = [
    // A record's bytes are its identity, so no checkout may convert its line ends.
    `${records} -text`,
    ...(isFolded ? [`${records} linguist-generated=true gitlab-generated`] : []),
    ...(navigation === "index" ? [`${pattern(dir)}/**/index.md merge=union`] : []),
    ...(log ? [`${pattern(log)} merge=union`] : []),
  ];
  const guards: [string, Rewrite][] = [[".gitattributes", withLines(attributes)]];
  if (existsSync(join(root, ".prettierignore")))
    guards.push([".prettierignore", withLines([`${pattern(dir)}/`, ...(log ? [pattern(log)] : [])])]);
  return guards;
}

function agentNotes({ reviewers }: Settings): string[] {
  if (lensesWithoutCommand(reviewers).length === 0) return [];
  const [agent = "claude"] = installedAgents();
  return [
    `No agent is named yet. Name one with ${mention("init", { with: agent })}, or give \`run\` the same flag.`,
  ];
}

function agentWarnings(agent: string | undefined): string[] {
  const absent = agent === undefined ? null : missingAgent([agent]);
  return absent ? [`--with ${absent.message}. ${absent.hint}`] : [];
}

async function initialize(ledger: Ledger, options: InitOptions): Promise<Initialized> {
  const { repo } = ledger;
  const { upgrade } = options;
  // In an upgrade, --ci and --package only say what to upgrade.
  const isAsked = Boolean(options.pullRequests || options.team);
  const wantsCi = isAsked || options.ci !== undefined || options.package !== undefined;
  const isTeam = upgrade ? isAsked : wantsCi;

  const planned = await planSettings(ledger, { ...options, pullRequests: isTeam });
  const { settings } = planned;
  const pin = await planPin(ledger, planned, options, wantsCi);
  const workflow = await planWorkflow(
    ledger,
    settings,
    options,
    isTeam || options.ci !== undefined || options.newKey === true,
  );
  const ciAgent = workflow?.agent ?? null;
  if (options.newKey && !ciAgent)
    throw invalidValue(
      "--new-key",
      "replaces CI's key, and CI does no review here",
      `Set that up with ${mention("init", { team: true, with: "AGENT" })}.`,
    );
  if (ciAgent && pin.rewrites.length === 0) await requirePinWithCi(ledger);
  const ownFiles = new Map<string, Editions>([
    ...SKILL_FILES.map((path): [string, Editions] => [path, { text: skill, earlier: EARLIER.skill }]),
    ...(workflow?.own ?? []),
  ]);
  const own = await ownRewrites(repo, ownFiles, upgrade);
  const files = planFiles(repo.root, [
    [SETTINGS_FILE, () => planned.content],
    ...own.rewrites,
    ...[...(workflow?.files ?? [])].map(([path, bytes]): [string, Rewrite] => [path, () => bytes]),
    ...pin.rewrites,
    ...(hasCiReview(options) || options.newKey ? [await signersWithCi(repo, settings, options.newKey)] : []),
    ...(settings.ref || upgrade ? [] : recordGuards(repo.root, settings, isTeam)),
  ]);

  // The branch comes first, so that no file ever names what is not there.
  const copied = await readyLedger(ledger, settings, pin.onLedger, upgrade);
  const outcomes = files.write();
  const notes = [...planned.notes, ...own.notes, ...(workflow?.notes ?? [])];
  if (pin.replaced) notes.push(keepReplacedPin(ledger, pin.replaced));
  if (ciAgent) notes.push(...earlierGateNotes(ledger));
  if (hasCiReview(options)) notes.push(...keyElsewhere(ledger, settings));
  // Where CI does the review, an author has no records to publish.
  const wantsHook = !ciAgent && (isTeam || (!upgrade && (await fitsInGitFolder(repo))));
  const hook = wantsHook ? await installPushHook(repo) : null;
  if (!hook && !upgrade && !ciAgent && !callIn(await findHook(repo))?.canRefuse)
    notes.push(`To have \`git push\` publish the reports, run ${mention("hooks install")}.`);
  if (!upgrade) notes.push(...agentNotes(settings));

  const sharedHook =
    hook?.is_shared && hook.outcome !== "manual" ? [hook.path, hook.publisher ?? []].flat() : [];
  // A pin that was deleted by hand must go in the same commit as the one that replaces it.
  const paths = new Set([
    ...Object.values(outcomes).flat(),
    ...sharedHook,
    ...(pin.rewrites.length > 0 || wantsCi ? PIN_FILES : []),
  ]);
  const message = `chore: ${upgrade ? "upgrade" : "adopt"} review-report`;
  const { command, leftOut } = await commitCommandFor(repo, [...paths], { optional: SKILL_FILES, message });
  if (leftOut.length > 0)
    notes.push(`Your ignore rules keep these out of the commit: ${leftOut.join(", ")}.`);
  const readByCi = settings.ref || pin.path === PINNED_HASH ? shortRefName(ledgerBranchOf(settings)) : null;
  const steps = !workflow
    ? []
    : ciAgent
      ? reviewSteps(ledger, workflow, await hostSetUp(ledger, settings, ciAgent), outcomes)
      : hostSteps(workflow, outcomes, readByCi, upgrade);
  return {
    ...outcomes,
    ledger_branch: settings.ref && shortRefName(settings.ref),
    copied,
    notes,
    hook,
    commit: command,
    ci_agent: ciAgent && presetText(ciAgent),
    host_steps: steps,
    warnings: [
      ...planned.warnings,
      ...(ciAgent ? teamWarnings(settings) : agentWarnings(options.with)),
      ...(ciAgent && workflow?.host === "gitlab" ? [GITLAB_LIMIT] : []),
      ...(workflow ? workflowWarnings(repo.root, workflow, pin.path) : []),
    ],
  };
}

/** Sets a repository up. Every other command works without it. It loses no edit, and commits only to the ledger branch. */
export function initRepository(options: InitOptions = {}): Promise<Initialized> {
  return withRecoveredLedger(options, (ledger) => {
    requireSoundFlags(options);
    return initialize(ledger, options);
  });
}
