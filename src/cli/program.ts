import { resolve } from "node:path";
import { Command, CommanderError } from "commander";
import { invalidValue, withSystemCode } from "../support/errors.js";
import { joinBlocks } from "../support/markdown.js";
import type { CommandSpec, Reply } from "./command.js";
import { EXIT } from "./exit-codes.js";
import { printFailure, printReply } from "./output.js";
import { COMMANDS } from "./registry.js";

const DESCRIPTION =
  "Freezes what was reviewed, keeps the report unchanged in Git, and proves that what shipped is what was reviewed.";

const FOOTER = `
Example:
  review-report freeze --goal login-rate-limit
  review-report write /tmp/result.json --goal login-rate-limit

Exit codes:
  0 done   1 a check said no   2 bad input   3 three reviews used   4 stale
  5 try again   6 ref not approved   7 conflict   70 a bug`;

interface CommonFlags {
  C?: string;
  json?: boolean;
}

function addCommonFlags(command: Command): Command {
  return command
    .option("-C <dir>", "run as if started in this folder")
    .option("--json", "print exactly one JSON object, on failure too");
}

function addCommand(parent: Command, spec: CommandSpec, deliver: (reply: Reply) => void): void {
  const { name, summary, details, examples } = spec;
  const command = parent.command(name).summary(summary);
  command.description(joinBlocks([`${summary}.`, details]));
  spec.configure?.(command);
  addCommonFlags(command).addHelpText("after", ["\nExample:", ...examples].join("\n  "));
  for (const child of spec.subcommands ?? []) addCommand(command, child, deliver);
  if (!spec.run) return;
  command.action(async () => {
    const { C = ".", json = false, ...flags } = command.optsWithGlobals<CommonFlags>();
    const reply = await spec.run?.(flags as never, { cwd: resolve(C), json, args: command.args });
    if (reply) deliver(reply);
  });
}

/** The command's name: the first argument that is not a common flag. */
function commandName(argv: readonly string[]): string | undefined {
  return argv.find((argument, index) => !argument.startsWith("-") && argv[index - 1] !== "-C");
}

/** Runs one command line, prints its outcome, and gives the exit code. */
export async function runProgram(argv: readonly string[]): Promise<number> {
  const json = argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined).includes("--json");
  const name = commandName(argv);
  const isKnown = name !== undefined && Object.hasOwn(COMMANDS, name);
  let exitCode: number = EXIT.done;
  const entered = ["review-report"];
  try {
    const program = addCommonFlags(new Command("review-report"))
      .description(DESCRIPTION)
      .version(PACKAGE_VERSION)
      .enablePositionalOptions()
      .exitOverride()
      .configureOutput({ outputError: () => {} })
      .addHelpText("after", FOOTER);
    const loaders = Object.entries(COMMANDS).filter(([key]) => !isKnown || key === name);
    for (const { command } of await Promise.all(loaders.map(([, load]) => load()))) {
      addCommand(program, command, (reply) => {
        exitCode = printReply(reply, json);
      });
    }
    for (const parent of [program, ...program.commands])
      parent.hook("preSubcommand", (_parent, child) => void entered.push(child.name()));
    await program.parseAsync(argv, { from: "user" });
    return exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) return printFailure(withSystemCode(error), json);
    if (error.exitCode === 0) return EXIT.done;
    const said = error.message.replace(/^error: /, "").replace("\n", " ");
    const message = error.code === "commander.help" ? "no command was given" : said;
    return printFailure(invalidValue("usage", message, `See \`${entered.join(" ")} --help\`.`), json);
  }
}
