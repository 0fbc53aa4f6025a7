import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import skill from "../../templates/skill/SKILL.md?raw";
import { shortRefName, symbolicTarget } from "../git/refs.js";
import { type Ledger, pathFromHere, type RepositoryOptions, withLedger } from "../ledger/ledger.js";
import { findDefaultBase } from "../ledger/snapshot/base-choice.js";
import {
  GITLAB_PIPELINE,
  isRetainableRef,
  PIN_FOLDER,
  parseSettings,
  SETTINGS_FILE,
  type Settings,
  WORKFLOW_FILES,
} from "../settings/settings.js";
import { seeHelp } from "../util/commands/hints.js";
import { mention } from "../util/commands/spell.js";
import { invalidValue, type Problem, requireNoProblems } from "../util/errors.js";
import { readIfPresent } from "../util/files.js";
import { EARLIER } from "./earlier.js";
import type { HookChange } from "./hook-change.js";
import {
  commitCommandFor,
  type FileOutcomes,
  isPlainPath,
  type Rewrite,
  rewriteFiles,
  withLines,
} from "./init-files.js";
import { planSettings, type SettingsFlags } from "./init-settings.js";
import { keepReplacedPin, PINNED_COPY, PINNED_SOURCE, pinIn, pinOf } from "./pin.js";
import { installPushHook } from "./push-hook.js";
import { type Editions, refreshed } from "./refresh.js";
import { CI_HOSTS, type CiHost, workflowFor } from "./workflows.js";

export interface InitOptions extends RepositoryOptions, SettingsFlags {
  /** `github` or `gitlab`. Default: the one whose workflow is there; with `team`, the remote's; else `github`. */
  ci?: string;
  /** Where CI gets this tool. Default: a copy of it, kept in the repository. */
  package?: string;
  /** Replace the pin, and bring the skill and the workflow up to this release. */
  upgrade?: boolean;
}

export interface Initialized extends FileOutcomes {
  /** What was chosen, and why. */
  notes: string[];
  /** Null without `team`. */
  hook: HookChange | null;
  /** The command that commits the files. Null when HEAD has them all. */
  commit: string | null;
  /** What a person must switch on at the host. With `upgrade`, only what that calls for. */
  host_steps: string[];
  warnings: string[];
}

const SKILL_FILES = [".claude", ".agents"].map((folder) => `${folder}/skills/review-report/SKILL.md`);

function requireSoundFlags({ ledgerBranch, preset, ci }: InitOptions): void {
  const problems: Problem[] = [];
  if (preset !== undefined && preset.toLowerCase() !== "review-phase")
    problems.push({ path: "--preset", message: `is "${preset}"; allowed: review-phase` });
  if (ledgerBranch !== undefined && !isRetainableRef(ledgerBranch))
    problems.push({ path: "--ledger-branch", message: `"${ledgerBranch}" is not a branch name` });
  if (ci !== undefined && !CI_HOSTS.some((host) => host === ci.toLowerCase()))
    problems.push({ path: "--ci", message: `is "${ci}"; allowed: ${CI_HOSTS.join(", ")}` });
  requireNoProblems(problems, seeHelp("init"));
}

/** A path as a pattern that matches it alone. Git's attribute files cannot hold a space, so that becomes `?`. */
function pattern(path: string): string {
  return `/${path.replace(/[\\*?[]/g, "\\$&").replaceAll(" ", "?")}`;
}

function attributeLines({ dir, navigation, log }: Settings, isFolded: boolean): string[] {
  const records = `${pattern(dir)}/**/*-*Z-*.md`;
  return [
    // A record's bytes are its identity, so no checkout may convert its line ends.
    `${records} -text`,
    ...(isFolded ? [`${records} linguist-generated=true gitlab-generated`] : []),
    ...(navigation === "index" ? [`${pattern(dir)}/**/index.md merge=union`] : []),
    ...(log ? [`${pattern(log)} merge=union`] : []),
    // CI reads the pin from Git itself, where a filter such as LFS would leave only a pointer.
    `${pattern(PINNED_COPY)} binary -filter`,
  ];
}

async function hostOf({ repo }: Ledger, { ci, team }: InitOptions): Promise<CiHost> {
  const named = CI_HOSTS.find((host) => host === ci?.toLowerCase());
  const present = readIfPresent(join(repo.root, GITLAB_PIPELINE))?.includes(WORKFLOW_FILES.gitlab)
    ? "gitlab"
    : CI_HOSTS.find((host) => existsSync(join(repo.root, WORKFLOW_FILES[host])));
  const url = (await repo.config()).get("remote.origin.url") ?? "";
  const isGitlab =
    /^(?:\w+:\/\/)?[^/]*gitlab/i.test(url) ||
    (!/github/i.test(url) && existsSync(join(repo.root, GITLAB_PIPELINE)));
  return named ?? (team && isGitlab ? "gitlab" : (present ?? "github"));
}

