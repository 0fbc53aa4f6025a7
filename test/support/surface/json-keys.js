// Runs every command once or more, and gives its exit code and each key that it prints.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ContractRepo, criticFinding } from "../contract.js";
import { example } from "../examples.js";
import { buggy, hireCrew, limit } from "../loop.js";
import { cli, DECISION, finding, PROJECT, Repo, result, scratch, spawnCli } from "../repo.js";

function keysOf(value, path = "") {
  if (Array.isArray(value)) return value.flatMap((item) => keysOf(item, `${path}[]`));
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [
    `${path}.${key}`,
    ...keysOf(item, `${path}.${key}`),
  ]);
}

function saved(name, content) {
  const file = join(scratch(), name);
  writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
  return file;
}

const GOAL = ["--goal", "g"];
const BLOCKED = result([finding({ id: "six" })], { reviewer: "model", summary: "One fault." });

async function delivery(step) {
  const repo = Repo.withChange();
  const edit = (tries) => repo.commit({ "src/limit.js": `export const tries = ${tries};\n` });
  const blocked = saved("result.json", BLOCKED);
  repo.publish();
  await step(repo, "status", GOAL);
  await step(repo, "freeze", ["--drop"], "drop");
  await step(repo, "freeze", GOAL);
  await step(repo, "diff", GOAL);
  await step(repo, "write", [blocked, ...GOAL, "--no-retain"], "pending");
  const envelope = await step(repo, "resume", GOAL);
  await step(repo, "write", [blocked, ...GOAL]);
  await step(repo, "write", [saved("other.json", result()), ...GOAL], "another result");
  await step(repo, "check", [], "blocked");
  await step(repo, "fix start", GOAL);
  await step(repo, "fix done", GOAL);
  await step(repo, "override", [envelope.report_path, ...DECISION]);
  await step(repo, "check", []);
  await step(repo, "check", ["--each", "--base", "main"], "each");
  await step(repo, "list", []);
  await step(repo, "show", [envelope.report_path]);
  await step(repo, "show", GOAL, "a goal");
  await step(repo, "verify", [envelope.report_path]);
  await step(repo, "verify", ["--envelope", saved("e.json", { ...envelope, finding_ids: [] })], "wrong");
  for (const tries of [7, 8]) {
    edit(tries);
    await step(repo, "freeze", GOAL, "again");
    await step(repo, "write", [saved("r.json", result([finding({ id: `try-${tries}` })])), ...GOAL]);
  }
  edit(5);
  await step(repo, "freeze", GOAL, "a fourth");
  await step(repo, "validate", [...GOAL, "--", "false"], "failing");
  await step(repo, "approve", [...GOAL, "--owner", "Tech lead", "--rationale", "Small."]);
  await step(repo, "findings", ["--state", "all"]);
  await step(repo, "stats", []);
  await step(repo, "coverage", ["--since", "main"]);
  await step(repo, "blame", ["src/limit.js"]);
  await step(repo, "sync", []);
  await step(repo, "reindex", []);
  await step(repo, "audit", []);
  await step(repo, "site", ["--out", join(scratch(), "site")]);
  await step(repo, "export", ["--format", "csv"]);
  await step(repo, "init", []);
  await step(repo, "hooks install", []);
  await step(repo, "doctor", []);
  await step(repo, "hooks remove", []);
  await step(repo, "lint", [saved("empty.json", {})], "invalid");
  await step(repo, "schema", ["annex"]);
}

async function closeout(step) {
  const repo = Repo.withChange();
  for (const tries of [7, 8, 9]) {
    await step(repo, "write", [saved("r.json", result([finding({ id: `try-${tries}` })])), ...GOAL]);
    repo.commit({ "src/limit.js": `export const tries = ${tries};\n` });
  }
  await step(repo, "validate", [...GOAL, "--", "true"]);
}

async function decisions(step) {
  const repo = Repo.withChange();
  const words = ["dismiss", "accept", "close"];
  await repo.retain(result(words.map((id) => finding({ id }))), ...GOAL);
  for (const word of words)
    await step(repo, `findings ${word}`, [word, "--owner", "Tech lead", "--reason", "It is the reset."]);
}

