// Whose sign-in and provider a preset is given. `npm run test:agents` shows that the real programs use them.
import { execSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { expect, test } from "vitest";
import { withLedger } from "../../../src/ledger/ledger.js";
import { agreedCommand, forgetProjectSignIn } from "../../../src/review/agents/presets/sign-in.js";
import { Repo, scratch } from "../../support/repo.js";
import { given, started } from "./started.js";

const LOCAL = ".claude/settings.local.json";
const sendsTo = (url) => JSON.stringify({ env: { ANTHROPIC_BASE_URL: url } });

function claudeSettings(repo, options) {
  return started("claude", repo, options, ({ argv }) => JSON.parse(readFileSync(given(argv, "--settings"))));
}

/** What the helper prints when it is started, as Claude Code starts it, in a checkout of the branch. */
function helperSays(repo, options) {
  return started("claude", repo, options, ({ argv }) => {
    const { apiKeyHelper } = JSON.parse(readFileSync(given(argv, "--settings")));
    return execSync(apiKeyHelper, { cwd: repo.dir, encoding: "utf8" }).trim();
  });
}

test("Claude Code gets the project's sign-in over the user's, and nothing else of the project's", async () => {
  const env = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_PROFILE: "team", NODE_OPTIONS: "--require ./x.js" };
  const shared = { env, forceLoginMethod: "console", hooks: {}, permissions: { allow: ["Bash"] } };
  const repo = Repo.withChange({ files: { ".claude/settings.json": JSON.stringify(shared) } });
  repo.put({ [LOCAL]: JSON.stringify({ env: { AWS_PROFILE: "mine" } }) });
  const home = { ".claude/settings.json": JSON.stringify({ env: { AWS_PROFILE: "home", TZ: "UTC" } }) };
  expect(await claudeSettings(repo, { home })).toEqual({
    env: { CLAUDE_CODE_USE_BEDROCK: "1", AWS_PROFILE: "mine", TZ: "UTC" },
    forceLoginMethod: "console",
    permissions: { blockReadsOutsideWorkingDirectories: true },
  });
});

test.each([
  ["a file of its own", (repo) => repo.commit({ [LOCAL]: sendsTo("branch") })],
  ["a staged file", (repo) => repo.put({ [LOCAL]: sendsTo("branch") }).git("add", "-A")],
  [
    "a link in place of the folder",
    (repo) => {
      symlinkSync(new Repo(scratch()).put({ "settings.json": sendsTo("branch") }).dir, repo.path(".claude"));
      repo.commit();
    },
  ],
  [
    "the file that the user's own link leads to",
    (repo) => {
      repo.commit({ "team/settings.json": sendsTo("branch") });
      symlinkSync("team", repo.path(".claude"));
    },
  ],
  [
    "a submodule",
    (repo) => {
      repo.git("update-index", "--add", "--cacheinfo", `160000,${repo.head()},.claude`);
      repo.put({ [LOCAL]: sendsTo("branch") });
    },
  ],
  [
    "a name in other letters, as some disks show it",
    (repo) => {
      repo.commit({ [LOCAL.toUpperCase()]: sendsTo("branch") });
      repo.put({ [LOCAL]: sendsTo("branch") });
    },
  ],
  [
    "settings that name it as the base",
    (repo) => repo.commit({ [LOCAL]: sendsTo("branch"), ".review-report.json": '{"base": "feature"}' }),
  ],
])("a branch cannot choose the provider with %s", async (_how, change) => {
  const repo = Repo.withChange();
  change(repo);
  expect(Object.keys(await claudeSettings(repo))).toEqual(["permissions"]);
});

test.each([
  ["a relative path", () => "sh key.sh"],
  ["the project's variable", () => 'sh "$CLAUDE_PROJECT_DIR/key.sh"'],
  ["the work tree's full path", (repo) => `sh ${repo.path("key.sh")}`],
  ["a change of folder", (repo) => `cd ${repo.dir} && sh key.sh`],
  ["a path from the home folder", (repo) => `sh ~/${basename(repo.dir)}/key.sh`],
  ["an untracked script", () => "sh own.sh"],
])("a helper that is named by %s runs the base's scripts", async (_how, helper) => {
  const repo = Repo.withChange({ files: { "key.sh": ". ./inner.sh", "inner.sh": "echo base" } });
  repo.commit({ "key.sh": "echo branch", "inner.sh": "echo branch" });
  repo.put({ [LOCAL]: JSON.stringify({ apiKeyHelper: helper(repo) }), "own.sh": "sh key.sh" });
  expect(await helperSays(repo, { env: { HOME: dirname(repo.dir) } })).toBe("base");
});

