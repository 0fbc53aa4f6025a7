// What each preset is started with. `npm run test:agents` shows that the real programs obey it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PRESETS, steersAnAgent } from "../../../src/review/agents/presets/all.js";
import { cli, Repo, scratch } from "../../support/repo.js";
import { failures, hire } from "../../support/stand-ins.js";
import { asUser, given, started } from "./started.js";

/** Runs a review whose agent first does what `script` says, with these files in the user's home. */
async function review(agent, { home = {}, script = "", env = {} }) {
  const [staff, bin] = [hire(), scratch()];
  new Repo(staff.env.HOME).put(home);
  const standIn = `#!/bin/sh\n${script}\nexec '${staff.argv.join("' '")}' ${agent} "$@"\n`;
  writeFileSync(join(bin, agent), standIn, { mode: 0o755 });
  const own = { CODEX_HOME: "", CLAUDE_CONFIG_DIR: "", PATH: bin + delimiter + staff.env.PATH };
  const args = ["run", "--with", agent, "--json"];
  return { staff, ...(await cli(Repo.withChange().dir, args, { env: { ...staff.env, ...own, ...env } })) };
}

test("Claude Code may read only its checkout, and keeps the user's provider", async () => {
  const startedWith = async (settings) => {
    const { staff } = await review("claude", { home: { ".claude/settings.json": JSON.stringify(settings) } });
    const { args, seen } = staff.request("spec");
    expect(given(args, "--permission-mode")).toBe("dontAsk");
    return [given(args, "--setting-sources"), JSON.parse(seen[given(args, "--settings")])];
  };
  const [env, deny] = [{ CLAUDE_CODE_USE_BEDROCK: "1" }, ["Read(*.pem)"]];
  const confined = { blockReadsOutsideWorkingDirectories: true };
  expect(await startedWith({ env })).toEqual(["user", { permissions: confined }]);
  expect(await startedWith({ env, permissions: { deny, additionalDirectories: ["~"] } })).toEqual([
    "",
    { env, permissions: { deny, ...confined } },
  ]);
});

const WITH_SERVER = { ".codex/config.toml": '[mcp_servers."a.b"]\ncommand = "x"\n' };

test("Codex may read only its checkout and itself, and starts no MCP server", async () => {
  const script = `case $1 in
    sandbox) echo 'bwrap: execvp /opt/c/bin/codex: No such file or directory' >&2; exit 1;;
    mcp) echo '[{"name": "a.b"}]'; exit;;
  esac`;
  const { args } = (await review("codex", { home: WITH_SERVER, script })).staff.request("spec");
  expect(args).not.toContain("--sandbox");
  expect(args).toEqual(
    expect.arrayContaining([
      'default_permissions="review-report"',
      'permissions.review-report.filesystem={":minimal"="read",":workspace_roots"="read","/opt/c/bin/codex"="read","/opt/c/codex-path"="read"}',
      'shell_environment_policy.inherit="core"',
      'mcp_servers={"a.b"={enabled=false}}',
    ]),
  );
});

test("a Codex whose MCP servers cannot be switched off is not started", async () => {
  const ran = await review("codex", { home: WITH_SERVER, script: '[ "$1" = exec ] || exit 1' });
  expect([ran.code, ran.staff.calls()]).toEqual([5, []]);
  expect(Object.values(failures(ran))[0]).toContain("`codex mcp list`");
});

test("Gemini is not told which folders the user's editor has open", async () => {
  const heard = join(scratch(), "heard");
  const script = `printf %s "$GEMINI_CLI_IDE_WORKSPACE_PATH" >> '${heard}'`;
  await review("gemini", { script, env: { GEMINI_CLI_IDE_WORKSPACE_PATH: "/home/me/project" } });
  expect(readFileSync(heard, "utf8")).toBe("");
});

const sandboxed = (sandbox) => ({ ".gemini/settings.json": JSON.stringify({ tools: { sandbox } }) });

test.each([
  [{}, 250_000],
  [{ env: { GEMINI_SANDBOX: "docker" } }, 64_000],
  [{ home: { ".gemini/.env": "GEMINI_SANDBOX=true" } }, 64_000],
  [{ home: sandboxed(true) }, 64_000],
  [{ home: sandboxed({ enabled: true }) }, 64_000],
  [{ home: sandboxed({ enabled: false }) }, 250_000],
  [{ home: sandboxed(true), env: { GEMINI_SANDBOX: "false" } }, 250_000],
])("Gemini's requests fit one argument when its sandbox is on: %j", (user, bytes) => {
  asUser(user);
  expect(PRESETS.gemini.requestBytes).toBe(bytes);
});

