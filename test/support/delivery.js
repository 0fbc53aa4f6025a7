// Short steps of a delivery, through the built library and command.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import {
  checkChange,
  checkEachCommit,
  freezeTarget,
  listFindings,
  writeReview,
} from "../../dist/library/index.js";
import { CLI, finding, followHint, result } from "./repo.js";

export const FILE = "src/limit.js";
export const BLOCKER = finding({ id: "sixth-try", severity: "critical" });
export const DEBT = finding({ id: "two-counters", severity: "low", return_route: "debt_follow_up" });
export const PERSON = ["--owner", "Tech lead", "--reason", "Row zero is the header."];

/** Commits the files, if any, and retains a review that is sure of its snapshot. */
export async function review(repo, files, findings = [], { resolved, ...options } = {}) {
  if (files) repo.commit(files, `Edit ${JSON.stringify(files)}`.slice(0, 200));
  const summary = { summary: `Of ${repo.head()}.`, resolved };
  const target = { cwd: repo.dir, goal: "g", ...options };
  await freezeTarget(target);
  return writeReview({ ...target, result: result(findings, summary) });
}

/** Three reviews of three versions. */
export async function reviewThrice(repo, findings, options) {
  for (const round of [1, 2, 3]) await review(repo, { [FILE]: `version ${round}\n` }, findings, options);
}

/** Whether `check` passes, and the status of each file that is not ignored. */
export async function statuses(repo, options = {}) {
  const { ok, files } = await checkChange({ cwd: repo.dir, ...options });
  const shown = files.filter(({ status }) => status !== "ignored");
  return { ok, ...Object.fromEntries(shown.map(({ path, status }) => [path, status])) };
}

/** The status of each commit since `base` that changes more than the ledger. */
export async function landed(repo, base) {
  const { commits } = await checkEachCommit({ cwd: repo.dir, base });
  return commits
    .filter(({ status }) => status !== "ignored")
    .map(({ status, late }) => (late ? `${status}, late` : status));
}

export async function findingStates(repo) {
  const { findings } = await listFindings({ cwd: repo.dir, state: "all" });
  return Object.fromEntries(findings.map(({ id, state }) => [id, state]));
}

export function squash(repo, branch) {
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "--squash", branch);
  repo.git("commit", "-q", "-m", `Squash ${branch}`);
  repo.git("branch", "-q", "-D", branch);
}

/** A printed command with a person's words in place of its capitals. */
export function filledIn(command) {
  return command.replace(" NAME", " Lead").replace(" WHY", " Known").replace(" WHEN", " Never");
}

/** Runs a command as it was printed, as a shell splits it. Gives its standard output, and throws if it fails. */
export async function asPrinted(repo, command) {
  const typed = filledIn(command);
  const [, words] = /^review-report ([^&|;<>]*)$/.exec(typed) ?? [];
  if (words) return followHint(repo, words);
  const script = `review_report() { "${process.execPath}" "${CLI}" "$@"; }; ${typed.replace(/^review-report/, "review_report")}`;
  return execFileSync("sh", ["-c", script], { cwd: repo.dir, encoding: "utf8", stdio: "pipe" });
}

/** Runs a printed `freeze`, and then the `write` that it names, with this result. Gives the envelope. */
export async function reviewAsPrinted(repo, command, findings = []) {
  const frozen = JSON.parse(await asPrinted(repo, `${command} --json`));
  writeFileSync(frozen.result_file, JSON.stringify(result(findings, { reviewer: "latecomer" })));
  try {
    return JSON.parse(await asPrinted(repo, `${frozen.next} --json`));
  } finally {
    rmSync(frozen.result_file, { force: true });
  }
}
