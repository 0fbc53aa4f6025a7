// OpenCode

import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Repository } from "../../../git/repository.js";
import { temporaryFolder } from "../../../git/scratch.js";
import { readIfFile } from "../../../util/files.js";
import { isObject } from "../../../util/text.js";
import type { AgentEvent, FinalMessage, PresetRules } from "./preset.js";
import { objectAt, only, PROMPT, refusalText, settingsIn, total, USUAL_REQUEST_BYTES } from "./preset.js";
import { agreedPath, agreedText } from "./sign-in.js";

const ALONE = {
  OPENCODE_PURE: "1",
  OPENCODE_DISABLE_PROJECT_CONFIG: "1",
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  // Those that start together in one database fail with "database is locked".
  OPENCODE_DB: ":memory:",
};

const SWITCHED_OFF = {
  share: "disabled",
  // A language server starts when a file is read, and may run the branch's code.
  lsp: false,
  // So may a formatter, when one is written.
  formatter: false,
  // It would keep a copy of the checkout.
  snapshot: false,
  // With a small window, the model would go on to review a summary of the change.
  compaction: { auto: false },
};

const settingsFiles = (folder: string): string[] => [`${folder}/opencode.json`, `${folder}/opencode.jsonc`];
const PROVIDER_KEYS = /^(?:provider|model|(?:en|dis)abled_providers)$/;

function merged(under: AgentEvent, over: AgentEvent): AgentEvent {
  const entries = Object.entries(over).map(([key, value]) => [
    key,
    isObject(value) ? merged(objectAt(under, key), value) : value,
  ]);
  return { ...under, ...Object.fromEntries(entries) };
}

/** The provider in the files that OpenCode is kept from loading. Each outranks those before it. */
async function projectProvider(repo: Repository): Promise<AgentEvent> {
  const folders = [".", ".opencode", process.env.OPENCODE_CONFIG_DIR || []].flat();
  let provider: AgentEvent = {};
  for (const path of folders.flatMap(settingsFiles)) {
    let text = JSON.stringify(only(settingsIn(await agreedText(repo, path)), PROVIDER_KEYS));
    // OpenCode would look for these in the checkout.
    for (const [mention, typed = ""] of text.matchAll(/\{file:([^}]+)\}/g)) {
      const agreed = (await agreedPath(repo, typed, dirname(path))).replaceAll("\\", "/");
      text = text.replace(mention, () => `{file:${agreed}}`);
    }
    provider = merged(provider, settingsIn(text));
  }
  return provider;
}

/** The last rule that fits counts, and an agent's rules come after the user's. */
function confinedAgent(mayEdit: boolean): AgentEvent {
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local/share");
  // Unless it is denied by name, every agent may read the long outputs of the user's other sessions.
  const outside = { "*": "deny", [join(data, "opencode/tool-output/*")]: "deny" };
  return {
    mode: "primary",
    permission: {
      "*": "deny",
      read: "allow",
      grep: "allow",
      glob: "allow",
      ...(mayEdit && { edit: "allow" }),
      external_directory: outside,
    },
  };
}

/** No setting switches all MCP servers off, so each is named. `opencode debug config` would cut a long list short. */
function serversOff(files: readonly string[], inline: AgentEvent): AgentEvent {
  const home = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
  const paths = [
    join(home, "config.json"),
    ...[home, join(homedir(), ".opencode")].flatMap(settingsFiles),
    ...files,
  ];
  const names = [...paths.map((path) => settingsIn(readIfFile(path))), inline]
    .map((settings) => objectAt(settings, "mcp"))
    .flatMap((mcp) => Object.entries({ ...mcp, ...objectAt(mcp, "servers") }))
    .filter(([, server]) => isObject(server) && "type" in server);
  return Object.fromEntries(names.map(([name]) => [name, { enabled: false }]));
}

/** Even when pure, OpenCode runs the plugins in one folder of settings: this one, or else the user's. */
function folderWithoutPlugins(repo: Repository): string {
  const folder = temporaryFolder(repo);
  // Without these, every start would download the package that plugins are written with.
  const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
  mkdirSync(join(folder, "node_modules"));
  writeFileSync(join(folder, "package-lock.json"), JSON.stringify(lock));
  return folder;
}

function opencodeMessage(events: readonly AgentEvent[]): FinalMessage {
  const partsOf = (sort: string, some = events): AgentEvent[] =>
    some.filter(({ type }) => type === sort).map((event) => objectAt(event, "part"));
  const steps = partsOf("step_finish");
  const tokens = steps.map((step) => objectAt(step, "tokens"));
  const usage = {
    input_tokens: total(tokens.flatMap((one) => [one.input, ...Object.values(objectAt(one, "cache"))])),
    output_tokens: total(tokens.flatMap(({ output, reasoning }) => [output, reasoning])),
    // It says 0 also when it knows no price.
    cost_usd: total(steps.map(({ cost }) => cost)) || undefined,
  };
  const errors = events.filter(({ type }) => type === "error").map((event) => objectAt(event, "error"));
  const reasons = errors.map((error) => refusalText({ message: error.name, ...objectAt(error, "data") }));
  if (reasons.length > 0) return { failure: `reported an error: ${reasons.join("; ")}`, usage };
  if (events.findLast(({ type }) => /^step_/.test(String(type)))?.type !== "step_finish")
    return { failure: "did not finish its turn", usage };

  const textsOf = (some: readonly AgentEvent[]): string[] =>
    partsOf("text", some).map(({ text }) => String(text ?? ""));
  const lastStep = events.findLastIndex(({ type }) => type === "step_start");
  return {
    message: textsOf(events.slice(lastStep)).join("\n"),
    drafts: textsOf(events.slice(0, lastStep)),
    usage,
  };
}

export const opencode: PresetRules = {
  installs: "opencode-ai",
  version: "1.19.5",
  keyVariable: (model) => `${(/^(\w+)\//.exec(model ?? "")?.[1] ?? "anthropic").toUpperCase()}_API_KEY`,
  reportsCost: true,
  requestBytes: USUAL_REQUEST_BYTES,
  async start(_schema, { ledger: { repo }, mayEdit }) {
    const { OPENCODE_CONFIG: named, OPENCODE_CONFIG_CONTENT: content } = process.env;
    const [file, inline] = [named && (await agreedPath(repo, named)), settingsIn(content)];
    // An agent of the user's with the same name would be merged with this one.
    const agent = `review-report-${randomUUID()}`;
    const settings = [
      inline,
      SWITCHED_OFF,
      { mcp: serversOff(file ? [file] : [], inline) },
      { agent: { [agent]: confinedAgent(mayEdit) } },
    ].reduce(merged, await projectProvider(repo));
    return {
      // With no title, it would send the request to a second model for one.
      args: ["run", "--format", "json", "--agent", agent, "--title", "review-report", PROMPT],
      env: {
        ...ALONE,
        OPENCODE_CONFIG: file,
        OPENCODE_CONFIG_DIR: folderWithoutPlugins(repo),
        OPENCODE_CONFIG_CONTENT: JSON.stringify(settings),
      },
    };
  },
  projectSignIn: projectProvider,
  steeredBy: [
    "AGENTS.md",
    "CLAUDE.md",
    "CONTEXT.md",
    "opencode.json",
    "opencode.jsonc",
    ".opencode",
    ".claude",
    ".agents",
    ".ignore",
    ".rgignore",
  ],
  finalMessage(events) {
    return events.some((event) => "sessionID" in event) ? opencodeMessage(events) : undefined;
  },
};
