import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import { inMiB, LIMITS } from "../../util/limits.js";
import type { JsonSchema } from "../../util/strict-schema.js";
import { printProgress } from "../output.js";
import type { Terminal } from "../terminal.js";
import { ToolAnswers } from "./answers.js";
import { messagesWithinLimit } from "./messages.js";
import { McpServer, StdioServerTransport, serveStdio } from "./sdk.js";
import { TOOLS } from "./tools.js";

const INSTRUCTIONS = `review-report keeps code reviews in Git. To review a change: call freeze, read diff and the sources that freeze lists, judge the change through the five lenses (standards, skill_adherence, architecture, simplify, spec), and call write with the result and its snapshot_hash. Then call check.

A long answer comes in pages. While it has a number as next_offset, you have not seen all of it: call the same tool with the same arguments, and that as offset.

A finding routed to implementation or debugging blocks. Fix it and review again; a goal gets three reviews. If you cannot commit, pass worktree: true to freeze.

\`next\` and \`hint\` in an answer are command lines. Where one names a tool of this server, call that tool. With fix_first, make the fix before that. Leave any other command, and every step whose next_by is person, to the user.`;

/** The SDK only publishes the schema. Each tool checks its own input, so that every refusal has the same shape. */
function published(schema: JsonSchema): StandardSchemaWithJSON {
  const jsonSchema = { input: () => schema, output: () => schema };
  return {
    "~standard": { version: 1, vendor: "review-report", validate: (value) => ({ value }), jsonSchema },
  };
}

const TOO_LARGE = {
  // JSON-RPC's "invalid request".
  code: -32600,
  message: `The call is larger than ${inMiB(LIMITS.inputBytes)}, so nothing was done. Shorten its longest texts, and call again.`,
};

/** Serves one client on standard input and output, until it leaves and the last call has ended. */
export async function serveMcp(cwd: string, terminal: Terminal): Promise<void> {
  const answers = new ToolAnswers(cwd);
  // Calls take turns, as commands typed one after another do.
  let last: Promise<unknown> = Promise.resolve();
  const makeServer = (): McpServer => {
    const server = new McpServer(
      { name: "review-report", version: PACKAGE_VERSION },
      { instructions: INSTRUCTIONS },
    );
    for (const [name, tool] of Object.entries(TOOLS)) {
      const annotations = {
        readOnlyHint: tool.readOnly,
        destructiveHint: false,
        idempotentHint: true,
        openWorldHint: tool.mayPush ?? false,
      };
      const about = { description: tool.description, annotations, inputSchema: published(tool.inputSchema) };
      server.registerTool(name, about, (input: unknown) => {
        const result = last.then(() => answers.to(name, tool, input));
        last = result.catch(() => {});
        return result;
      });
    }
    return server;
  };
  const onerror = (error: Error): void => printProgress(terminal, `warning: ${error.message}`);
  const refuse = (id?: string | number): Promise<void> =>
    transport.send({ jsonrpc: "2.0", id, error: TOO_LARGE }).catch(onerror);
  const messages = Readable.from(messagesWithinLimit(terminal.stdin, refuse), { highWaterMark: 1 });
  const transport = new StdioServerTransport(messages, terminal.stdout, { maxBufferSize: LIMITS.inputBytes });
  serveStdio(makeServer, { transport, onerror });
  await finished(messages);
  await last;
}
