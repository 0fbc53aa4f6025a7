// No secret reaches a record or a reviewer.
import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeCycle } from "../../../dist/library/index.js";
import { CONTRACT, ContractRepo, criticFinding } from "../../support/contract.js";
import { asPrinted, FILE } from "../../support/delivery.js";
import { cli, finding, Repo, result, scratch } from "../../support/repo.js";
import { hire, staffed } from "../../support/stand-ins.js";

const VALUE = ["Zq7v", "Kp2m", "Xw9L", "r4Tn"].join("");
const CONFIG = `import os\nDB_PASSWORD = "${VALUE}"\nconnect(other="${VALUE}")\n`;
const MASKED = CONFIG.replaceAll(VALUE, "[masked]");

test("a finding that quotes a secret of the change is masked, and still says where it is", async () => {
  const repo = Repo.withChange();
  repo.commit({ "src/config.py": CONFIG });
  const quoting = finding({
    location: "src/config.py:2",
    impact: `Anyone can read ${VALUE}.`,
    evidence: 'It has `API_TOKEN = "a1b2c3d4e5f6"` too.',
  });
  const { report_path } = await repo.retain(result([quoting], { summary: `${VALUE} leaks.` }), "--goal", "g");
  const { text, authority } = repo.record(report_path);
  expect(text).not.toMatch(new RegExp(`${VALUE}|a1b2c3`));
  expect(authority.findings).toMatchObject([
    { location: "src/config.py:2", impact: "Anyone can read [masked]." },
  ]);
  expect((await repo.retain(result([quoting]), "--goal", "g")).reused).toBe(true);
  expect((await repo.run("diff")).json.patch).toContain('+DB_PASSWORD = "[masked]"');
});

test("reviewers find no secret in their request or their checkout, and an analyser's answer is masked", async () => {
  const read = ["src/config.py", "old/settings.py", "outside.txt", "inside.txt"];
  const scanned = {
    title: `Found ${VALUE}`,
    body: "A secret.",
    priority: "P1",
    category: "secret",
    code_location: { file_path: "src/config.py", line: 2 },
  };
  const staff = staffed(
    { spec: { read }, advisory: { read, answer: { findings: [scanned] } } },
    {},
    { "old/settings.py": 'SECRET = "from-the-base-1"\n' },
  );
  const { repo } = staff;
  const home = join(scratch(), "home.txt");
  writeFileSync(home, "Private notes.");
  symlinkSync(home, repo.path("outside.txt"));
  symlinkSync("SPEC.md", repo.path("inside.txt"));
  repo.commit({ "src/config.py": CONFIG });
  const { json } = await staff.run();
  expect(staff.request("spec").seen).toEqual({
    "src/config.py": MASKED,
    "old/settings.py": 'SECRET = "[masked]"\n',
    "outside.txt": home,
    "inside.txt": repo.read("SPEC.md"),
  });
  expect(staff.request("advisory").seen["src/config.py"]).toBe(CONFIG);
  for (const role of ["spec", "verifier"]) expect(staff.read(`${role}.request`)).not.toContain(VALUE);
  expect(repo.record(json.report_path).text).toContain("Found [masked]");
  expect(repo.record(json.report_path).text).not.toContain(VALUE);
});

test("a preset's checkout has no history to read a secret from", async () => {
  const staff = hire({ spec: { read: [".git/objects/info/alternates"] } });
  await staff.in(Repo.withChange(), "run", "--with", "codex");
  expect(staff.request("spec").seen[".git/objects/info/alternates"]).toBeNull();
});

test("an untracked .env is left out of a review of the work tree, and of the commit that follows it", async () => {
  const staff = staffed({ spec: { read: [".env"] } });
  const { repo } = staff;
  repo.put({ ".env": `SHOP=${VALUE}\n`, ".env.example": "SHOP=\n", [FILE]: "edited\n" });
  const { json } = await staff.run("--worktree");
  expect(json.warnings).toEqual([expect.stringMatching(/\.env: .* hold secrets/)]);
  expect(staff.request("spec")).toMatchObject({ files: [".env.example", FILE], seen: { ".env": null } });
  await asPrinted(repo, (await repo.status()).next);
  expect(repo.git("status", "--porcelain")).toBe("?? .env");
});

