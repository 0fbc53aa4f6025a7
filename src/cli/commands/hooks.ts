import type { Status } from "../../review/status/status.js";
import type { HookChange } from "../../setup/hook-change.js";
import { type HookChanges, type HooksOptions, installHooks, removeHooks } from "../../setup/hooks.js";
import { type AfterPush, afterPush, type BeforePush, beforePush } from "../../setup/on-push.js";
import { stepBeforeStop } from "../../setup/on-stop.js";
import { seeHelp } from "../../util/commands/hints.js";
import type { CommandName } from "../../util/commands/spell.js";
import { readLimited } from "../../util/input.js";
import { count, jsonLine, printable, shorten } from "../../util/text.js";
import { digestOf } from "../check/digest.js";
import { blockerLines, verdictLines } from "../check/plain.js";
import { type CommandSpec, replyWith } from "../command.js";
import type { Terminal } from "../terminal.js";
import { hookLines, indented } from "../views/shared.js";
import { statusLines } from "../views/status.js";

function publisherLines({ publisher }: HookChange): string[] {
  if (publisher === undefined) return [];
  return [
    publisher === null
      ? "No hook can publish the reports here, so run `review-report sync` after a push."
      : `The hook that publishes the reports after a push is in ${publisher}.`,
  ];
}

const describeChanges = ({ hooks }: HookChanges): string[] =>
  hooks.flatMap((hook) => [...hookLines(hook), ...publisherLines(hook)]);

async function standardInput({ stdin }: Terminal, name: CommandName): Promise<string> {
  return stdin.isTTY ? "" : String(await readLimited(stdin, "standard input", seeHelp(name)));
}

const GOES_ON = "review-report: that is only a warning, and the push goes on.";
const IS_REFUSED =
  "review-report: the push is refused. To push all the same, push with --no-verify, then run `review-report sync`.";

function describePublished({ pushed, held_back: held }: AfterPush): string[] {
  return [
    pushed.length > 0 && `review-report: published the ledger (${count(pushed.length, "Git ref")}).`,
    held.length > 0 &&
      `review-report: held back ${count(held.length, "record")}, since the remote lacks what was reviewed. \`review-report sync\` lists them.`,
  ].filter((line) => line !== false);
}

function describePush({ ok, branches }: BeforePush): string[] {
  return [
    ...branches.flatMap(({ branch, gate }) => {
      const digest = digestOf(gate, false);
      const [summary, ...rest] = verdictLines(digest);
      return [
        `review-report: against ${gate.base}, the gate will say of ${branch}: ${summary}`,
        ...indented([...rest, ...blockerLines(digest), ...gate.warnings].filter(Boolean)),
      ];
    }),
    ...(ok && branches.every(({ gate }) => gate.ok) ? [] : [ok ? GOES_ON : IS_REFUSED]),
  ];
}

function reasonToGoOn(status: Status): string {
  const lines = [
    "The review of this branch is not finished. Take the next step below.",
    "If you cannot, or the user has asked for something else, say so and stop.",
    "",
    ...statusLines(status),
  ];
  return shorten(lines.map(printable).join("\n"), 8_000);
}

const install: CommandSpec<HooksOptions & { block?: boolean }> = {
  name: "install",
  summary: "Install the hooks for git push, or an agent's hook",
  details:
    "The pre-push hook says what the gate will say, and a reference-transaction hook publishes the reports once the push has landed. It never replaces a hook. Under the pre-commit framework it writes pre-push.legacy. Where there is another hook, or where husky or lefthook runs them, it prints the line to add.",
  examples: ["review-report hooks install", "review-report hooks install --agent claude"],
  configure: (cli) =>
    cli
      .option("--block", "refuse a push that the gate would fail")
      .option("--no-block", "stop refusing them")
      .option(
        "--agent <name>",
        "claude: a Stop hook in .claude/settings.json that hands the agent its next step",
      ),
  run: (flags, { cwd }) => replyWith(installHooks({ ...flags, cwd }), describeChanges),
};

const remove: CommandSpec<HooksOptions> = {
  name: "remove",
  summary: "Take out the hooks that install wrote",
  examples: ["review-report hooks remove"],
  configure: (cli) => cli.option("--agent <name>", "only this agent's hook"),
  run: (flags, { cwd }) => replyWith(removeHooks({ ...flags, cwd }), describeChanges),
};

const prePush: CommandSpec<{ block?: boolean }> = {
  name: "pre-push",
  summary: "What the pre-push hook runs: say what the gate will say",
  details:
    "It reads Git's list of refs on standard input. With none, it speaks of the branch that is checked out, and refuses nothing. It exits 8, with or without --block, when a push of the ledger branch would publish records that sync holds back.",
  examples: ['review-report hooks pre-push "$@" || [ $? -ne 8 ] || exit 1'],
  configure: (cli) =>
    cli
      .argument("[remote]", "the remote that is pushed to")
      .argument("[url]", "its address, which Git passes too")
      .option("--block", "exit 1 when the gate would fail, or cannot be asked"),
  run: async ({ block }, { cwd, args: [remote], terminal }) =>
    replyWith(
      beforePush({ cwd, remote, block, refs: await standardInput(terminal, "hooks pre-push") }),
      describePush,
    ),
};

const postPush: CommandSpec = {
  name: "post-push",
  summary: "What the reference-transaction hook runs once a push has landed: publish as sync does",
  details: "It does nothing unless the pre-push hook has seen that push.",
  examples: ["review-report hooks post-push || true"],
  run: (_flags, { cwd }) => replyWith(afterPush(cwd), describePublished),
};

const stop: CommandSpec = {
  name: "stop",
  summary: "What Claude Code's Stop hook runs: hand the agent its next step, if it has one",
  details: "It reads Claude Code's event on standard input.",
  examples: ["review-report hooks stop || true"],
  async run(_flags, { cwd, terminal }) {
    const status = await stepBeforeStop(cwd, await standardInput(terminal, "hooks stop"));
    const json = status ? { decision: "block", reason: reasonToGoOn(status) } : {};
    return { json, lines: () => (status ? [jsonLine(json)] : []) };
  },
};

export const command: CommandSpec = {
  name: "hooks",
  summary: "Install or remove the hooks for git push and for Claude Code",
  examples: ["review-report hooks install", "review-report hooks remove"],
  subcommands: [install, remove, prePush, postPush, stop],
};
