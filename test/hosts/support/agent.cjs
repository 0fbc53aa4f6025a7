// Claude Code with a scripted model. It blocks each line that has BUG, and notes each that has DEBT.
const { appendFileSync, existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { readRequest, sleep } = require("../../support/request.cjs");

const folder = process.argv[2];
const input = readFileSync(0, "utf8");
const { role, snapshot_hash, files = [], candidates = [], must_answer = [] } = readRequest(input);
const state = () => (existsSync(join(folder, "state")) ? readFileSync(join(folder, "state"), "utf8") : "");
appendFileSync(join(folder, "calls"), `${JSON.stringify({ role, input, env: process.env })}\n`);
while (state() === "hold") sleep(50);

/** `BUG ID: TEXT` has that id and text. With `at PLACE` before the colon, the finding cites that. */
function findingsIn(path) {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  return lines.flatMap((line, at) => {
    const [, sort, id, place, text] = /(BUG|DEBT) ([\w-]+)(?: at (\S+?))?(?:: (.*))?$/.exec(line) ?? [];
    if (!sort) return [];
    const words = text?.replaceAll("\\n", "\n") ?? `A sixth try gets through (${id}).`;
    return {
      id,
      lens: "spec",
      severity: sort === "BUG" ? "high" : "low",
      location: place ?? `${path}:${at + 1}`,
      impact: words,
      evidence: words,
      action: "Set the limit to 5.",
      suggestion: "let tries = 5;",
      return_route: sort === "BUG" ? "implementation" : "debt_follow_up",
    };
  });
}

const raised = candidates.map(({ id }) => id);
const answer =
  role === "verifier"
    ? {
        dispositions: raised.map((id) => ({ candidate: id, outcome: "accepted", finding: id })),
        resolved: must_answer
          .filter((id) => !raised.includes(id))
          .map((id) => ({ id, note: "It is mended." })),
      }
    : { findings: ["spec", "all_lenses"].includes(role) ? files.flatMap(findingsIn) : [] };
const isDown = state() === "down" || !process.env.ANTHROPIC_API_KEY;
const result = isDown ? "Invalid API key" : JSON.stringify({ snapshot_hash, ...answer });
writeFileSync(1, `${JSON.stringify({ type: "result", is_error: isDown, result })}\n`);