test("what a test prints of the environment or of .env is masked in the report", async () => {
  const repo = Repo.withChange({ files: { ".gitignore": ".env\n" } }).put({ ".env": `SHOP=${VALUE}\n` });
  const script = 'echo "as $DB_PASSWORD, on $DB_HOST"; cut -d= -f2 .env';
  const env = { DB_PASSWORD: "letmein", DB_HOST: "db1.example.test" };
  await cli(repo.dir, ["validate", "--goal", "g", "--", "sh", "-c", script], { env });
  const { report_path } = await repo.retain(result(), "--goal", "g");
  expect(repo.record(report_path).authority.validation[0].evidence).toBe(
    "Exit 0.\nas [masked], on db1.example.test\n[masked]",
  );
});

test("a critic is sent no secret of a contract, and what it quotes is masked", async () => {
  const line = `DB_PASSWORD = "${VALUE}"`;
  const contract = new ContractRepo(`${CONTRACT}\n${line}\n`);
  contract.answer("security", [criticFinding("security", { message: `It says ${line}.` })]);
  await contract.run("verify");
  expect(JSON.stringify(contract.request("security"))).not.toContain(VALUE);
  expect(contract.findings.findings).toMatchObject([{ message: 'It says DB_PASSWORD = "[masked]".' }]);
  expect(contract.page).not.toContain(VALUE);
});

test("a secret that a finding shows by name is masked wherever the result repeats it", async () => {
  const repo = Repo.withChange();
  const quoting = finding({ impact: `Anyone can use ${VALUE}.`, evidence: `DB_PASSWORD = "${VALUE}"` });
  const { report_path } = await repo.retain(result([quoting]), "--goal", "g");
  expect(repo.record(report_path).authority.findings).toMatchObject([{ impact: "Anyone can use [masked]." }]);
  expect(repo.record(report_path).text).not.toContain(VALUE);
});

test("a cycle's feedback is masked", async () => {
  const repo = Repo.withChange().put({ "feedback.md": CONFIG });
  const names = { mission: "m", wp: "WP01", wpSlug: "WP01" };
  await writeCycle({ cwd: repo.dir, ...names, feedbackFile: repo.path("feedback.md") });
  expect(repo.read("kitty-specs/m/tasks/WP01/review-cycle-1.md")).toContain(MASKED);
});

test("a secret that the fix has taken out is masked in the fix's review, and in what a test prints", async () => {
  const repo = Repo.withChange();
  repo.commit({ "src/config.py": CONFIG });
  const print = [
    "validate",
    "--json",
    "--goal",
    "g",
    "--",
    "sh",
    "-c",
    "git show $0:src/config.py | tail -1",
    repo.head(),
  ];
  const printed = async () => (await cli(repo.dir, print)).json.validation.evidence;
  expect(await printed()).toContain('connect(other="[masked]")');
  await repo.retain(result([finding({ id: "pw", location: "src/config.py:2" })]), "--goal", "g");
  repo.commit({ "src/config.py": "import os\n" });
  expect(await printed()).toContain('connect(other="[masked]")');
  const resolved = [{ id: "pw", note: `${VALUE} is gone.` }];
  const { report_path } = await repo.retain(result([], { resolved }), "--goal", "g");
  expect(repo.record(report_path).annex.resolved).toMatchObject([{ note: "[masked] is gone." }]);
});

test("the code that a site publishes is masked", async () => {
  const repo = Repo.withChange();
  repo.commit({ "src/config.py": CONFIG, "src/use.py": `log_in("${VALUE}")\n` });
  await repo.retain(result(), "--goal", "g");
  const site = new Repo(join(scratch(), "site"));
  await repo.run("site", "--out", site.dir, "--with-code");
  const pages = readdirSync(site.dir, { recursive: true }).filter((path) => path.endsWith(".html"));
  const text = pages.map((path) => site.read(path)).join("");
  expect([/log_in\(.{1,6}\[masked\]/.test(text), text.includes(VALUE)]).toEqual([true, false]);
});
