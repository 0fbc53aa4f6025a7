// The SDK's own client, with a server that lasts for the test.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { CLI } from "./repo.js";

export async function connect(cwd, { env, command = CLI } = {}) {
  const client = new Client({ name: "test", version: "1" });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [command, "mcp"],
    cwd,
    env: { ...process.env, ...env },
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (name, input = {}, options = {}) => {
    const sent = await client.callTool({ name, arguments: input }, options);
    const { content, structuredContent, isError } = sent;
    expect(Buffer.byteLength(JSON.stringify(sent))).toBeLessThan(29_500);
    expect([JSON.parse(content[0].text), isError]).toEqual([structuredContent, "error" in structuredContent]);
    return structuredContent;
  };
  /** Every page of an answer. */
  const pages = async (name, input = {}) => {
    const all = [await call(name, input)];
    while (all.at(-1).next_offset) all.push(await call(name, { ...input, offset: all.at(-1).next_offset }));
    return all;
  };
  return { client, transport, call, pages };
}
