/**
 * A project may set its own sign-in and provider, but a branch must not: it could send the key elsewhere, or name a
 * command. So a file of the project counts only if Git does not track it, or as the default base has it.
 */

import { cpSync, existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { disposableCheckout } from "../../../git/checkout.js";
import type { Repository } from "../../../git/repository.js";
import { temporaryFolder } from "../../../git/scratch.js";
import { fileAt, TreeReader } from "../../../git/tree.js";
import { findDefaultBase } from "../../../ledger/snapshot/base-choice.js";
import { readIfFile } from "../../../util/files.js";
import { remember } from "../../../util/groups.js";
import { foldersAbove, pathAsTyped, pathWithin } from "../../../util/paths.js";
import { argumentsIn, shellWord } from "../../../util/text.js";

const forgotten = new WeakSet<Repository>();

/** From now on no file of the project counts: its settings are empty, and a helper of the user's runs in an empty folder. */
export function forgetProjectSignIn(repo: Repository): void {
  forgotten.add(repo);
}

/** Not the base that the checkout's settings name: the branch writes those. */
async function baseCommit(repo: Repository): Promise<string | null> {
  if (forgotten.has(repo)) return null;
  return (await findDefaultBase(repo, null)).defaultBase?.commit ?? null;
}

/** Null for whatever is no file, such as a link to itself, or a word of a command that is too long for a name. */
function realFile(path: string): string | null {
  return existsSync(path) && statSync(path).isFile() ? realpathSync.native(path) : null;
}

/** Where a file of the work tree really is, unless Git tracks it, or a link or submodule on the way to it. */
async function untrackedFile(repo: Repository, path: string): Promise<string | null> {
  const { root } = repo.layout;
  const real = root && realFile(join(root, path));
  if (!real || forgotten.has(repo)) return null;
  const names = [path, pathAsTyped(realpathSync.native(root), real) ?? path];
  // Some disks ignore letter case.
  const steps = new Set([...names, ...foldersAbove(names)].map((name) => name.toLowerCase()));
  const tops = names.map((name) => `:(icase,literal)${name.split("/")[0]}`);
  const tracked = await repo.git.fields(["ls-files", "-z", "--", ...tops], "\0");
  return tracked.some((name) => steps.has(name.toLowerCase())) ? null : real;
}

/** The project's name for a path that a setting in `folder` gives, and where that is. The name is null when it lies outside. */
function locate({ layout }: Repository, typed: string, folder = "."): [name: string | null, path: string] {
  const root = layout.root ?? layout.cwd;
  const path = resolve(root, folder, typed.replace(/^~(?=\/)/, homedir));
  return [pathAsTyped(root, path) ?? pathWithin(root, path), path];
}

/** The text of a file of settings, in the version that counts. Empty when there is none. */
export async function agreedText(repo: Repository, typed: string): Promise<string> {
  const [name, path] = locate(repo, typed);
  const isOwn = name === null || (await untrackedFile(repo, name));
  return String((isOwn ? readIfFile(path) : await fileAt(repo.objects, await baseCommit(repo), name)) ?? "");
}

async function checkOutBase(repo: Repository): Promise<string> {
  const commit = await baseCommit(repo);
  if (!commit) return temporaryFolder(repo);
  const tree = await new TreeReader(repo.objects).rootOf(commit);
  return (await disposableCheckout({ repo, tree }, commit, { mayLack: true })).folder;
}

const copies = new WeakMap<Repository, { folder: Promise<string>; added: Set<string> }>();

/** A copy of the project with nothing of the branch in it: the default base, and the untracked ones of these files. */
async function agreedCopy(repo: Repository, paths: readonly string[]): Promise<string> {
  const copy = remember(copies, repo, () => ({ folder: checkOutBase(repo), added: new Set<string>() }));
  const folder = await copy.folder;
  for (const path of paths) {
    const own = await untrackedFile(repo, path);
    // Another reviewer may be using the first copy.
    if (!own || copy.added.has(path)) continue;
    cpSync(own, join(folder, path));
    copy.added.add(path);
  }
  return folder;
}

/** Where an agent is to find a file that a sign-in names, such as a key. As it is written, it could be the branch's. */
export async function agreedPath(repo: Repository, typed: string, folder = "."): Promise<string> {
  const [name, path] = locate(repo, typed, folder);
  return name === null ? path : join(await agreedCopy(repo, [name]), name);
}

/** The ways in which a command can spell the work tree's full path. */
function spellingsOf(root: string): RegExp {
  const literal = (text: string): string => text.replace(/[^\w/]/g, "\\$&");
  const fromHome = pathWithin(homedir(), root);
  const others = fromHome ? `|(?:~|\\$HOME|\\$\\{HOME\\})/${literal(fromHome)}` : "";
  return new RegExp(`(?:${literal(resolve(root))}${others})(?![\\w.-])`, "g");
}

/** A sign-in's shell command, made to run where the scripts that it starts are not the branch's. */
export async function agreedCommand(repo: Repository, command: string): Promise<string> {
  const { root } = repo.layout;
  const inFolder = (folder: string): string =>
    root ? command.replace(spellingsOf(root), () => folder) : command;
  const named = argumentsIn(inFolder(".")).flatMap((word) => locate(repo, word)[0] ?? []);
  const folder = await agreedCopy(repo, named);
  const enter = process.platform === "win32" ? `cd /d "${folder}" &&` : `cd ${shellWord(folder)} || exit;`;
  return `${enter} ${inFolder(folder)}`;
}

const NAMES_A_FILE = /_(?:FILE|PATH|CREDENTIALS|CERTS?|BUNDLE|CLIENT_KEY)$/;

/** Those of a project's variables that have one of these names. */
export async function agreedVariables(
  repo: Repository,
  variables: Record<string, unknown>,
  names: RegExp,
): Promise<Record<string, string>> {
  const taken: Record<string, string> = {};
  for (const [name, value] of Object.entries(variables))
    if (names.test(name))
      taken[name] = value && NAMES_A_FILE.test(name) ? await agreedPath(repo, String(value)) : String(value);
  return taken;
}
