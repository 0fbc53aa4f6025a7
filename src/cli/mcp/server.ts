import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { ServerContext, StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import { inMiB, LIMITS } from "../../util/limits.js";
import type { JsonSchema } from "../../util/strict-schema.js";
import { printProgress } from "../output.js";
import type { Terminal } from "../terminal.js";
import { ToolAnswers } from "./answers.js";
import { leaveWorkTreeOut } from "./environment.js";
import { messagesWithinLimit } from "./messages.js";
import { type Caller, Runs } from "./runs.js";
import { McpServer, StdioServerTransport, serveStdio } from "./sdk.js";
import { TOOLS } from "./tools.js";

const INSTRUCTIONS = `review-report keeps code reviews in Git. Use it when the user asks for a review, or the repository has .review-report.json.\n\nTo have a change reviewed, commit it and call run. Independent reviewers then judge it, which takes minutes: while the answer has running: true, call run again with the same arguments. Then call check. Never grade your own work when run has a reviewer.\n\nOnly where it has none, review by hand: call freeze, read diff and the sources that freeze lists, judge the change through the five lenses (standards, skill_adherence, architecture, simplify, spec), and call write with the result and its snapshot_hash.\n\nA long answer comes in pages. While it has a number as next_offset, you have not seen all of it: call the same tool with the same arguments, and that as offset.\n\nA finding whose return_route is implementation or debugging blocks. Fix it and review again; a change gets three reviews. If you cannot commit, pass worktree: true.\n\n\`next\` and \`hint\` in an answer are command lines. Where one names a tool of this server, call that tool, unless the hint says to use a shell. With fix_first, make the fix before that. Leave any other command, and every step whose next_by is person, to the user.`;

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

function callerOf({ mcpReq: { signal, _meta, notify } }: ServerContext): Caller {
  const progressToken = _meta?.progressToken;
  let progress = 0;
  const onProgress = (message: string): void => {
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++progress, message };
    // A client that has left needs none.
    notify({ method: "notifications/progress", params }).catch(() => {});
  };
  return { signal, onProgress };
}

/** Serves one client on standard input and output. When it leaves, a run is stopped, and any other call is finished. */
export async function serveMcp(cwd: string, terminal: Terminal): Promise<void> {
  leaveWorkTreeOut(cwd);
  const [answers, runs] = [new ToolAnswers(), new Runs()];
  // Calls take turns, as commands typed one after another do.
  let last: Promise<unknown> = Promise.resolve();
  const makeServer = (): McpServer => {
    const server = new McpServer(
      { name: "review-report", version: PACKAGE_VERSION },
      { instructions: INSTRUCTIONS },
    );
    for (const [name, tool] of Object.entries(TOOLS)) {
      const { description, annotations } = tool;
      const about = { description, annotations, inputSchema: published(tool.inputSchema) };
      server.registerTool(name, about, (input: unknown, context) => {
        const answer = () => answers.to(name, tool, input, { cwd, runs, caller: callerOf(context) });
        if (tool.isOutOfTurn) return answer();
        const result = last.then(answer);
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
  await finished(messages).finally(() => runs.close());
  await last;
}
