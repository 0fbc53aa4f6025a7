import { requireFolder } from "../../git/repository.js";
import { invalidValue } from "../../util/errors.js";
import type { CommandSpec } from "../command.js";

export const command: CommandSpec = {
  name: "mcp",
  summary: "Serve an agent's side of a review as Model Context Protocol tools",
  details:
    "An agent starts it and talks to it on standard input and output. The tools are status, freeze, diff, write, findings and check; none takes a person's decision. It is the way in for an agent whose sandbox makes .git read-only.",
  examples: ["review-report mcp", "review-report -C path/to/repository mcp"],
  async run(_flags, { cwd, terminal }) {
    if (terminal.stdin.isTTY) {
      const hint = "Register it with yours, as in `claude mcp add review-report -- review-report mcp`.";
      throw invalidValue("usage", "mcp is started by an agent, not from a terminal", hint);
    }
    await (await import("../mcp/server.js")).serveMcp(requireFolder(cwd), terminal);
    return { json: {}, lines: () => [] };
  },
};
