// The signature beside a record: who makes it, where it goes, and what cannot be done to it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { auditLedger, getCoverage, syncLedger } from "../../../dist/library/index.js";
import { asPrinted, BLOCKER, FILE, review, squash, statuses } from "../../support/delivery.js";
import { keyOf, publicKeyOf, SIGNERS, signedBy, signersFile } from "../../support/keys.js";
import { ALL, fileIn, reviewAs, ruled } from "../../support/policy.js";
import { needs } from "../../support/programs.js";
import { problemPaths, Repo, result, scratch, signWithNewKey } from "../../support/repo.js";
import { hire, staffed } from "../../support/stand-ins.js";

const VARIABLE = "REVIEW_REPORT_SIGNING_KEY";
const PASSES = { ok: true, [FILE]: "reviewed" };
const lockedKey = () => keyOf("locked", "-N", "a passphrase");

function openKey() {
  chmodSync(keyOf("open"), 0o644);
  return keyOf("open");
}

describe("ssh-keygen and the tool agree", () => {
  test.each(["ed25519", "ecdsa", "rsa"])("on %s", async (type) => {
    const key = keyOf(type, "-t", type);
    const repo = ruled([{ paths: ["*"], reviewed_by: [type] }], {}, { [SIGNERS]: signersFile(type) });
    const byHand = repo.copy();

    const {
      report_path: path,
      changed_paths,
      verified_by,
    } = await repo.retain(result(), "--goal", "g", "--sign", key);
    expect([changed_paths, verified_by, repo.git("status", "--porcelain")]).toEqual([
      [path, `${path}.sig`],
      type,
      "",
    ]);
    const verify = ["-Y", "verify", "-f", SIGNERS, "-I", type, "-n", "review-report", "-s", `${path}.sig`];
    expect(String(execFileSync("ssh-keygen", verify, { cwd: repo.dir, input: repo.read(path) }))).toMatch(
      /^Good/,
    );

    const { report_path: unsigned } = await review(byHand);
    expect(await statuses(byHand)).toEqual({ ok: false, [FILE]: "untrusted" });
    byHand.commit({ [`${unsigned}.sig`]: signedBy(type, byHand.read(unsigned)) });
    expect(await statuses(byHand.clone(), { base: "origin/main" })).toEqual(PASSES);
  });
});

