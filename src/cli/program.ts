import { documentKinds } from "../records/registry.js";
import "../kinds/register.js";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { resolve } from "node:path";
import { Command, CommanderError } from "commander";
import { invalidValue, withSystemCode } from "../util/errors.js";
import { joinBlocks } from "../util/markdown.js";
import { WAIT_CHANNEL } from "../util/waiting.js";
import type { CommandSpec, Reply } from "./command.js";
import { EXIT } from "./exit-codes.js";
import { printFailure, printProgress, printReply, printText } from "./output.js";
import { GROUPS } from "./registry.js";
import type { Terminal } from "./terminal.js";

const DESCRIPTION =
  "Keeps code reviews in Git, says whether a branch may merge, and proves that what shipped is what was reviewed.";

const FOOTER = `
Reviews of a document use lint and write, with ${[...documentKinds().keys()].map((name) => `--gate ${name}`).join(" or ")}.

Example:
  review-report run --with claude
  review-report check

Exit codes:
  0   done
  1   a check ran, and failed
  2   bad input
  3   the three reviews are used
  4   what was under review has changed
  5   not finished; the hint says how to try again
  6   the record may not be committed to that branch
  7   it conflicts with an existing record
  8   the push would publish records that are held back
  70  a bug in this tool`;

interface CommonFlags {
  C?: string;
  json?: boolean;
}

function addCommonFlags(command: Command): Command {
  return command
    .option("-C <dir>", "run as if started in this folder")
    .option("--json", "print exactly one JSON object, on failure too");
}

function addCommand(
  parent: Command,
  spec: CommandSpec,
  terminal: Terminal,
  deliver: (reply: Reply) => void,
): void {
  const { name, summary, details, examples } = spec;
  const command = parent.command(name).summary(summary);
  command.description(joinBlocks([`${summary}.`, details]));
  spec.configure?.(command);
  addCommonFlags(command).addHelpText("after", ["\nExample:", ...examples].join("\n  "));
  for (const child of spec.subcommands ?? []) addCommand(command, child, terminal, deliver);
  if (!spec.run) return;
  command.action(async () => {
    const { C = ".", json = false, ...flags } = command.optsWithGlobals<CommonFlags>();
    const reply = await spec.run?.(flags as never, { cwd: resolve(C), json, args: command.args, terminal });
    if (reply) deliver(reply);
  });
}

/** The command's name: the first argument that is not a common flag. */
function commandName(argv: readonly string[]): string | undefined {
  return argv.find((argument, index) => !argument.startsWith("-") && argv[index - 1] !== "-C");
}

/** Runs one command line, prints its outcome, and gives the exit code. */
export async function runProgram(argv: readonly string[], terminal: Terminal): Promise<number> {
  const json = argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined).includes("--json");
  const name = commandName(argv);
  const isKnown = name !== undefined && GROUPS.some(({ commands }) => Object.hasOwn(commands, name));
  let exitCode: number = EXIT.done;
  const entered = ["review-report"];
  const onWait = (wait: unknown): void => printProgress(terminal, (wait as { message: string }).message);
  subscribe(WAIT_CHANNEL, onWait);
  try {
    const program = addCommonFlags(new Command("review-report"))
      .description(DESCRIPTION)
      .version(PACKAGE_VERSION)
      .enablePositionalOptions()
      .exitOverride()
      .configureOutput({ outputError: () => {}, writeOut: (text) => printText(terminal.stdout, text) })
      .addHelpText("after", FOOTER);
    for (const { heading, commands } of GROUPS) {
      program.commandsGroup(heading);
      const loaders = Object.entries(commands).filter(([key]) => !isKnown || key === name);
      for (const { command } of await Promise.all(loaders.map(([, load]) => load()))) {
        addCommand(program, command, terminal, (reply) => {
          exitCode = printReply(terminal, reply, json);
        });
      }
    }
    // This puts `help` in the last group; left alone, it would get a heading of its own.
    program.helpCommand(true);
    for (const parent of [program, ...program.commands])
      parent.hook("preSubcommand", (_parent, child) => void entered.push(child.name()));
    await program.parseAsync(argv, { from: "user" });
    return exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) return printFailure(terminal, withSystemCode(error), json);
    if (error.exitCode === 0) return EXIT.done;
    const said = error.message.replace(/^error: /, "").replace("\n", " ");
    const message = error.code === "commander.help" ? "no command was given" : said;
    return printFailure(
      terminal,
      invalidValue("usage", message, `See \`${entered.join(" ")} --help\`.`),
      json,
    );
  } finally {
    unsubscribe(WAIT_CHANNEL, onWait);
  }
}
