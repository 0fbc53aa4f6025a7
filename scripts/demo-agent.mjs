// Stands in for a model in the demo, so that it needs no account. It knows one bug, and mends it at the second try.
import { readFileSync, writeFileSync } from "node:fs";

const { role, snapshot_hash, candidates, must_answer, last_attempt } = JSON.parse(readFileSync(0, "utf8"));
const FILE = "src/lock.mjs";
const code = readFileSync(FILE, "utf8");

const tooShort = {
  id: "lock-too-short",
  lens: "spec",
  severity: "high",
  location: `${FILE}:1`,
  impact: "A locked account opens again after 15 seconds.",
  evidence: "The time is in milliseconds, and SPEC.md asks for 15 minutes.",
  action: "Lock for 15 minutes.",
  return_route: "implementation",
};

function review() {
  return { snapshot_hash, findings: code.includes("15 * 1000") ? [tooShort] : [] };
}

function verify() {
  const dispositions = candidates.map(({ id }) => ({ candidate: id, outcome: "accepted", finding: id }));
  const resolved = candidates.length > 0 ? [] : must_answer.map((id) => ({ id, note: "It is 15 minutes." }));
  return { snapshot_hash, dispositions, resolved };
}

function repair() {
  const time = last_attempt ? "15 * 60 * 1000" : "15 * MINUTE";
  writeFileSync(FILE, code.replace(/now \+ .*;/, `now + ${time};`));
  return { summary: "The lock now lasts 15 minutes." };
}

console.log(JSON.stringify(({ verifier: verify, repair }[role] ?? review)()));