test("a signature survives a squash, and a plain clone proves it with no ssh-keygen", async () => {
  const repo = ruled();
  const since = repo.head("main");
  await reviewAs("ci", repo);
  squash(repo, "feature");
  const bin = scratch();
  writeFileSync(join(bin, "ssh-keygen"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const [clone, env] = [repo.clone(), { PATH: `${bin}:${process.env.PATH}` }];
  const { json } = await clone.cli(["coverage", "--since", since, "--json"], { env });
  expect(json).toMatchObject({ ok: true, records: [{ signed: true, signer: "ci" }] });
  expect((await clone.cli(["audit", "--require-signed", "--json"], { env })).json.problems).toEqual([]);
  expect((await auditLedger({ cwd: repo.dir, reader: "isomorphic" })).problems).toEqual([]);
});

describe("the key", () => {
  test("is --sign, else the variable, else Git's", async () => {
    const repo = ruled([{ paths: ["*"], reviewed_by: ["ci", "ann", "bob"] }]);
    for (const [name, value] of Object.entries({
      "gpg.format": "ssh",
      "user.signingkey": keyOf("bob"),
      "commit.gpgsign": "true",
    }))
      repo.git("config", name, value);
    const signerWith = async (env, ...flags) =>
      (
        await repo
          .copy()
          .cli(["write", "-", "--goal", "g", "--json", ...flags], { input: JSON.stringify(result()), env })
      ).json.verified_by;
    const env = { [VARIABLE]: keyOf("ann") };
    expect([
      await signerWith(env, "--sign", keyOf("ci")),
      await signerWith(env),
      await signerWith({ [VARIABLE]: "" }),
    ]).toEqual(["ci", "ann", "bob"]);
    repo.git("config", "commit.gpgsign", "false");
    expect(await signerWith({})).toBeUndefined();
  });

  test("signs every kind of record", async () => {
    const repo = Repo.withChange({ settings: { validation_commands: ["true"] } });
    const sign = ["--sign", keyOf("ci")];
    await repo.exhaust();
    repo.commit({ [FILE]: "mended\n" });
    const closeout = (await repo.run("validate", ...sign)).json;
    const decision = ["--owner", "Lead", "--rationale", "Known.", ...sign];
    const approval = (await repo.run("approve", ...decision)).json;
    const override = (
      await repo.run("override", approval.report_path, "--withdraw", "--reverse-if", "Never.", ...decision)
    ).json;
    expect([closeout, approval, override].map(({ report_path }) => repo.has(`${report_path}.sig`))).toEqual([
      true,
      true,
      true,
    ]);
    expect([(await statuses(repo)).ok, (await auditLedger({ cwd: repo.dir })).problems]).toEqual([true, []]);
  });

  test.each([
    ["is missing", () => ["--sign", "no-such-key"], /is not a file/],
    ["is locked", () => ["--sign", lockedKey()], /ssh-add/],
    ["others can read", () => ["--sign", openKey()], /chmod 600/],
    ["is no key", () => ["--sign", "SPEC.md"], /cannot sign/],
  ])("that %s stops a run before any reviewer", async (_what, flags, expected) => {
    const { run, calls, repo } = staffed();
    const { code, json } = await run(...flags());
    expect([code, problemPaths({ json }), calls(), repo.anchors()]).toEqual([2, ["--sign"], [], []]);
    expect(JSON.stringify(json.error)).toMatch(expected);
  });

  test("that is locked is named in the hint, though its variable looks like a secret's", async () => {
    const { stdout } = await ruled().cli(["doctor"], { env: { [VARIABLE]: lockedKey() } });
    expect(stdout).toContain(`ssh-add ${lockedKey()}`);
  });

  test("is never repeated, if the variable holds it in place of its file", async () => {
    const secret = execFileSync("cat", [keyOf("ci")], { encoding: "utf8" });
    for (const value of [secret, Buffer.from(secret).toString("base64")]) {
      const { code, stderr } = await ruled().cli(["freeze"], { env: { [VARIABLE]: value } });
      expect([code, stderr.includes("not hold the key"), stderr.includes(value.slice(50, 80))]).toEqual([
        2,
        true,
        false,
      ]);
    }
  });

  test("that is locked leaves a result pending, and a plain resume signs it once an agent holds the key", async () => {
    needs("ssh-agent", "ssh-add");
    const key = lockedKey();
    const repo = ruled([{ paths: ["*"], reviewed_by: ["locked"] }], {}, { [SIGNERS]: signersFile("locked") });
    const { code, json } = await repo.write(result(), "--goal", "g", "--sign", key);
    expect([code, json.error.hint, repo.anchors()]).toEqual([5, expect.stringContaining("ssh-add"), []]);

    const [folder, socket] = [scratch(), join(scratch(), "agent")];
    const agent = spawn("ssh-agent", ["-D", "-a", socket]);
    onTestFinished(() => agent.kill());
    await once(agent.stdout, "data");
    writeFileSync(join(folder, "ask"), "#!/bin/sh\necho a passphrase\n", { mode: 0o755 });
    const env = { SSH_AUTH_SOCK: socket };
    execFileSync("ssh-add", ["-q", key], {
      env: { ...process.env, ...env, SSH_ASKPASS: join(folder, "ask"), SSH_ASKPASS_REQUIRE: "force" },
    });
    expect((await repo.cli(["resume"], { env })).code).toBe(0);
    expect(await statuses(repo)).toEqual(PASSES);

    // Git's key may be a public one, whose private half only the agent has.
    repo.commit({ [FILE]: "more\n" });
    for (const [name, value] of Object.entries({
      "gpg.format": "ssh",
      "user.signingkey": `key::${publicKeyOf("locked")}`,
      "commit.gpgsign": "true",
    }))
      repo.git("config", name, value);
    const input = JSON.stringify(result());
    await repo.cli(["freeze", "--goal", "g"], { env });
    const again = await repo.cli(["write", "-", "--goal", "g", "--json"], { input, env });
    expect(again.json).toMatchObject({ review_ordinal: 2, verified_by: "locked" });
  });

  test("reaches no reviewer, test command or hook, and neither does the agent that may hold it", async () => {
    const seen = join(scratch(), "seen");
    const telling = (who) => [
      "sh",
      "-c",
      `echo "${who}:$${VARIABLE}$SSH_AUTH_SOCK" >> '${seen}'; exec "$@"`,
      "sh",
    ];
    const { argv, env } = hire();
    const repo = ruled([ALL], { reviewers: { lenses: [...telling("reviewer"), ...argv], verifier: argv } });
    writeFileSync(
      repo.path(".git/hooks/reference-transaction"),
      `#!/bin/sh\necho "hook:$${VARIABLE}" >> '${seen}'\n`,
      { mode: 0o755 },
    );
    const options = { env: { ...env, [VARIABLE]: keyOf("ci"), SSH_AUTH_SOCK: join(scratch(), "none") } };
    expect(
      (await repo.cli(["validate", "--goal", "g", "--", ...telling("test"), "true"], options)).code,
    ).toBe(0);
    expect((await repo.cli(["run", "--goal", "g", "--json"], options)).json.verified_by).toBe("ci");
    expect(new Set(execFileSync("cat", [seen], { encoding: "utf8" }).split("\n"))).toEqual(
      new Set(["test:", "reviewer:", "hook:", ""]),
    );
  });
});

describe("a signature that is bad or foreign is never a pass", () => {
  test.each([
    ["a stranger's", (bytes) => signedBy("stranger", bytes), /its key, SHA256:\S+, is not in /],
    [
      "a signer's whom the rule does not name",
      (bytes) => signedBy("dev", bytes),
      /rule 1 \(\*\) wants ci, and not dev/,
    ],
    ["the reviewer's, of other bytes", (bytes) => signedBy("ci", `${bytes}\n`), /does not match its content/],
    ["the reviewer's, for a commit", (bytes) => signedBy("ci", bytes, "git"), /does not match its content/],
  ])("%s", async (_whose, signatureOf, expected) => {
    const repo = ruled();
    const { report_path: path } = await review(repo);
    repo.commit({ [`${path}.sig`]: signatureOf(repo.read(path)) });
    expect(await fileIn(repo, FILE)).toMatchObject({
      status: "untrusted",
      reason: expect.stringMatching(expected),
    });
  });

  test("the audit tells an unsigned record from a badly signed one", async () => {
    const repo = ruled();
    await review(repo);
    await reviewAs("stranger", repo, null, [], { goal: "other" });
    const { problems } = await auditLedger({ cwd: repo.dir, requireSigned: true });
    expect(problems.map(({ code }) => code)).toEqual(["unsigned", "unknown_signer"]);
  });

  test("a file that is only named like one needs no review, and fails the change", async () => {
    const repo = ruled();
    const { report_path: path } = await review(repo, null, [], { goal: "own" });
    await reviewAs("ci", repo);
    repo.commit({ [`${path}.sig`]: "run();\n" });
    const { json } = await repo.run("check");
    expect(json.problems).toMatchObject([{ code: "record_damaged", path: `${path}.sig` }]);
    await asPrinted(repo, json.next);
    expect(await statuses(repo)).toEqual(PASSES);
  });
});

describe("taking a signature away", () => {
  test("from a blocked report hides nothing", async () => {
    const repo = ruled();
    const { report_path: path } = await reviewAs("ci", repo, null, [BLOCKER]);
    repo.commit({ [`${path}.sig`]: signedBy("test", repo.read(path)) });
    repo.commit({ [`${path}.sig`]: null });
    expect(await statuses(repo.clone(), { base: "origin/main" })).toEqual({ ok: false, [FILE]: "blocked" });
  });

  test("from a passing report fails the change, since a squash would lose it, and resume puts it back", async () => {
    const repo = ruled();
    const { report_path: path } = await reviewAs("ci", repo);
    repo.commit({ [`${path}.sig`]: null });
    const { json } = await repo.run("check");
    expect([json.ok, json.problems]).toMatchObject([false, [{ code: "record_lost", path }]]);
    await asPrinted(repo, json.next);
    expect([repo.has(`${path}.sig`), await statuses(repo)]).toEqual([true, PASSES]);
  });

  test("from a merged report fails the change", async () => {
    const repo = ruled();
    const { report_path: path } = await reviewAs("ci", repo);
    squash(repo, "feature");
    repo.git("switch", "-q", "-c", "tidy");
    repo.commit({ [`${path}.sig`]: null });
    expect((await repo.run("check")).json.problems).toMatchObject([
      { code: "record_damaged", path: `${path}.sig` },
    ]);
  });
});

test("putting back someone else's record does not sign it", async () => {
  const repo = ruled();
  const { report_path: path } = await review(repo);
  repo.commit({ [path]: null });
  const trusted = repo.clone();
  await trusted.run("resume", "--base", "origin/main", "--sign", keyOf("ci"));
  expect([trusted.has(path), trusted.has(`${path}.sig`)]).toEqual([true, false]);
});

test("nobody keeps a signed report off the ledger branch by taking its name or its anchor", async () => {
  const repo = ruled([ALL], { ref: "review-ledger" });
  const origin = repo.publish();
  const forger = origin.clone("--branch", "feature");
  await review(forger);
  await syncLedger({ cwd: forger.dir });
  const { report_path: path } = await reviewAs("ci", repo, null, [BLOCKER]);
  forger.git("switch", "-q", "review-ledger");
  forger.commit({ [path]: "Taken.\n", [`${path}.sig`]: "Taken.\n" });
  forger.git("push", "-q", "origin", "review-ledger");

  await syncLedger({ cwd: repo.dir });
  expect(origin.anchors()).toHaveLength(2);
  expect(await statuses(origin.clone("--branch", "feature"))).toEqual({ ok: false, [FILE]: "blocked" });
});

test("a report that leaves alone takes its signature along, and one that is held back keeps its own", async () => {
  const repo = ruled([ALL], { ref: "review-ledger" });
  const origin = repo.publish();
  const { report_path: path } = await reviewAs("ci", repo);
  repo.git("switch", "-q", "-c", "spike", "main");
  await reviewAs("ci", repo, { "secret.js": "x\n" }, [], { goal: "spike" });
  await syncLedger({ cwd: repo.dir });
  const published = origin.git("ls-tree", "-r", "--name-only", "review-ledger").split("\n");
  expect(published.filter((name) => name.endsWith(".sig"))).toEqual([`${path}.sig`]);
});

describe("a record that is signed only through its commit", () => {
  async function commitSigned(rules) {
    const keys = Repo.init();
    // Its line lets the key sign commits, and nothing else.
    const line = signWithNewKey(keys).replace(" ", ' namespaces="git" ');
    const repo = ruled(rules, {}, { [SIGNERS]: line + signersFile("ci") });
    for (const name of ["gpg.format", "user.signingkey", "commit.gpgsign"])
      repo.git("config", name, keys.git("config", name));
    await review(repo);
    return repo;
  }

  test("counts where no rule names anyone", async () => {
    const repo = await commitSigned([{ paths: ["pay/"], blocking_severity: "low" }]);
    expect(await statuses(repo)).toEqual(PASSES);
    expect((await auditLedger({ cwd: repo.dir, requireSigned: true })).problems).toEqual([]);
    const since = repo.head("main");
    squash(repo, "feature");
    repo.commit({
      ".review-report.json": JSON.stringify({
        allowed_signers: SIGNERS,
        rules: [{ paths: ["*"], reviewed_by: ["ci"] }],
      }),
    });
    expect((await getCoverage({ cwd: repo.dir, since, paths: [FILE] })).ok).toBe(true);
  });

  test("does not where one does, since a rebase would sign anyone's", async () => {
    const repo = await commitSigned([{ paths: ["pay/"], reviewed_by: ["ci"] }]);
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "untrusted" });
  });
});
