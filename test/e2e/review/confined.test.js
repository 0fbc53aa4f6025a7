// What each preset is started with. `npm run test:agents` shows that the real programs obey it.
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { cli, Repo, scratch } from "../../support/repo.js";
import { failures, hire } from "../../support/stand-ins.js";

const given = (args, flag) => args[args.indexOf(flag) + 1];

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
