// GitHub Copilot CLI

import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { join } from "node:path";
import { temporaryFolder } from "../../../git/scratch.js";
import { readIfFile, writeAtomically } from "../../../util/files.js";
import type { AgentEvent, FinalMessage, PresetPlace, PresetRules } from "./preset.js";
import {
  asideAndDrafts,
  objectAt,
  only,
  PROMPT,
  refusalText,
  settingsIn,
  USUAL_REQUEST_BYTES,
} from "./preset.js";

/** Older versions wrote these with underscores. */
const SIGN_IN_KEYS = /logged_?in_?users?$|tokens$|^store_?token|^proxy|^model$/i;

/** Each of these would make it obey the checkout's hooks, MCP servers or extensions. */
const UNTRUSTING = {
  COPILOT_ALLOW_ALL: "false",
  GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: "false",
  GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP: "false",
  GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS: "false",
};

/**
 * No flag takes back the folders that the user trusts, or switches off their hooks, plugins and MCP servers. So it gets a
 * home with only their sign-in and provider. There it trusts no folder, and so runs nothing in `.github`.
 */
function homeWith(agent: string, { ledger }: PresetPlace): string {
  const own = process.env.COPILOT_HOME || join(homedir(), ".copilot");
  const home = temporaryFolder(ledger.repo);
  for (const name of ["config.json", "settings.json"])
    writeAtomically(
      join(home, name),
      JSON.stringify(only(settingsIn(readIfFile(join(own, name))), SIGN_IN_KEYS)),
    );
  const providers = readIfFile(join(own, "providers.json"));
  if (providers) writeAtomically(join(home, "providers.json"), providers);
  // With `-p` it ignores standard input, so the prompt is an agent's.
  writeAtomically(join(home, `agents/${agent}.agent.md`), `---\ndescription: Reviews.\n---\n${PROMPT}\n`);
  return home;
}

function copilotMessage(events: readonly AgentEvent[]): FinalMessage {
  const dataOf = (sort: string, some = events): AgentEvent[] =>
    some.filter(({ type }) => type === sort).map((event) => objectAt(event, "data"));
  const { model } = dataOf("assistant.message").at(-1) ?? {};
  const usage = { model: typeof model === "string" ? model : undefined };
  if (events.findLast(({ type }) => type === "result")?.exitCode !== 0) {
    const reasons = dataOf("session.error").map(refusalText).join("; ");
    return { failure: reasons ? `reported an error: ${reasons}` : "did not finish its turn", usage };
  }
  const textsOf = (some: readonly AgentEvent[]): string[] =>
    dataOf("assistant.message", some).flatMap(({ content }) => (content ? [String(content)] : []));
  const afterTools = events.findLastIndex(({ type }) => type === "tool.execution_complete") + 1;
  const last = textsOf(events.slice(afterTools));
  return {
    message: last.at(-1) ?? "",
    ...asideAndDrafts(textsOf(events.slice(0, afterTools)), last.slice(0, -1)),
    usage,
  };
}

export const copilot: PresetRules = {
  installs: "@github/copilot",
  version: "1.0.102",
  keyVariable: () => "COPILOT_GITHUB_TOKEN",
  reportsCost: false,
  requestBytes: USUAL_REQUEST_BYTES,
  async start(_schema, place) {
    // An agent in the branch's `.github/agents` must not be able to take the name.
    const agent = `review-report-${randomUUID()}`;
    return {
      args: [
        ...["--agent", agent, "--output-format", "json", "--no-ask-user", "--no-auto-update"],
        ...(place.mayEdit
          ? ["--available-tools=view,grep,glob,create,edit,apply_patch", "--allow-tool=write"]
          : ["--available-tools=view,grep,glob"]),
        ...["--disallow-temp-dir", "--disable-builtin-mcps"],
        ...["--no-custom-instructions", "--no-remote-export"],
      ],
      env: { ...UNTRUSTING, COPILOT_HOME: homeWith(agent, place) },
    };
  },
  steeredBy: [
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".claude",
    ".agents",
    ".mcp.json",
    // In `.github`, it narrows the choice of models.
    "allowed_models.txt",
    ".ignore",
    ".rgignore",
  ],
  finalMessage(events) {
    const isOfCopilot = events.some(({ type }) => /^(?:session|assistant)\./.test(String(type)));
    return isOfCopilot ? copilotMessage(events) : undefined;
  },
};
