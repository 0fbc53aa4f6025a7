import { execSync, spawnSync } from "node:child_process";
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, Repo, result, scratch, setHook, spawnCli } from "../../support/repo.js";

const GOAL = ["--goal", "g"];
const input = JSON.stringify(result());

test.each([
  ["group", 0o660, 0o2770],
  ["all", 0o664, 0o2775],
  ["0640", 0o640, 0o2750],
])(
  "with core.sharedRepository %s, our state has Git's permissions",
  async (setting, fileMode, folderMode) => {
    const repo = Repo.withChange();
    repo.git("config", "core.sharedRepository", setting);
    chmodSync(repo.path(".git"), 0o770);
    repo.publish();
    await repo.run("sync");
    await repo.run("freeze", ...GOAL);
    await repo.write(result(), ...GOAL, "--no-retain");
    const found = repo.gitFiles(/^review-report/).map((path) => statSync(repo.path(`.git/${path}`)));
    expect(found.length).toBeGreaterThan(10);
    expect(found.map(({ mode }) => mode & 0o7777)).toEqual(
      found.map((entry) => (entry.isFile() ? fileMode : folderMode)),
    );
  },
);

test("an address from EMAIL, which git commit accepts, is accepted", async () => {
  const repo = Repo.withChange();
  repo.git("config", "--unset", "user.email");
  const { code } = await cli(repo.dir, ["write", "-", ...GOAL], {
    input,
    env: { EMAIL: "env@example.invalid" },
  });
  expect([code, repo.git("log", "-1", "--format=%ce")]).toEqual([0, "env@example.invalid"]);
});

test("in another user's repository, the hint is Git's own remedy, and it works", async () => {
  const repo = Repo.withChange();
  const env = { GIT_TEST_ASSUME_DIFFERENT_OWNER: "1", GIT_CONFIG_GLOBAL: join(scratch(), "gitconfig") };
  const list = () => cli(repo.path("src"), ["list", "--json"], { env });
  const { hint } = (await list()).json.error;
  execSync(/`(git config --global --add safe\.directory .*)`/.exec(hint)[1], {
    cwd: "/",
    env: { ...process.env, ...env },
  });
  expect((await list()).code).toBe(0);
});

test("signoff adds the committer's trailer to every commit that the tool makes", async () => {
  const repo = Repo.withChange({ settings: { signoff: true, navigation: "none", log: null } });
  const signers = (ref) =>
    repo.git("log", "-1", "--format=%(trailers:key=Signed-off-by,valueonly)", ref).trim();
  await repo.retain(result(), ...GOAL);
  await repo.run("reindex");
  expect(["HEAD", "HEAD^", repo.anchors()[0], "HEAD^^"].map(signers)).toEqual([
    ...Array(3).fill("Test <test@example.invalid>"),
    "",
  ]);
  expect((await repo.run("audit")).code).toBe(0);

  const plain = Repo.withChange();
  await plain.retain(result(), ...GOAL);
  expect(plain.git("log", "-1")).not.toContain("Signed-off-by");
});

test("a write starts Git's maintenance and does not wait for it, unless that is turned off", async () => {
  const repo = Repo.withChange();
  // Two packs are one too many, and the hook then holds the maintenance until the test lets it go.
  for (const name of ["a", "b"]) {
    repo.commit({ [name]: name });
    repo.git("repack", "-q");
  }
  for (const [key, value] of Object.entries({ auto: "1", autoPackLimit: "1" }))
    repo.git("config", `gc.${key}`, value);
  repo.git("config", "maintenance.strategy", "gc");
  const signals = new Repo(scratch());
  setHook(
    repo,
    "pre-auto-gc",
    `cd '${signals.dir}'; echo run >> started; for _ in $(seq 600); do [ -e release ] && break; sleep 0.1; done; touch ended; exit 1`,
  );
  const traced = async (goal) => {
    await spawnCli(repo.dir, ["write", "-", "--goal", goal], {
      input,
      env: { GIT_TRACE: signals.path(goal) },
    });
    return signals.read(goal);
  };
  expect(await traced("off")).not.toContain("maintenance");
  repo.git("config", "--unset", "maintenance.auto");
  await traced("on");
  await expect.poll(() => signals.has("started"), { timeout: 30_000 }).toBe(true);
  expect(signals.has("ended")).toBe(false);
  signals.put({ release: "" });
  await expect.poll(() => repo.gitFiles(/maintenance\.lock$/), { timeout: 30_000 }).toEqual([]);
});

test("a GPG key that cannot sign gets a hint about GPG, with a command that shows why", async () => {
  const repo = Repo.withChange();
  const program = new Repo(scratch()).put({ gpg: "#!/bin/sh\necho 'no pinentry' >&2; exit 2\n" }).path("gpg");
  chmodSync(program, 0o755);
  repo.git("config", "gpg.program", program);
  repo.git("config", "commit.gpgsign", "true");
  const { hint } = (await repo.write(result(), ...GOAL)).json.error;
  expect(hint).toMatch(/^GPG's own prompt/);
  expect(spawnSync("sh", ["-c", /`(.*?)`/.exec(hint)[1]], { cwd: repo.dir }).stderr.toString()).toContain(
    "gpg failed",
  );
});

test("a reference-transaction hook that refuses is named, and no file has been touched", async () => {
  const repo = Repo.withChange();
  setHook(repo, "reference-transaction", "ls > .git/seen; exit 1");
  const { code, json } = await repo.write(result(), ...GOAL);
  expect([code, json.error.hint, repo.read(".git/seen")]).toEqual([
    5,
    expect.stringMatching(/^Your reference-transaction hook/),
    "SPEC.md\nsrc\n",
  ]);
});