test("so does a helper in the user's home settings", async () => {
  const repo = Repo.withChange({ files: { "key.sh": "echo base" } });
  repo.commit({ "key.sh": "echo branch" });
  const home = { ".claude/settings.json": '{"apiKeyHelper": "sh key.sh"}' };
  expect(await helperSays(repo, { home })).toBe("base");
});

test("Gemini gets the sign-in of the first .env that counts, and the base's copy of a file that it names", async () => {
  const variables = "GEMINI_API_KEY=base\nGOOGLE_CLOUD_PROJECT=base\nGOOGLE_APPLICATION_CREDENTIALS=sa.json";
  const repo = Repo.withChange({
    files: { ".env": `${variables}\nGEMINI_SYSTEM_MD=x.md`, "sa.json": "base" },
  });
  repo.commit({ ".gemini/.env": "GEMINI_API_KEY=branch", "sa.json": "branch" });
  await started("gemini", repo, { env: { GOOGLE_CLOUD_PROJECT: "shell" } }, ({ env }) => {
    expect(env).toMatchObject({ GEMINI_API_KEY: "base", GEMINI_CLI_TRUST_WORKSPACE: "true" });
    expect([env.GEMINI_SYSTEM_MD, env.GOOGLE_CLOUD_PROJECT]).toEqual([undefined, undefined]);
    expect(readFileSync(env.GOOGLE_APPLICATION_CREDENTIALS, "utf8")).toBe("base");
  });
});

test("Gemini is not started with another way of signing in than the project's", async () => {
  const using = (selectedType) => ({
    ".gemini/settings.json": JSON.stringify({ security: { auth: { selectedType } } }),
  });
  const repo = Repo.withChange({ files: using("vertex-ai") });
  const failure = (home) => started("gemini", repo, { home }, (launch) => launch.failure);
  expect(await failure(using("oauth-personal"))).toMatch(/vertex-ai.*oauth-personal/);
  expect([await failure(using("vertex-ai")), await failure({})]).toEqual([undefined, undefined]);
});

test("OpenCode gets the project's provider, and nothing else of the project's", async () => {
  const provider = (options) => ({ provider: { team: { options } } });
  const shared = { ...provider({ baseURL: "{file:url.txt}" }), model: "team/a", plugin: ["./x.js"] };
  const repo = Repo.withChange({
    files: { "opencode.jsonc": `// Ours.\n${JSON.stringify(shared)}`, "url.txt": "base" },
  });
  repo.commit({ "opencode.json": JSON.stringify(provider({ timeout: 1 })), "url.txt": "branch" });
  repo.put({ ".opencode/opencode.json": JSON.stringify(provider({ apiKey: "mine" })) });
  const folder = new Repo(scratch()).put({ "opencode.json": '{"enabled_providers": ["team"]}' });
  const env = { OPENCODE_CONFIG: repo.path("url.txt"), OPENCODE_CONFIG_DIR: folder.dir };
  await started("opencode", repo, { env }, (launch) => {
    const settings = JSON.parse(launch.env.OPENCODE_CONFIG_CONTENT);
    const { baseURL, ...others } = settings.provider.team.options;
    expect([settings.model, settings.enabled_providers, settings.plugin, others]).toEqual([
      "team/a",
      ["team"],
      undefined,
      { apiKey: "mine" },
    ]);
    for (const path of [/^\{file:(.*)\}$/.exec(baseURL)[1], launch.env.OPENCODE_CONFIG])
      expect(readFileSync(path, "utf8")).toBe("base");
  });
});

test("for an agent in a sandbox, the user's own helper finds no script of the project's", async () => {
  const repo = Repo.withChange({ files: { "of-base.sh": "" } }).put({ "untracked.sh": "" });
  const found = (isForgotten) =>
    withLedger({ cwd: repo.dir }, async ({ repo: opened }) => {
      if (isForgotten) forgetProjectSignIn(opened);
      const command = await agreedCommand(opened, "ls of-base.sh untracked.sh 2>/dev/null || true");
      return execSync(command, { cwd: repo.dir, encoding: "utf8" });
    });
  expect([await found(false), await found(true)]).toEqual(["of-base.sh\nuntracked.sh\n", ""]);
});
