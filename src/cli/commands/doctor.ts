import type { Diagnosis, DoctorCheck } from "../../setup/doctor/checks.js";
import { diagnose } from "../../setup/doctor/doctor.js";
import { count } from "../../util/text.js";
import { type CommandSpec, replyWith } from "../command.js";

function checkLines({ status, topic, message, commands }: DoctorCheck): string[] {
  const start = `${status.padEnd(7)}  ${topic.padEnd(8)}  `;
  return [
    start + message,
    ...commands.map((line, index) => `${(index === 0 ? "Run: " : "Or: ").padStart(start.length)}${line}`),
  ];
}

function describe({ ok, checks }: Diagnosis): string[] {
  const problems = checks.filter(({ status }) => status === "problem");
  return [
    ok ? "OK: no problem" : `FAILED: ${count(problems.length, "problem")}`,
    "",
    ...[...problems, ...checks.filter((check) => !problems.includes(check))].flatMap(checkLines),
  ];
}

export const command: CommandSpec = {
  name: "doctor",
  summary: "Check this clone's set-up, and give a command for each problem",
  details:
    "It checks Git, the settings, the agent, the push hooks, the release that CI runs, and whether any report is uncommitted or unpublished. Where CI does the review, it checks the host's secrets and protections in place of the agent and the hooks, if GH_TOKEN or GITLAB_TOKEN is set. It writes nothing, starts no agent, and goes by what was last fetched. It exits 1 when there is a problem; a note is none.",
  examples: ["review-report doctor"],
  run: (_flags, { cwd }) => replyWith(diagnose({ cwd }), describe),
};
