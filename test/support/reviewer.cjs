// A reviewer for tests. Its argument is a folder outside the checkout: `plan.json` there says how
// each role behaves, and each call leaves its request there. With an agent's name next,
// it prints what that agent would.
const {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  writeFileSync,
} = require("node:fs");
const { dirname, join } = require("node:path");
const { readRequest, sleep } = require("./request.cjs");

const [folder, agent, ...args] = process.argv.slice(2);
const input = readFileSync(0, "utf8");
const request = readRequest(input);
const { role = request.critic ?? "fixer", snapshot_hash, candidates } = request;
const planned = JSON.parse(readFileSync(join(folder, "plan.json"), "utf8"))[role] ?? {};
const isFirst = !request.retry && !(planned.first?.once && existsSync(join(folder, `${role}.request`)));
const plan = { ...planned, ...(isFirst ? planned.first : {}) };
const mark = (name, text = "") => writeFileSync(join(folder, name), text);
const until = (isDone) => {
  while (!isDone()) sleep(20);
};

appendFileSync(join(folder, "calls"), `${role}\n`);
const textOf = (path) => (existsSync(path) ? readFileSync(path, "utf8") : null);
const attached = [
  ...(request.not_shown ?? []).flatMap(({ patch_file }) => patch_file ?? []),
  ...Object.values(request.in_files ?? {}),
  ...(request.sources ?? []).flatMap(({ read_at }) => read_at ?? []),
  ...[request.whole_patch_file ?? []].flat(),
  ...args.filter((word) => /\.(?:json|toml)$/.test(word)),
];
const seen = Object.fromEntries([...attached, ...(plan.read ?? [])].map((path) => [path, textOf(path)]));
const about = {
  cwd: process.cwd(),
  agent,
  args,
  seen,
  input,
  bytes: Buffer.byteLength(input),
  hasAtSign: input.includes("@"),
};
mark(`${role}.request`, JSON.stringify({ ...request, ...about }));
appendFileSync(join(folder, `${role}.all`), `${JSON.stringify({ ...request, ...about })}\n`);
if (plan.alone) {
  try {
    mkdirSync(join(folder, "busy"));
  } catch {
    console.error(plan.alone);
    process.exit(1);
  }
  sleep(300);
  rmdirSync(join(folder, "busy"));
}
if (plan.meet)
  until(() => readdirSync(folder).filter((name) => name.endsWith(".request")).length >= plan.meet);
if (plan.after) until(() => existsSync(join(folder, plan.after)));
if (plan.edit) {
  const before = readFileSync(plan.edit);
  writeFileSync(plan.edit, "changed\n");
  writeFileSync(plan.edit, before);
  mark("edited");
}
for (const path of [plan.create ?? []].flat()) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, "new\n");
}
if (plan.hang) {
  const { spawn } = require("node:child_process");
  mark("child", String(spawn(process.execPath, ["-e", "setTimeout(() => {}, 60000)"]).pid));
  sleep(60_000);
}
if (plan.signal) process.kill(process.pid, plan.signal);

function typeErrors(compiler) {
  const { spawnSync } = require("node:child_process");
  const { stdout } = spawnSync(compiler, ["--noEmit", "--pretty", "false", ...request.files], {
    encoding: "utf8",
  });
  return [...stdout.matchAll(/^(.+)\((\d+),\d+\): error (TS\d+): (.*)$/gm)].map(
    ([, file, line, code, text]) => ({
      severity: "high",
      location: `${file}:${line}`,
      impact: text,
      evidence: code,
      action: "Mend the type.",
      return_route: "implementation",
    }),
  );
}

function verdict() {
  const isWanted = ({ proposed, title = proposed.impact }) => !title.includes("noise");
  const raised = new Set(candidates.filter(isWanted).map(({ id }) => id));
  return {
    resolved: request.must_answer
      .filter((id) => !raised.has(id))
      .map((id) => ({ id, note: "It is mended." })),
    dispositions: candidates.map((candidate) =>
      isWanted(candidate)
        ? { candidate: candidate.id, outcome: "accepted", finding: candidate.id }
        : { candidate: candidate.id, outcome: "rejected", reason: "It is noise." },
    ),
    findings: candidates
      .filter((candidate) => isWanted(candidate) && !candidate.proposed)
      .map(({ id, lens, severity, location, title, rule }) => ({
        id,
        lens: lens ?? "standards",
        severity,
        location,
        impact: title,
        evidence: rule,
        action: "Mend it.",
        return_route: "implementation",
      })),
  };
}

const usual = role === "verifier" ? verdict() : { findings: plan.compiler ? typeErrors(plan.compiler) : [] };
const answer = JSON.stringify({ snapshot_hash, ...(role === "fixer" ? {} : usual), ...plan.answer });
const said = `${plan.before ?? ""}${plan.say ?? answer}${plan.afterwards ?? ""}`.replaceAll(
  "INERT",
  `.inert-${snapshot_hash?.slice(0, 12)}`,
);
const model = args.includes("--model") ? args[args.indexOf("--model") + 1] : `${agent}-default`;
const usage = { input_tokens: 100, output_tokens: 10 };
const EVENTS = {
  claude: [
    {
      type: "result",
      is_error: false,
      result: said,
      total_cost_usd: 0.25,
      usage,
      modelUsage: { [model]: { outputTokens: 10 } },
    },
  ],
  codex: [
    { type: "turn.started" },
    { type: "item.completed", item: { type: "agent_message", text: said } },
    { type: "turn.completed", usage },
  ],
  gemini: [
    {
      session_id: "s",
      response: said,
      stats: { models: { [model]: { tokens: { prompt: 100, candidates: 6, thoughts: 4 } } } },
    },
  ],
};
const output = agent ? EVENTS[agent].map((event) => JSON.stringify(event)).join("\n") : said;
writeFileSync(1, plan.print?.replace('"ANSWER"', () => JSON.stringify(answer)) ?? output);
writeFileSync(2, plan.stderr ?? "");
process.exitCode = plan.exit ?? 0;
