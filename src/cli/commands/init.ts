import { type Initialized, type InitOptions, initRepository } from "../../setup/init.js";
import { CI_HOSTS } from "../../setup/workflows.js";
import { type CommandSpec, replyWith } from "../command.js";
import { hookLines, titledLines } from "../views/shared.js";

function describe(done: Initialized, { team, upgrade }: InitOptions): string[] {
  const outcomes = ["created", "updated", "removed", "kept"] as const;
  const commit = titledLines("Commit the files:", done.commit ? [`  ${done.commit}`] : []);
  const paragraphs = [
    outcomes.flatMap((outcome) => done[outcome].map((path) => `${outcome.padEnd(7)} ${path}`)),
    [...done.notes, ...(done.hook ? hookLines(done.hook) : [])],
    team && done.commit
      ? [
          ...commit,
          "The hook and the gate judge that commit like any other, so they will call it unreviewed. Review it, or get it onto the default branch before you require the check.",
        ]
      : commit,
    titledLines(
      "Then, at the host:",
      done.host_steps.map((step, index) => `  ${index + 1}. ${step}`),
    ),
    team ? ["Each teammate installs the tool, and runs `review-report hooks install` in their clone."] : [],
    upgrade
      ? []
      : [
          "Next: on a branch with a change, run `review-report run --with claude`, or `review-report freeze`.",
        ],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}

export const command: CommandSpec<InitOptions> = {
  name: "init",
  summary: "Set up a repository: settings, a CI workflow and instructions for agents",
  details:
    "Reviewing works without it. It also writes the pin, which is the release of this tool that CI runs. It commits nothing and replaces no file, except that --upgrade replaces the pin, and merges this release's skill and workflow with your edits to them. It adds its lines to .gitattributes, to any .prettierignore, and on GitLab to the pipeline.",
  examples: [
    "review-report init --team",
    "review-report init --team --ci gitlab",
    "review-report init --upgrade",
  ],
  configure: (cli) =>
    cli
      .option(
        "--team",
        "set up for a team: as --pull-requests, and also record the project's test command, fold records in diffs, and install the pre-push hook",
      )
      .option("--ci <host>", `${CI_HOSTS.join(" or ")} (default: github, or with --team the remote's)`)
      .option("--package <source>", "have CI install this fixed source, in place of a copy of this release")
      .option("--upgrade", "pin this release, or --package, and refresh the skill and the workflow")
      .option("--pull-requests", "keep no shared index or log, on which pull requests would conflict")
      .option("--ledger-branch <name>", "keep every record on this branch")
      .option(
        "--preset <name>",
        "review-phase: use the folders and names that the $review-phase agent skill expects",
      ),
  run: (flags, { cwd }) => replyWith(initRepository({ ...flags, cwd }), (done) => describe(done, flags)),
};
