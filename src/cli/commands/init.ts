import { PRESET_FORMS } from "../../settings/reviewers.js";
import { type Initialized, type InitOptions, initRepository } from "../../setup/init.js";
import { CI_HOSTS } from "../../setup/workflows.js";
import { count } from "../../util/text.js";
import { type CommandSpec, replyWith } from "../command.js";
import { hookLines, titledLines } from "../views/shared.js";

function recordsLine({ ledger_branch: branch, copied }: Initialized): string {
  if (branch === null) return "Reports go on the branch that is reviewed.";
  return `Reports go on the branch ${branch}, which is the ledger.${copied > 0 ? ` Copied ${count(copied, "earlier record")} there.` : ""}`;
}

function commitLines({ commit, ci_agent }: Initialized, upgrade = false): string[] {
  if (!commit) return [];
  const judged =
    "Put that on the default branch before other work, and push it if you have a remote. The hook will warn that it has no review, and let it through.";
  const publish = [
    "Push that, on a branch if the default one is protected, and publish the copy of this tool that CI runs:",
    "  git push && review-report sync",
  ];
  return ["Commit the files:", `  ${commit}`, ...(ci_agent ? publish : upgrade ? [] : [judged])];
}

/** Commands get no number, so that they can be pasted together. */
function hostLines({ host_steps: steps }: Initialized): string[] {
  const areCommands = steps.some((step) => /^gh /.test(step));
  return titledLines(
    areCommands
      ? "Once it is on the default branch, run these as an administrator, one at a time, since one may ask for the agent's key. The last lists whatever else the host lacks:"
      : "Then, at the host:",
    steps.map((step, index) => `  ${areCommands ? "" : `${index + 1}. `}${step}`),
  );
}

function closingLines({ ci_agent, host_steps }: Initialized): string[][] {
  if (ci_agent)
    return [
      [`Once the host has all that, ${ci_agent} reviews each pull request. Nobody else installs anything.`],
    ];
  const forTeam = "Each teammate installs the tool, and runs `review-report hooks install` in their clone.";
  return [
    host_steps.length > 0 ? [forTeam] : [],
    ["Then commit a change on a branch, and have it reviewed: review-report run"],
  ];
}

function describe(done: Initialized, { upgrade }: InitOptions): string[] {
  const outcomes = ["created", "updated", "removed", "kept"] as const;
  const paragraphs = [
    outcomes.flatMap((outcome) => done[outcome].map((path) => `${outcome.padEnd(7)} ${path}`)),
    [...(upgrade ? [] : [recordsLine(done)]), ...(done.hook ? hookLines(done.hook) : []), ...done.notes],
    commitLines(done, upgrade),
    hostLines(done),
    ...(upgrade ? [] : closingLines(done)),
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}

export const command: CommandSpec<InitOptions> = {
  name: "init",
  summary: "Set up a repository, for one person or for a team",
  details:
    "It makes a branch for the ledger, names the agent, and writes instructions for coding agents and the push hooks. Reviewing works without it, and it is safe to repeat. Earlier reports are copied to the ledger branch, which is the only one that it commits to. With --pull-requests it also writes a CI workflow, and pins the release of this tool that CI runs. With --team and --with it also makes CI a signing key, and a policy under which only that key's reviews count. It replaces no file, except that --upgrade pins this release, and merges this release's skill and workflow with your edits to them.",
  examples: [
    "review-report init --with claude",
    "review-report init --team --with claude",
    "review-report init --pull-requests",
    "review-report init --upgrade",
  ],
  configure: (cli) =>
    cli
      .option("--with <agent>", `the agent that reviews: ${PRESET_FORMS}`)
      .option("--ledger-branch <name>", "keep the ledger on this branch (default: review-ledger)")
      .option(
        "--no-ledger-branch",
        "keep reports on the reviewed branches, for authors who push only to forks",
      )
      .option("--pull-requests", "set up for a team: also the gate in CI, and the project's test command")
      .option("--team", "the same; together with --with, CI does the review too, and only its reviews count")
      .option("--ci <host>", `${CI_HOSTS.join(" or ")} (default: the remote's); implies --pull-requests`)
      .option(
        "--package <source>",
        "have CI install this fixed source, in place of a copy of this release; implies --pull-requests",
      )
      .option("--new-key", "replace the key with which CI signs")
      .option("--upgrade", "bring the agents' instructions, the workflows and CI's release up to this one")
      .option(
        "--preset <name>",
        "review-phase: keep reports in the folders and names that the $review-phase agent skill expects",
      ),
  run: (flags, { cwd }) => replyWith(initRepository({ ...flags, cwd }), (done) => describe(done, flags)),
};
