import { realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { mention } from "../util/commands/spell.js";
import { invalidInput, ReviewReportError } from "../util/errors.js";
import { type FileWriteOptions, makeFolder, unlessMissing, writeAtomically } from "../util/files.js";
import { onStop } from "../util/stop.js";
import { shellWord } from "../util/text.js";
import { isObjectId, type ObjectFormat, ObjectStore } from "./objects.js";
import { Git, gitEnvironment } from "./process.js";
import { type SharedModes, sharedModes } from "./sharing.js";

export interface RepositoryLayout {
  /** Where the command was started; the user's relative paths start here. */
  cwd: string;
  /** The top of the work tree, or null in a bare repository. */
  root: string | null;
  /** This worktree's own Git folder. */
  gitDir: string;
  /** The Git folder that all worktrees share. */
  commonDir: string;
  format: ObjectFormat;
  shallow: boolean;
  /** The permissions that `core.sharedRepository` asks for in the Git folder. */
  modes: SharedModes;
}

async function readConfig(git: Git): Promise<Map<string, string>> {
  const entries = await git.fields(["config", "--list", "-z"], "\0");
  const pairs = entries.map((entry): [string, string] => {
    const split = entry.indexOf("\n");
    return split < 0 ? [entry, "true"] : [entry.slice(0, split), entry.slice(split + 1)];
  });
  return new Map(pairs);
}

const ANSWERS_KEPT = 64;

/** An open repository. It holds a Git process and temporary files until `close`. */
export class Repository {
  readonly git: Git;
  readonly objects: ObjectStore;
  private readonly cleanups: (() => void)[] = [];
  private readonly recentAnswers = new Map<string, Promise<unknown>>();
  private forgetStop: (() => void) | undefined;

  constructor(
    readonly layout: RepositoryLayout,
    env: NodeJS.ProcessEnv,
    private settings?: Promise<Map<string, string>>,
  ) {
    this.git = new Git(layout.root ?? layout.gitDir, env);
    this.objects = new ObjectStore(this.git, layout.format);
  }

  /** The top of the work tree, for commands that cannot do without one. */
  get root(): string {
    if (this.layout.root) return this.layout.root;
    throw new ReviewReportError(
      "not_a_repository",
      "This command needs a work tree, and this repository has none here.",
      {
        hint: "Run it in a checkout, for example one made with `git clone`.",
      },
    );
  }

  /** A path in our own folder of state that all worktrees share. */
  sharedPath(...segments: string[]): string {
    return join(this.layout.commonDir, "review-report", ...segments);
  }

  /** A path in our own folder of state for this worktree alone. */
  worktreePath(...segments: string[]): string {
    return join(this.layout.gitDir, "review-report", ...segments);
  }

  /** This repository's Git in another work tree. By default it has no index: the real one is slow to load, and holds attributes. */
  gitIn(workTree: string, index = this.sharedPath("no-index")): Git {
    const place = { GIT_DIR: this.layout.gitDir, GIT_WORK_TREE: workTree, GIT_INDEX_FILE: index };
    return new Git(workTree, { ...this.git.env, ...place });
  }

  makeStateFolder(path: string): void {
    makeFolder(path, this.layout.modes.folderMode);
  }

  /** Writes a file of our own state, for all who share the repository. */
  writeState(path: string, content: string | Uint8Array, options: FileWriteOptions = {}): void {
    writeAtomically(path, content, { ...options, ...this.layout.modes });
  }

  /** Git's configuration, by key. Section and variable names are in lower case. */
  config(): Promise<Map<string, string>> {
    this.settings ??= readConfig(this.git);
    return this.settings;
  }

  /**
   * The steps of one command ask Git the same few questions. Where those name only object ids, the answer cannot change, so
   * the last few are kept. `name` tells one sort of question from another. A failure is not kept, nor what is not final.
   */
  askOnce<T>(
    name: string,
    revisions: readonly string[],
    ask: () => Promise<T>,
    isFinal: (answer: T) => boolean = () => true,
  ): Promise<T> {
    // A shallow clone can gain history below a commit.
    if (this.layout.shallow || !revisions.every((one) => isObjectId(one.replace(/^\^/, "")))) return ask();
    const key = [name, ...revisions].join(" ");
    if (this.recentAnswers.has(key)) return this.recentAnswers.get(key) as Promise<T>;
    const answer = ask();
    if (this.recentAnswers.size === ANSWERS_KEPT) this.recentAnswers.clear();
    this.recentAnswers.set(key, answer);
    const forget = (): boolean => this.recentAnswers.delete(key);
    answer.then((value) => isFinal(value) || forget(), forget);
    return answer;
  }

  async isEnabled(key: string, byDefault = false): Promise<boolean> {
    const value = (await this.config()).get(key);
    return value === undefined ? byDefault : /^(?:true|yes|on|[1-9]\d*)$/i.test(value);
  }

  async remotes(): Promise<string[]> {
    return [...(await this.config()).keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
  }

  /** Whether it has a remote of which a fetch takes only the branches and tags. */
  async fetchesInPart(): Promise<boolean> {
    const config = await this.config();
    return (await this.remotes()).some((name) => config.get(`remote.${name}.mirror`) !== "true");
  }

  /** The clean-up also runs when a signal ends the process. */
  onClose(cleanup: () => void): void {
    this.forgetStop ??= onStop({ beforeEnd: () => this.close() });
    this.cleanups.push(cleanup);
  }

  close(): void {
    this.objects.close();
    for (const cleanup of this.cleanups.splice(0)) cleanup();
    this.forgetStop?.();
    this.forgetStop = undefined;
  }
}

export function requireFolder(folder: string): string {
  if (unlessMissing(() => statSync(folder).isDirectory(), false)) return realpathSync.native(folder);
  throw invalidInput(
    [{ path: "-C", message: `${folder} is not a folder` }],
    `Name the repository's folder, as in ${mention("", "-C", ".", "list")}.`,
  );
}

function unusable(cwd: string, complaint: string): ReviewReportError {
  const foreign = /dubious ownership in repository at '(.*)'/.exec(complaint)?.[1];
  return new ReviewReportError(
    "not_a_repository",
    `${cwd} is not in a Git repository that can be used: ${complaint.split("\n")[0]}`,
    {
      hint: foreign
        ? `It belongs to another user. If you trust it, run \`git config --global --add safe.directory ${shellWord(foreign)}\`.`
        : "Run the command inside a repository, name one with -C, or start one with `git init`.",
    },
  );
}

export async function openRepository(folder: string): Promise<Repository> {
  const cwd = requireFolder(folder);
  const env = gitEnvironment();
  const questions = [
    "--git-dir",
    "--git-common-dir",
    "--show-object-format",
    "--is-shallow-repository",
    "--is-inside-work-tree",
    "--show-cdup",
  ];
  const git = new Git(cwd, env);
  const asking = git.run(["rev-parse", "--path-format=absolute", ...questions], { accept: [128] });
  const config = readConfig(git);
  config.catch(() => {});
  const answer = await asking;
  const [gitDir, commonDir, format, shallow, inWorkTree, up = ""] = answer.stdout.toString().split("\n");
  if (answer.status !== 0 || !gitDir || !commonDir) throw unusable(cwd, answer.stderr);
  const root = inWorkTree === "true" ? resolve(cwd, up) : null;
  return new Repository(
    {
      cwd,
      root,
      gitDir,
      commonDir,
      format: format === "sha256" ? format : "sha1",
      shallow: shallow === "true",
      modes: sharedModes((await config).get("core.sharedrepository"), commonDir),
    },
    env,
    config,
  );
}
