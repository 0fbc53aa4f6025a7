import "../kinds/register.js";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { resolve } from "node:path";
import { Command, CommanderError } from "commander";
import { invalidValue, withSystemCode } from "../util/errors.js";
import { joinBlocks } from "../util/markdown.js";
import { WAIT_CHANNEL } from "../util/waiting.js";
import type { CommandSpec, Reply } from "./command.js";
import { EXIT } from "./exit-codes.js";
import { DESCRIPTION, footer, overview } from "./help.js";
import { printFailure, printProgress, printReply, printText } from "./output.js";
import { GROUPS } from "./registry.js";
import type { Terminal } from "./terminal.js";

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
  if (spec.subcommands) command.allowExcessArguments();
  command.action(async () => {
    // Commander would call a mistyped subcommand one argument too many.
    if (spec.subcommands && command.args.length > 0)
      command.error(
        `unknown command '${command.args[0]}'; known: ${spec.subcommands.map((one) => one.name).join(", ")}`,
      );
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
      .option("--all", "with --help, describe every command");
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
    // Only now, since a command takes its parent's way of showing help when it is added.
    if (argv.includes("--all")) program.addHelpText("after", footer());
    else program.configureHelp({ formatHelp: overview });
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
