// The build makes this a file of its own, so that no other command reads the SDK.

export { McpServer } from "@modelcontextprotocol/server";
export { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
