// Takes a scratch repository through a real review with the built command.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const command = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "review-report-demo-"));
const repository = join(folder, "project");
const goal = ["--goal", "login-rate-limit"];

function git(...args) {
  return execFileSync("git", args, { cwd: repository, encoding: "utf8" });
}

function commit(message, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(repository, path)), { recursive: true });
    writeFileSync(join(repository, path), text);
  }
  git("add", "--all");
  git("commit", "--quiet", "--no-verify", "--message", message);
}

function run(args, expected = 0) {
  console.log(`$ review-report ${args.join(" ")}`);
  const { status, stdout, stderr } = spawnSync(process.execPath, [command, ...args], {
    cwd: repository,
    encoding: "utf8",
  });
  console.log(`${stderr}${stdout}${status === 0 ? "" : `(exit ${status})\n`}`);
  if (status !== expected) throw new Error(`Expected exit ${expected}, got ${status}.`);
  return stdout;
}

function saveResult(findings) {
  const outcome = (lens) => [lens, findings.some((finding) => finding.lens === lens) ? "findings" : "clean"];
  const lenses = ["standards", "skill_adherence", "architecture", "simplify", "spec"];
  const result = {
    reviewer: "demo script",
    lens_outcomes: Object.fromEntries(lenses.map(outcome)),
    findings,
  };
  writeFileSync(join(folder, "result.json"), JSON.stringify(result, null, 2));
}

const step = (text) => console.log(`# ${text}\n`);
const limiter = (comparison) => ({
  "src/limit.js": `export const mayTry = (triesSoFar) => triesSoFar ${comparison} 5;\n`,
});

mkdirSync(repository);
git("init", "--quiet", "--initial-branch", "main");
git("config", "user.name", "Demo");
git("config", "user.email", "demo@example.invalid");
git("config", "commit.gpgsign", "false");
commit("Write the spec", {
  "SPEC.md": "A user may try to log in five times. The account is then locked for 15 minutes.\n",
});
git("switch", "--quiet", "--create", "rate-limit");
commit("Limit login attempts", limiter("<="));

step("A branch adds a rate limiter. Freeze what the reviewer will see.");
run(["freeze", ...goal]);

step("The reviewer finds an off-by-one. Save that report.");
saveResult([
  {
    lens: "spec",
    severity: "high",
    location: "src/limit.js:1",
    impact: "A sixth try gets through.",
    evidence: "`triesSoFar <= 5` allows a try after five, and SPEC.md allows five in all.",
    action: "Compare with `<`, and test the boundary.",
    return_route: "implementation",
  },
]);
const first = run(["write", "../result.json", ...goal]);

step("A kinder verdict on the same code is refused.");
saveResult([]);
run(["write", "../result.json", ...goal], 7);

step("The fix is committed, which makes review 2 due.");
commit("Stop at five tries", limiter("<"));
run(["status", ...goal]);
run(["write", "../result.json", ...goal]);

step("That merges. For the next branch, a script stands in for the agent that reviews and fixes.");
git("switch", "--quiet", "main");
git("merge", "--quiet", "--ff-only", "rate-limit");
const agent = [process.execPath, fileURLToPath(new URL("demo-agent.mjs", import.meta.url))];
const reviewers = { lenses: agent, verifier: agent, repair: agent };
commit("Name the reviewers and the tests", {
  ".review-report.json": JSON.stringify({ reviewers, validation_commands: ["node test.mjs"] }),
  "test.mjs":
    'import { lockedUntil } from "./src/lock.mjs";\nprocess.exitCode = lockedUntil(0) > 0 ? 0 : 1;\n',
});
git("switch", "--quiet", "--create", "lock");
commit("Lock the account", { "src/lock.mjs": "export const lockedUntil = (now) => now + 15 * 1000;\n" });

step("Left alone, the loop reviews, fixes, tests and reviews again. Its first try at a fix fails the tests.");
run(["run", "--fix", "--quick"]);
console.log(`$ git show ':/^fix:'\n${git("show", "--no-color", "--format=%B", ":/^fix:")}`);
run(["check"]);

step("Anyone with the repository can read and verify the reports.");
run(["list"]);
const report = /File +(\S+)/.exec(first)[1];
run(["verify", report]);

console.log(`Open the first report: ${join(repository, report)}`);
