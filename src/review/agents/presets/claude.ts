// Claude Code

import { homedir } from "node:os";
import { join } from "node:path";
import type { Repository } from "../../../git/repository.js";
import { readIfFile } from "../../../util/files.js";
import { isObject } from "../../../util/text.js";
import type { AgentEvent, FinalMessage, PresetPlace, PresetRules } from "./preset.js";
import {
  asideAndDrafts,
  busiest,
  objectAt,
  only,
  PROMPT,
  settingsIn,
  total,
  USUAL_REQUEST_BYTES,
} from "./preset.js";
import { agreedCommand, agreedText, agreedVariables } from "./sign-in.js";

/** The settings that are shell commands. */
const HELPERS = /^(?:apiKeyHelper|awsAuthRefresh|awsCredentialExport|gcpAuthRefresh|proxyAuthHelper)$/;
const SIGN_IN_KEYS = /^(?:forceLogin\w+|modelOverrides)$/;
const SIGN_IN_VARIABLES = new RegExp(
  `^(?:${[
    "(?:ANTHROPIC|AWS|AZURE|VERTEX_REGION)_\\w+",
    "CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_\\w+|GATEWAY\\w*)",
    "CLAUDE_CODE_(?:SKIP_\\w+_AUTH|OAUTH_TOKEN|API_KEY_HELPER_TTL_MS|CLIENT_(?:CERT|KEY\\w*))",
    "CLOUD_ML_REGION|GCLOUD_PROJECT|GOOGLE_(?:CLOUD_PROJECT|APPLICATION_CREDENTIALS)",
    "(?:HTTPS?|NO)_PROXY|(?:https?|no)_proxy|NODE_EXTRA_CA_CERTS",
  ].join("|")})$`,
);

/** The project's sign-in, laid over the user's. A helper of either would otherwise run in the branch's checkout. */
async function signIn(repo: Repository, own: AgentEvent): Promise<AgentEvent> {
  const shared = settingsIn(await agreedText(repo, ".claude/settings.json"));
  const local = settingsIn(await agreedText(repo, ".claude/settings.local.json"));
  const settings = only({ ...shared, ...local }, SIGN_IN_KEYS);
  for (const [key, command] of Object.entries(only({ ...own, ...shared, ...local }, HELPERS)))
    settings[key] =
      command && (await agreedCommand(repo, String(command).replace(/\$\{?CLAUDE_PROJECT_DIR\}?/g, ".")));
  const given = { ...objectAt(shared, "env"), ...objectAt(local, "env") };
  const env = await agreedVariables(repo, given, SIGN_IN_VARIABLES);
  return Object.keys(env).length > 0 ? { ...settings, env: { ...objectAt(own, "env"), ...env } } : settings;
}

/**
 * The user's settings hold the provider, so they are loaded. No flag takes back the folders that they add to every session;
 * where there are some, a copy without them is loaded instead. The same goes for rules that could let a fixer write elsewhere.
 */
async function claudeSettings({ file, ledger, mayEdit }: PresetPlace): Promise<string[]> {
  const folder = process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
  const own = settingsIn(readIfFile(join(folder, "settings.json")));
  const { additionalDirectories: added, allow, ...kept } = objectAt(own, "permissions");
  const isCopied = Boolean(added || (mayEdit && allow));
  const settings = {
    ...(isCopied ? own : {}),
    ...(await signIn(ledger.repo, own)),
    permissions: { ...(isCopied ? kept : {}), blockReadsOutsideWorkingDirectories: true },
  };
  const path = file("settings.json", JSON.stringify(settings));
  return ["--setting-sources", isCopied ? "" : "user", "--settings", path];
}

/** What Claude's model wrote up to its last look at the checkout, and what it wrote from then on. */
function claudeWords(events: readonly AgentEvent[]): [earlier: string[], last: string[]] {
  const blocks = events
    .filter(({ type }) => type === "assistant")
    .flatMap((event) => [objectAt(event, "message").content].flat().filter(isObject));
  const afterTools =
    blocks.findLastIndex(({ type, name }) => type === "tool_use" && name !== "StructuredOutput") + 1;
  const textsOf = (some: readonly AgentEvent[]): string[] =>
    some.flatMap(({ type, text }) => (type === "text" ? [String(text ?? "").trim()] : []));
  return [textsOf(blocks.slice(0, afterTools)), textsOf(blocks.slice(afterTools))];
}

function claudeMessage(events: readonly AgentEvent[], event: AgentEvent): FinalMessage {
  const { result, structured_output: structured, subtype = "success", errors } = event;
  const counts = objectAt(event, "usage");
  const usage = {
    model: busiest(objectAt(event, "modelUsage"), ({ outputTokens }) => outputTokens),
    input_tokens: total([
      counts.input_tokens,
      counts.cache_creation_input_tokens,
      counts.cache_read_input_tokens,
    ]),
    output_tokens: total([counts.output_tokens]),
    cost_usd: total([event.total_cost_usd]),
  };
  const said = String(result ?? "");
  if (event.is_error === true || subtype !== "success")
    return { failure: `reported an error: ${said || [subtype, errors ?? []].flat().join(": ")}`, usage };
  const denied = [event.permission_denials]
    .flat()
    .filter(isObject)
    .map((call) => `${call.tool_name} ${JSON.stringify(call.tool_input)}`);
  const [earlier, last] = claudeWords(events);
  // The result repeats the last message.
  const others = last.filter((text) => text !== said.trim());
  return isObject(structured)
    ? { message: structured, usage, denied, ...asideAndDrafts(earlier, [...others, said]) }
    : { message: said, usage, denied, ...asideAndDrafts(earlier, others) };
}

export const claude: PresetRules = {
  installs: "@anthropic-ai/claude-code",
  version: "2.1.358",
  keyVariable: () => "ANTHROPIC_API_KEY",
  reportsCost: true,
  requestBytes: USUAL_REQUEST_BYTES,
  start: async (schema, place) => ({
    args: [
      ...["-p", PROMPT, "--output-format", "stream-json", "--verbose", "--json-schema", schema],
      ...["--tools", place.mayEdit ? "Read,Grep,Glob,Edit,Write" : "Read,Grep,Glob"],
      ...(place.mayEdit ? ["--allowedTools", "Edit(./**)"] : []),
      ...["--strict-mcp-config", "--no-session-persistence"],
      // Safe mode alone still takes the model and the permissions from the project's settings.
      ...["--safe-mode", "--permission-mode", "dontAsk", ...(await claudeSettings(place))],
    ],
  }),
  projectSignIn: (repo) => signIn(repo, {}),
  steeredBy: [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "CLAUDE.override.md",
    ".claude",
    ".mcp.json",
    ".ignore",
    ".rgignore",
  ],
  finalMessage(events) {
    // Other agents end with an event of the same type, with a status or an exit code in place of the subtype.
    const result = events.findLast(
      (event) =>
        event.type === "result" && ("subtype" in event || !("status" in event || "exitCode" in event)),
    );
    return result && claudeMessage(events, result);
  },
};
