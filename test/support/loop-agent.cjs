// A stand-in for every role of `run --fix`, which goes by the code and so answers alike however often it is started.
// A reviewer raises each `BUG_name` under src/. The fixer does what `plan.json` lists for that review and attempt.
const { appendFileSync, readdirSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { readRequest } = require("./request.cjs");

const [folder, agent] = process.argv.slice(2);
const request = readRequest(readFileSync(0, "utf8"));
const { role, snapshot_hash, candidates, must_answer, last_attempt, review_ordinal } = request;
const plan = JSON.parse(readFileSync(join(folder, "plan.json"), "utf8"));
const attempt = Number(/^Try (\d)/.exec(last_attempt?.summary)?.[1] ?? 0) + 1;
const question = role === "repair" ? `${review_ordinal}.${attempt}` : snapshot_hash;
appendFileSync(join(folder, "calls"), `${JSON.stringify({ role, question, cwd: process.cwd(), request })}\n`);

function bugs() {
  const files = readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".js"));
  return files.flatMap((name) =>
    [...readFileSync(join("src", name), "utf8").matchAll(/BUG_(\w+)/g)].map(([, id]) => ({
      id,
      lens: "spec",
      severity: "high",
      location: `src/${name}:1`,
      impact: plan.impact ?? `The code has the bug ${id}.`,
      evidence: `It says so in ${id}.`,
      action: "Take it out.",
      return_route: "implementation",
    })),
  );
}

function verdict() {
  const dispositions = candidates.map(({ id }) => ({ candidate: id, outcome: "accepted", finding: id }));
  const gone = must_answer.filter((id) => !candidates.some((one) => one.id === id));
  return { snapshot_hash, dispositions, resolved: gone.map((id) => ({ id, note: "It is mended." })) };
}

function mend() {
  const tries = [plan[review_ordinal] ?? []].flat();
  const step = tries[attempt - 1] ?? tries.at(-1) ?? "true";
  const { sh = "true", say, ...answer } = typeof step === "string" ? { sh: step } : step;
  require("node:child_process").execFileSync("sh", ["-ec", sh], { stdio: ["ignore", 2, 2] });
  return say ?? { summary: `Try ${attempt}.`, ...answer };
}

const answer =
  role === "repair" ? mend() : role === "verifier" ? verdict() : { snapshot_hash, findings: bugs() };
const result = typeof answer === "string" ? answer : JSON.stringify(answer);
const cost = plan.cost === undefined ? 0.25 : plan.cost;
const output = agent
  ? JSON.stringify({ type: "result", is_error: false, result, total_cost_usd: cost })
  : result;
writeFileSync(1, `${output}\n`);