test("Gemini's sandbox stays on, and has the policy beside the user's own mounts", async () => {
  const env = { GEMINI_SANDBOX: "docker", SANDBOX_MOUNTS: "/data" };
  await started("gemini", Repo.withChange(), { env }, (launch) => {
    expect(launch.env.SANDBOX_MOUNTS).toBe(`/data,${dirname(given(launch.argv, "--policy"))}`);
    expect(launch.env).not.toHaveProperty("GEMINI_SANDBOX");
  });
});

test("OpenCode may read only its checkout, and starts no server or plugin", async () => {
  const server = { type: "local", command: ["x"] };
  const home = {
    ".config/opencode/opencode.jsonc": `// Mine.\n${JSON.stringify({ mcp: { a: server } })}`,
    ".opencode/opencode.json": JSON.stringify({ mcp: { servers: { b: server } } }),
  };
  const inline = JSON.stringify({ mcp: { c: server }, share: "auto", lsp: { own: {} } });
  const user = { home, env: { OPENCODE_CONFIG_CONTENT: inline, XDG_DATA_HOME: "/data" } };
  await started("opencode", Repo.withChange(), user, ({ argv, env }) => {
    const { agent, ...settings } = JSON.parse(env.OPENCODE_CONFIG_CONTENT);
    const off = { enabled: false };
    expect(settings).toEqual({
      mcp: { a: off, b: off, c: { ...server, ...off } },
      share: "disabled",
      formatter: false,
      lsp: false,
      snapshot: false,
      compaction: { auto: false },
    });
    expect(given(argv, "--agent")).toMatch(/^review-report-[\w-]{36}$/);
    // The last rule that fits counts.
    expect(Object.entries(agent[given(argv, "--agent")].permission)).toEqual([
      ["*", "deny"],
      ...["read", "grep", "glob"].map((tool) => [tool, "allow"]),
      ["external_directory", { "*": "deny", "/data/opencode/tool-output/*": "deny" }],
    ]);
    expect(argv).toContain("--title");
    expect(env).toMatchObject({
      OPENCODE_PURE: "1",
      OPENCODE_DISABLE_PROJECT_CONFIG: "1",
      OPENCODE_DB: ":memory:",
    });
    expect(readdirSync(env.OPENCODE_CONFIG_DIR).sort()).toEqual(["node_modules", "package-lock.json"]);
  });
  expect(["opencode.json", "opencode.jsonc", ".opencode", "CONTEXT.md"].every(steersAnAgent)).toBe(true);
});

test("Copilot may read only its checkout, and has nothing of the user's but the sign-in and provider", async () => {
  const signIn = { lastLoggedInUser: { login: "me" }, loggedInUsers: [], authTokens: {}, copilotTokens: {} };
  const home = {
    ".copilot/config.json": `// Managed.\n${JSON.stringify({ ...signIn, trustedFolders: ["/"] })}`,
    ".copilot/settings.json": JSON.stringify({ model: "m", hooks: {} }),
    ".copilot/providers.json": "{}",
    ".copilot/mcp-config.json": "{}",
  };
  await started("copilot", Repo.withChange(), { home }, ({ argv, env }) => {
    const { COPILOT_HOME: folder, ...others } = env;
    const files = ["config.json", "providers.json", "settings.json"];
    expect(readdirSync(folder).sort()).toEqual(["agents", ...files]);
    expect(files.map((name) => JSON.parse(readFileSync(join(folder, name))))).toEqual([
      signIn,
      {},
      { model: "m" },
    ]);
    expect(given(argv, "--agent")).toMatch(/^review-report-[\w-]{36}$/);
    expect(Object.values(others)).toEqual(Array(4).fill("false"));
    expect(argv).toEqual(
      expect.arrayContaining([
        "--available-tools=view,grep,glob",
        "--disallow-temp-dir",
        "--disable-builtin-mcps",
        "--no-custom-instructions",
        "--no-remote-export",
      ]),
    );
  });
  expect(["allowed_models.txt", ".github"].map(steersAnAgent)).toEqual([true, false]);
});
