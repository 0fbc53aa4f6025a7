import { finished } from "node:stream/promises";
import type { CallToolResult, StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import { withSystemCode } from "../../support/errors.js";
import type { JsonSchema } from "../../support/strict-schema.js";
import { failureOf, printProgress } from "../output.js";
import { McpServer, serveStdio } from "./sdk.js";
import { TOOLS } from "./tools.js";

const INSTRUCTIONS = `review-report keeps code reviews in Git. To review a change: call freeze, read diff and the sources that freeze lists, judge the change through the five lenses (standards, skill_adherence, architecture, simplify, spec), and call write with the result and its snapshot_hash. Then call check.

A finding routed to implementation or debugging blocks. Fix it and review again; a goal gets three reviews. If you cannot commit, pass worktree: true to freeze.

\`next\` and \`hint\` in an answer are command lines. Where one names a tool of this server, call that tool. For \`fix start\` or \`fix done\`, make the fix and call freeze. Leave any other command, and every step whose next_by is person, to the user.`;

/** The SDK only publishes the schema. Each tool checks its own input, so that every refusal has the same shape. */
function published(schema: JsonSchema): StandardSchemaWithJSON {
  const jsonSchema = { input: () => schema, output: () => schema };
  return {
    "~standard": { version: 1, vendor: "review-report", validate: (value) => ({ value }), jsonSchema },
  };
}

function toolResult(value: object, isError: boolean): CallToolResult {
  const text = JSON.stringify(value);
  return { content: [{ type: "text", text }], structuredContent: JSON.parse(text), isError };
}

/** Serves one client on standard input and output, until it leaves and the last call has ended. */
export async function serveMcp(cwd: string): Promise<void> {
  // Calls take turns, as commands typed one after another do.
  let last: Promise<unknown> = Promise.resolve();
  const answer = (call: () => Promise<object>): Promise<CallToolResult> => {
    const result = last.then(call).then(
      (value) => toolResult(value, false),
      (error: unknown) => toolResult(failureOf(withSystemCode(error)), true),
    );
    last = result;
    return result;
  };
  const makeServer = (): McpServer => {
    const server = new McpServer(
      { name: "review-report", version: PACKAGE_VERSION },
      { instructions: INSTRUCTIONS },
    );
    for (const [name, { description, readOnly, inputSchema, call }] of Object.entries(TOOLS)) {
      const annotations = {
        readOnlyHint: readOnly,
        destructiveHint: false,
        idempotentHint: true,
        openWorldHint: false,
      };
      const about = { description, annotations, inputSchema: published(inputSchema) };
      server.registerTool(name, about, (input: unknown) => answer(() => call(input, cwd)));
    }
    return server;
  };
  serveStdio(makeServer, { onerror: (error) => printProgress(`warning: ${error.message}`) });
  await finished(process.stdin);
  await last;
}