async function reviewers(step) {
  const folder = scratch();
  writeFileSync(join(folder, "plan.json"), JSON.stringify({ spec: { answer: { findings: [finding()] } } }));
  const argv = [process.execPath, join(PROJECT, "test/support/reviewer.cjs"), folder];
  const staffed = (commands) => Repo.withChange({ settings: { reviewers: commands } });
  await step(staffed({ lenses: argv }), "run", GOAL, "no verifier");
  await step(staffed({ lenses: argv, verifier: argv }), "run", GOAL);
  await step(staffed({ lenses: argv, verifier: argv }), "run", [...GOAL, "--preview"], "preview");
  await step(staffed({ lenses: argv, verifier: argv }), "run", [...GOAL, "--dry-run"], "dry run");
  const fixer = hireCrew({
    1: limit("BUG_two"),
    2: { disputed: [{ id: "two", reason: "It is meant." }] },
  }).argv;
  const fixing = (repair) => buggy({ settings: { reviewers: { lenses: fixer, verifier: fixer, repair } } });
  await step(fixing(fixer), "run", ["--fix", "--quick"], "fix");
  await step(fixing(["false"]), "run", ["--fix", "--quick"], "fixer failing");
  await step(staffed({ lenses: ["false"] }), "run", GOAL, "failing");
}

async function documents(step) {
  const repo = Repo.withChange();
  const [product, deal] = ["product", "deal"].map((name) =>
    saved("r.yaml", example(`kinds/${name}.md`, "yaml")),
  );
  const { report_sha256 } = await step(repo, "write", [product, "--gate", "product"], "product");
  await step(repo, "show", [report_sha256, "--context-pack"], "context pack");
  await step(repo, "write", [deal, "--gate", "deal", "--reviewer", "A", "--requester", "B"], "deal");
  await step(repo, "lint", [deal, "--gate", "deal"]);
  await step(repo, "freeze", ["--file", "SPEC.md"], "standalone");
  const cycle = ["--mission", "m", "--wp", "WP01", "--wp-slug", "WP01-a", "--feedback"];
  await step(repo, "cycle write", [...cycle, saved("feedback.md", "Mend it.")]);
  await step(repo, "cycle write", [...cycle, saved("feedback.md", "Once more."), "--no-commit"], "file only");
  await step(repo, "cycle status", []);
}

async function contracts(step) {
  const contract = new ContractRepo();
  const { repo } = contract;
  const findings = [criticFinding("security"), criticFinding("security", { id: "X-002", message: "Other." })];
  const answer = contract.answer("security", { findings, usage: { inputTokens: 1, outputTokens: 1 } });
  const decision = ["--owner", "Product owner", "--rationale", "Rare."];
  await step(repo, "contract check", ["RL-1"]);
  await step(repo, "contract plan", ["RL-1"]);
  await step(repo, "contract check-findings", [answer]);
  await step(repo, "contract verify", ["RL-1"]);
  await step(repo, "contract acknowledge", ["RL-1", "X-001", ...decision]);
  await step(repo, "contract dismiss", ["RL-1", "X-002", ...decision]);
  await step(repo, "contract fix", ["RL-1"]);
  await step(repo, "contract cost", []);
  await step(repo, "contract promote", ["RL-1"]);
}

export async function jsonKeyLines() {
  const lines = new Set();
  const spawned = new Set();
  const step = async (repo, words, args, remark) => {
    // Each command's first step goes through the built program, as a process.
    const run = spawned.has(words) ? cli : spawnCli;
    spawned.add(words);
    const { code, json } = await run(repo.dir, ["--json", ...words.split(" "), ...args]);
    const name = remark ? `${words} (${remark})` : words;
    for (const line of [`exits ${code}`, ...keysOf(json)]) lines.add(`${name} ${line}`);
    return json;
  };
  for (const story of [delivery, closeout, decisions, reviewers, documents, contracts]) await story(step);
  return [...lines];
}