async function mainBranch({ repo, settings }: Ledger): Promise<string> {
  const name = (await findDefaultBase(repo, settings.base)).defaultBase?.name ?? "main";
  const target = name === "origin/HEAD" ? await symbolicTarget(repo, `refs/remotes/${name}`) : name;
  return (target ?? "main").replace(/^(?:refs\/remotes\/)?origin\//, "");
}

function ledgerSteps({ ref }: Settings): string[] {
  if (ref === null) return [];
  return [
    `Have it refuse force pushes to ${shortRefName(ref)}, and its deletion, but let everyone push to it.`,
  ];
}

/** A pin that is there stays, unless `upgrade` replaces it. */
async function pinRewrites({ repo }: Ledger, options: InitOptions): Promise<[string, Rewrite][]> {
  const present = [PINNED_COPY, PINNED_SOURCE].filter((path) => existsSync(join(repo.root, path)));
  const isReplaced = options.upgrade || present.length === 0;
  if (options.upgrade && options.package === undefined && present.join() === PINNED_SOURCE) {
    const hint = `Name the new one with ${mention("init", { upgrade: true, package: "SOURCE" })}. To pin a copy in its place, delete ${PINNED_SOURCE} first.`;
    throw invalidValue("--package", `is needed, since ${PINNED_SOURCE} pins a source`, hint);
  }
  const pin =
    isReplaced || options.package !== undefined ? await pinOf(options.package, repo.layout.cwd) : null;
  if (pin && !isReplaced && !readIfPresent(join(repo.root, pin.path))?.equals(Buffer.from(pin.content)))
    throw invalidValue("--package", `would replace ${present[0]}`, "Run the same command with --upgrade.");
  const rewriteOf = (path: string): Rewrite =>
    pin ? () => (path === pin.path ? Buffer.from(pin.content) : null) : (before) => before;
  return [
    [PINNED_COPY, rewriteOf(PINNED_COPY)],
    [PINNED_SOURCE, rewriteOf(PINNED_SOURCE)],
    // Many projects ignore `*.tgz`.
    [
      `${PIN_FOLDER}/.gitignore`,
      (before) => before ?? (pin?.path === PINNED_COPY ? Buffer.from("!*.tgz\n") : null),
    ],
  ];
}

/** A file of ours that is there stays, unless `upgrade` refreshes it. One that a link leads to is not ours to write. */
async function ownRewrites(
  { repo }: Ledger,
  files: [path: string, editions: Editions][],
  { upgrade }: InitOptions,
): Promise<{ rewrites: [string, Rewrite][]; notes: string[] }> {
  const rewrites: [string, Rewrite][] = [];
  const notes: string[] = [];
  for (const [path, editions] of files) {
    const file = join(repo.root, path);
    const before =
      upgrade && isPlainPath(repo.root, path) && lstatSync(file).isFile() ? readIfPresent(file) : null;
    const fresh = before && (await refreshed(repo, pathFromHere(repo, path), before, editions));
    rewrites.push([path, (present) => fresh?.content ?? present ?? Buffer.from(editions.text)]);
    if (fresh?.note) notes.push(fresh.note);
  }
  return { rewrites, notes };
}

/** Sets a repository up. Every other command works without it. It loses no edit, and commits nothing. */
export function initRepository(options: InitOptions = {}): Promise<Initialized> {
  return withLedger(options, async (ledger) => {
    const { repo, remotes } = ledger;
    const { team = false, upgrade } = options;
    requireSoundFlags(options);
    const { content, notes, warnings } = planSettings(repo.root, options);
    const settings = await parseSettings(content);
    const host = await hostOf(ledger, options);
    const workflow = await workflowFor(host, repo.root, await mainBranch(ledger));
    const skills = { text: skill, earlier: EARLIER.skill };
    const own = await ownRewrites(
      ledger,
      [...SKILL_FILES.map((path): [string, Editions] => [path, skills]), [WORKFLOW_FILES[host], workflow]],
      options,
    );
    notes.push(...own.notes, ...workflow.notes);

    const rewrites = new Map<string, Rewrite>([
      [SETTINGS_FILE, () => content],
      ...own.rewrites,
      ...[...workflow.files].map(([path, bytes]) => [path, () => bytes] as const),
      ...(await pinRewrites(ledger, options)),
      [".gitattributes", withLines(attributeLines(settings, team))],
    ]);
    const unformatted = [`${pattern(settings.dir)}/`, ...(settings.log ? [pattern(settings.log)] : [])];
    if (existsSync(join(repo.root, ".prettierignore")))
      rewrites.set(".prettierignore", withLines(unformatted));
    const pinned = pinIn(repo);
    const outcomes = rewriteFiles(repo.root, rewrites);
    if (pinned && !outcomes.kept.includes(pinned.path)) notes.push(keepReplacedPin(repo, pinned));
    const hook = team ? await installPushHook(repo) : null;

    const written = readIfPresent(join(repo.root, WORKFLOW_FILES[host]))?.toString() ?? "";
    const rewriteIt = `To take this release's, delete it and run ${mention("init", { ci: host })}.`;
    if (!written.includes(PINNED_COPY))
      warnings.push(`${WORKFLOW_FILES[host]} does not use the pin. ${rewriteIt}`);
    if (!team && !upgrade && remotes.length > 0)
      notes.push(
        `This repository has a remote. If you merge through pull requests, run ${mention("init", { team: true })}.`,
      );

    const sharedHook =
      hook?.is_shared && hook.outcome !== "manual"
        ? [hook.path, ...(hook.publisher ? [hook.publisher] : [])]
        : [];
    const message = upgrade ? "Upgrade review-report" : "Adopt review-report";
    const paths = [...Object.values(outcomes).flat(), ...sharedHook];
    const { command, leftOut } = await commitCommandFor(repo, paths, { optional: SKILL_FILES, message });
    if (leftOut.length > 0)
      notes.push(`Your ignore rules keep these out of the commit: ${leftOut.join(", ")}.`);
    const isNew = !upgrade || outcomes.created.includes(WORKFLOW_FILES[host]);
    const isChanged = [WORKFLOW_FILES[host], ...workflow.files.keys()].some(
      (path) => !outcomes.kept.includes(path),
    );
    const upgradeSteps = isChanged ? workflow.upgradeSteps : [];
    return {
      ...outcomes,
      notes,
      hook,
      commit: command,
      host_steps: isNew ? [...workflow.steps, ...ledgerSteps(settings)] : upgradeSteps,
      warnings,
    };
  });
}
