/**
 * A branch cannot pick its judges.
 *
 * Each reviewer that the base's settings name is used, whatever the branch's say. The checkout's settings only fill the
 * roles that are left. If the branch's commits name such a command, or edit the script that any command runs, that
 * command starts only with `--trust-branch`.
 */

import { diffTrees } from "../../git/diff.js";
import { mergeBase } from "../../git/refs.js";
import { fileAt } from "../../git/tree.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Base } from "../../ledger/snapshot/base.js";
import { LENSES } from "../../records/findings.js";
import { filesBehind, PACKAGE_FILE } from "../../settings/command-files.js";
import { readableSettingsAt } from "../../settings/policy.js";
import type { ReviewerCommand } from "../../settings/reviewers.js";
import type { Settings } from "../../settings/settings.js";
import { type Problem, refusal } from "../../util/errors.js";
import { commandLine, shorten, someOf } from "../../util/text.js";

type Reviewers = Settings["reviewers"];

export interface AgreedReviewers {
  /** The same ledger, with the `reviewers` that count. */
  ledger: Ledger;
  /** Why a command is the branch's own, if it is. */
  doubtAbout(command: ReviewerCommand): Promise<string | null>;
  /** Whether it is a program that the base does not name, or one whose script the branch edits. */
  isUnagreed(command: ReviewerCommand): Promise<boolean>;
}

function merged(agreed: Reviewers, own: Reviewers): Reviewers {
  // A command for one lens or critic would outrank the base's command for all.
  const outranked = [...(agreed.lenses ? LENSES : []), ...(agreed.critic ? ["critics"] : [])];
  const rest: Reviewers = Object.fromEntries(Object.entries(own).filter(([key]) => !outranked.includes(key)));
  return { ...rest, ...agreed, critics: { ...rest.critics, ...agreed.critics } };
}

function names({ critics = {}, ...roles }: Reviewers, command: readonly string[]): boolean {
  const commands = [...Object.values(roles), ...Object.values(critics)];
  return commands.some((named) => Array.isArray(named) && commandLine(named) === commandLine(command));
}

/** `reviewed` has the files that the target changes, which need not be HEAD's. */
export async function agreedReviewers(
  ledger: Ledger,
  base: Base | undefined,
  reviewed: readonly string[] = [],
): Promise<AgreedReviewers> {
  const { repo, settings } = ledger;
  const head = await repo.objects.resolveCommit("HEAD");
  if (!base?.commit || !head) return { ledger, doubtAbout: async () => null, isUnagreed: async () => false };
  const [{ reviewers: agreed }, { reviewers: committed }, from] = await Promise.all([
    readableSettingsAt(repo, base.commit),
    readableSettingsAt(repo, head),
    mergeBase(repo, base.commit, head),
  ]);
  const start = from ?? base.commit;
  const changed = new Set([...reviewed, ...(await diffTrees(repo, start, head)).map(({ path }) => path)]);

  const doubtAbout = async (command: ReviewerCommand): Promise<string | null> => {
    if (!Array.isArray(command)) return null;
    if (!names(agreed, command) && names(committed, command))
      return `only this branch's commits name it, and ${base.name} does not`;
    const [before, now] = [
      await fileAt(repo.objects, start, PACKAGE_FILE),
      await fileAt(repo.objects, head, PACKAGE_FILE),
    ];
    const { definitions, named } = await filesBehind(repo, start, command, changed, { before, now });
    const edited = [...definitions, ...named];
    return edited.length > 0 ? `this branch changes what it runs: ${someOf(edited)}` : null;
  };
  return {
    ledger: { ...ledger, settings: { ...settings, reviewers: merged(agreed, settings.reviewers) } },
    doubtAbout,
    isUnagreed: async (command) =>
      Array.isArray(command) && (!names(agreed, command) || (await doubtAbout(command)) !== null),
  };
}

/** Refuses to start the branch's own commands. `trusting` is the command that was typed, with `--trust-branch`. */
export async function requireAgreed(
  { doubtAbout }: AgreedReviewers,
  commands: readonly (readonly [role: string, command: ReviewerCommand])[],
  trusting: string,
): Promise<void> {
  const problems: Problem[] = [];
  for (const [role, command] of commands) {
    const doubt = await doubtAbout(command);
    const line = shorten(commandLine([command].flat()), 200);
    if (doubt) problems.push({ path: `reviewers.${role}`, message: `is \`${line}\`, but ${doubt}` });
  }
  if (problems.length === 0) return;
  const hint = `They would run with your rights. A person who has read them can start them with \`${trusting}\`.`;
  throw refusal(
    "invalid_input",
    "A branch cannot pick its own reviewers, so none was started.",
    hint,
    problems,
  );
}
