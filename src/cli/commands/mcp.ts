import { Option } from "commander";
import { requireFolder } from "../../git/repository.js";
import { invalidValue } from "../../util/errors.js";
import type { CommandSpec } from "../command.js";

export const command: CommandSpec<{ oneRun?: boolean }> = {
  name: "mcp",
  summary: "Serve an agent's side of a review as Model Context Protocol tools",
  details:
    "An agent starts it and talks to it on standard input and output. The tools are run, status, freeze, diff, write, findings and check; none takes a person's decision, and run starts only presets. It is the way in for an agent whose sandbox makes .git read-only.",
  examples: ["review-report mcp", "review-report -C path/to/repository mcp"],
  // The server starts itself with this for each run.
  configure: (cli) => cli.addOption(new Option("--one-run").hideHelp()),
  async run({ oneRun }, { cwd, terminal }) {
    if (terminal.stdin.isTTY) {
      const hint = "Register it with yours, as in `claude mcp add review-report -- review-report mcp`.";
      throw invalidValue("usage", "mcp is started by an agent, not from a terminal", hint);
    }
    if (oneRun) await (await import("../mcp/run-process.js")).serveOneRun(terminal);
    else await (await import("../mcp/server.js")).serveMcp(requireFolder(cwd), terminal);
    return { json: {}, lines: () => [] };
  },
};
