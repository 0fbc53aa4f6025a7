/**
 * A run for an agent in a sandbox happens outside it, so it starts nothing that the agent could have written.
 *
 * The agent can edit the work tree, and often move a branch, the base too. So no version of the project's files may name a
 * program: the reviewers are presets, with the user's own sign-in. Any other run is left to a shell.
 */

import { stagedFiles } from "../../git/index-file.js";
import type { Repository } from "../../git/repository.js";
import { openSubmodule } from "../../git/submodule.js";
import { SUBMODULE_MODE } from "../../git/tree.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { ReviewerCommand } from "../../settings/reviewers.js";
import { presetIn } from "../../settings/reviewers.js";
import type { Problem, ReviewReportError } from "../../util/errors.js";
import { refusal } from "../../util/errors.js";
import { commandLine, shorten } from "../../util/text.js";
import { PRESETS } from "../agents/presets/all.js";
import { forgetProjectSignIn } from "../agents/presets/sign-in.js";

/** `command` does the same run from a shell. */
export function notForSandboxed(problems: Problem[], command: string): ReviewReportError {
  const message =
    "This server starts nothing that the project's files can choose, so no reviewer was started.";
  return refusal("invalid_input", message, `Run \`${command}\` in a shell, or ask the user to.`, problems);
}

/** The submodules whose Git folder is not in `store`. Git would run the filters that their own configuration names. */
async function straySubmodules(
  repo: Repository,
  store: string,
  more: readonly string[] = [],
): Promise<Problem[]> {
  const staged = [...(await stagedFiles(repo, ["."]))];
  // A path in conflict has no entry, and may be one too.
  const paths = staged.flatMap(([path, entry]) => (!entry || entry.mode === SUBMODULE_MODE ? path : []));
  const problems: Problem[] = [];
  for (const path of new Set([...paths, ...more])) {
    const inner = await openSubmodule(repo, path, []);
    // Git passes over a `.git` that is no repository, and finds the outer one.
    if (!inner || inner.layout.gitDir === repo.layout.gitDir) continue;
    if (inner.layout.commonDir.startsWith(`${store}/`))
      problems.push(...(await straySubmodules(inner, store)));
    else problems.push({ path, message: "is a submodule whose Git folder is not in this repository's" });
  }
  return problems;
}

/** It must come before any look at the work tree. `changed` are the files under review, once they are known. */
export async function requirePlainGit(
  { repo, settings }: Ledger,
  command: string,
  changed: readonly string[] = [],
): Promise<void> {
  const problems = await straySubmodules(repo, repo.layout.commonDir, changed);
  const message = "is set, so the report would be pushed, and a push runs the project's hook";
  if (settings.remote !== null) problems.push({ path: "remote", message });
  if (problems.length > 0) throw notForSandboxed(problems, command);
}

export async function requirePlainPresets(
  { repo }: Ledger,
  reviewers: readonly { role: string; command: ReviewerCommand }[],
  command: string,
): Promise<void> {
  const problems = reviewers.flatMap(({ role, command: own }): Problem[] => {
    const message = `is \`${shorten(commandLine([own].flat()), 200)}\`, which is none of the agents that this tool knows`;
    return presetIn(own) ? [] : [{ path: `reviewers.${role}`, message }];
  });
  // To go on without it would send the code through the wrong account.
  for (const name of new Set(reviewers.flatMap((one) => presetIn(one.command)?.name ?? []))) {
    const keys = Object.keys((await PRESETS[name].projectSignIn?.(repo)) ?? {});
    if (keys.length > 0)
      problems.push({ path: name, message: `has a sign-in in the project's files: ${keys.join(", ")}` });
  }
  if (problems.length > 0) throw notForSandboxed(problems, command);
  // The files are read again for each call, and may have been written by then.
  forgetProjectSignIn(repo);
}
