// The steps that are taken with Git itself.

import { commandLine, shellWord } from "../text.js";

/** Commits all work but these files. */
export function commitAllCommand(message: string, except: readonly string[]): string {
  const pathspecs = [":/", ...except.map((path) => `:(top,exclude,literal)${path}`)];
  return `${commandLine(["git", "add", "--all", "--", ...pathspecs])} && ${commandLine(["git", "commit", `--message=${message}`])}`;
}

/** Puts a file back as a commit had it. */
export function undoCommand(path: string, commit: string, what: "a record" | "the policy"): string {
  const file = shellWord(`:/${path}`);
  return `git restore --source=${commit} --staged --worktree -- ${file} && git commit --message='Undo a change to ${what}' -- ${file}`;
}

export function signAgainCommand(base: string): string {
  return `git rebase --force-rebase --gpg-sign ${shellWord(base)}`;
}
