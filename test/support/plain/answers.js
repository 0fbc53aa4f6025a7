// The gate's answers on a scenario, in the shapes that the commands give them.
import { gateAnnotations } from "../../../src/cli/check/annotations.js";
import { codeQualityReport } from "../../../src/cli/check/code-quality.js";
import { gateComment } from "../../../src/cli/check/comment.js";
import { digestOf } from "../../../src/cli/check/digest.js";
import { gateCsv, gateLines } from "../../../src/cli/check/plain.js";
import { printReply } from "../../../src/cli/output.js";
import { coverageStatusOf, gapsAmong, judgeStep } from "../../../src/gate/history/gaps.js";
import { whoTakes } from "../../../src/gate/next/actions.js";
import { planAtGate } from "../../../src/gate/next/plan-at-gate.js";
import { worst } from "../../../src/gate/rules/file-status.js";
import { gatePasses } from "../../../src/gate/rules/gate-answer.js";
import { citedLines } from "../../../src/records/findings.js";
import { commandAtGate } from "../../../src/review/target/next-command.js";
import { groupBy } from "../../../src/util/groups.js";
import { isRecord } from "./clone.js";

export const FORMATS = ["text", "github", "gitlab", "markdown", "csv"];
/** A clone that has only the branches. */
export const PLAIN = { anchors: false };

function judged(repo, { head = repo.current, strict = false, anchors } = {}) {
  const branch = { name: head, ...repo.range("main", head) };
  return repo.cloneAt("main", { anchors, branch }).check("judge", { strict });
}

/** Following lines through an edit takes Git, so only a finding on an unchanged file has a place. */
function placed(finding) {
  const cited = finding.file_unchanged && citedLines(finding.location);
  const place = cited ? { path: finding.file, line: cited.first, end_line: cited.last, lines: "same" } : null;
  return { ...finding, place };
}

/** What `check --json` says of a branch against main. */
export async function check(repo, options = {}) {
  const { strict = false, head = repo.current } = options;
  const gateResult = await judged(repo, options);
  const { files, records, findings, answer } = gateResult;
  const { from } = repo.range("main", head);
  const step = planAtGate(gateResult, {
    strict,
    isCheckedOut: false,
    hasRemote: false,
    mayLackRecords: false,
  });
  return {
    ok: gatePasses(answer, strict),
    base: "main",
    merge_base: from.id,
    head: repo.at(head).id,
    files,
    records,
    findings: findings.map(placed),
    closed_blockers: answer.closed_blockers,
    decisions: answer.decisions,
    uncommitted: [],
    advice: [],
    problems: answer.obstacles,
    warnings: [],
    next: step && commandAtGate(step, from.id),
    next_by: step && whoTakes(step),
  };
}

/** Whether `check` passes, and the status of each file that is not ignored. */
export async function statuses(repo, options) {
  const { ok, files } = await check(repo, options);
  const shown = files.filter(({ status }) => status !== "ignored");
  return { ok, ...Object.fromEntries(shown.map(({ path, status }) => [path, status])) };
}

export async function findingStates(repo, options) {
  return Object.fromEntries((await check(repo, options)).findings.map(({ id, state }) => [id, state]));
}

/** The open blockers whose lines the branch has brought along, which its next review must answer. */
export async function broughtBlockers(repo) {
  return (await judged(repo)).answer.brought.map(({ goal, id }) => ({ goal, id }));
}

/** What `check --format` prints. */
export async function shown(repo, format) {
  const json = await check(repo);
  const digest = digestOf(json, false);
  const document = { gitlab: codeQualityReport, markdown: gateComment, csv: gateCsv }[format];
  const lines = { text: gateLines, github: gateAnnotations }[format];
  let text = "";
  const stdout = { write: (piece) => (text += piece) };
  printReply(
    { stdout },
    { json, lines: () => lines(digest), document: document && (() => document(digest)) },
    false,
  );
  return text;
}

/** Each commit after `since`, with its changes and the verdict on each file. */
async function verdictsSince(repo, since, { at = "main", anchors } = {}) {
  const clone = repo.cloneAt(at, { anchors });
  const search = clone.search();
  const start = clone.main.indexOf(repo.at(since)) + 1;
  if (start === 0 || start === clone.main.length) throw new Error("No commit has landed since then.");
  const verdicts = [];
  for (let place = start; place < clone.main.length; place++)
    verdicts.push({ place, changes: clone.line.changesAt(place), ...(await search.verdictOn(place)) });
  return verdicts;
}

/** The status that `check --each` gives each commit after `since`. */
export async function eachCommit(repo, since, options) {
  return (await verdictsSince(repo, since, options)).map(({ files }) => {
    const status = worst(files.map((file) => file.status));
    return files.some(({ late }) => late) ? `${status}, late` : status;
  });
}

/** The same, for the commits that change more than the ledger. */
export async function landed(repo, since, options) {
  return (await eachCommit(repo, since, options)).filter((status) => status !== "ignored");
}

/** Whether `coverage` passes, and each changed file's status with those of its gaps. It follows no rename. */
export async function coverage(repo, { since = "v1", ...options } = {}) {
  const steps = (await verdictsSince(repo, since, options)).flatMap(({ place, changes, files }) => {
    const byPath = new Map(files.map((file) => [file.path, file]));
    return changes.map((change) => judgeStep({ place, change }, byPath, false));
  });
  const rows = [...groupBy(steps, ({ change }) => change.path)].map(([path, own]) => {
    const gaps = gapsAmong(own, isRecord(path));
    return { path, gaps, words: [coverageStatusOf(own, gaps), ...gaps.map(({ answer }) => answer.status)] };
  });
  const sources = rows
    .filter(({ path }) => !isRecord(path))
    .map(({ path, words }) => [path, words.join(" ")]);
  return { ok: rows.every(({ gaps }) => gaps.length === 0), ...Object.fromEntries(sources) };
}
