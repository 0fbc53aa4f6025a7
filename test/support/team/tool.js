// Runs a printed command through the library, with a reviewer where it needs one.

import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import * as library from "../../../dist/library/index.js";
import { filledIn } from "../delivery.js";
import { atDeskOf, keyOf } from "../keys.js";
import { finding, result } from "../repo.js";
import { MARKER } from "./world.js";

const text = { type: "string" };
const list = { type: "string", multiple: true };
const flag = { type: "boolean" };
const FLAGS = {
  ...Object.fromEntries(
    ["goal", "base", "bounds", "owner", "reason", "rationale", "sign"].map((name) => [name, text]),
  ),
  ...Object.fromEntries(["scope", "record", "supersedes", "fixed", "reverse-if"].map((name) => [name, list])),
  ...Object.fromEntries(
    ["follow-up", "no-push", "no-worktree", "stands", "withdraw"].map((name) => [name, flag]),
  ),
};

function parse(command) {
  const words = command.match(/(?:'[^']*'|[^\s'])+/g).map((word) => word.replaceAll("'", ""));
  const { values, positionals } = parseArgs({ args: words.slice(1), options: FLAGS, allowPositionals: true });
  const camelCase = (name) => name.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
  const options = Object.fromEntries(Object.entries(values).map(([name, value]) => [camelCase(name), value]));
  return { positionals, options: { ...options, ...(options.noWorktree && { worktree: false }) } };
}

/** The lines that a patch adds, each with its file. */
function addedLines(patch) {
  let path;
  return patch.split("\n").flatMap((line) => {
    if (line.startsWith("+++ b/")) path = line.slice(6);
    return /^\+[^+]/.test(line) ? [{ path, line: line.slice(1) }] : [];
  });
}

/** It blocks exactly when the change has a marker, and cites that file, another, or none. */
function honestFindings({ patch, files }) {
  const markers = new Map(addedLines(patch).map(({ path, line }) => [MARKER.exec(line)?.[1], path]));
  markers.delete(undefined);
  return [...markers].map(([number, path]) => {
    const cited = [path, path, files.find((other) => other !== path) ?? path, null][number % 4];
    return finding({ id: `bug-${number}`, location: cited ? `${cited}:1` : "the whole change" });
  });
}

/** Notes what a record is about. */
function remember(clone, { patch, files }) {
  for (const line of patch.split("\n")) clone.world.recordedLines.add(line);
  for (const path of files) clone.world.recordedPaths.add(path);
}

async function review(clone, options, isLazy) {
  const { supersedes, ...target } = options;
  const diff = await library.getDiff(target);
  const findings = isLazy ? [] : honestFindings(diff);
  const document = result(findings, { snapshot_hash: diff.snapshot_hash });
  const change = clone.change();
  const now = new Date(Date.now() - (clone.world.reviewsAreOld ? 300 * 86_400_000 : 0));
  // Either reviewer calls a blocker mended when it is told that it must say something of it.
  const envelope = await library.writeReview({ ...options, now, result: document }).catch((error) => {
    const ids = error.problems?.flatMap(
      ({ message }) => /^leaves out the blocker (\S+),/.exec(message)?.[1] ?? [],
    );
    if (!ids?.length) throw error;
    const resolved = ids.map((id) => ({ id, note: "It is gone." }));
    return library.writeReview({ ...options, now, result: { ...document, resolved } });
  });
  remember(clone, diff);
  clone.world.reviews.push({ ...envelope, lines: addedLines(diff.patch).map(({ line }) => line) });
  clone.world.goalNames.push(diff.goal);
  if (findings.length > 0 && !envelope.reused) {
    const files = change.filter(({ path }) => diff.files.includes(path));
    clone.world.blockedReviews.push({ by: clone, path: envelope.report_path, change, files, findings });
    clone.world.note(clone, "blocked", findings.map(({ id, location }) => `${id} at ${location}`).join(", "));
  }
  return envelope;
}

/** Runs a command that keeps a record of the target without a review. */
async function settle(clone, { cwd, goal, base, scope, sign }, run) {
  const outcome = await run();
  if (outcome.report_sha256) remember(clone, await library.getDiff({ cwd, goal, base, scope, sign }));
  return outcome;
}

/** Where the tool cannot know which file holds a fix, each changed one is tried. */
async function validate({ fixed = [], ...options }, command) {
  const withFixIn = (path) =>
    library.validateTarget({
      ...options,
      command: command.length > 0 && command[0] !== "COMMAND" ? command : ["true"],
      fixed: fixed.map((fix) => fix.replace(/=PATH$/, `=${path}`)),
    });
  const isOpen = fixed.some((fix) => fix.endsWith("=PATH"));
  const [first, ...others] = isOpen ? (await library.getStatus(options)).changed_since_review : [];
  return others.reduce((tried, path) => tried.catch(() => withFixIn(path)), withFixIn(first));
}

/** A person has had a say on one finding, or else on all so far. */
function decided(clone, id) {
  const { blockedReviews, decidedIds } = clone.world;
  for (const one of id ? [{ id }] : blockedReviews.flatMap(({ findings }) => findings))
    decidedIds.add(one.id);
}

export async function runCommand(clone, command, { isLazy = false } = {}) {
  if (command.startsWith("git ")) {
    execFileSync("sh", ["-c", command], { cwd: clone.dir, stdio: "pipe" });
    clone.save();
    return { next: "review-report check" };
  }
  const { positionals, options: flags } = parse(filledIn(command));
  const [name, first, second] = positionals;
  const options = { cwd: clone.dir, ...flags };
  // Under rules, the team's reviewer and its lead each do their own part in the author's clone.
  const isSigned =
    clone.world.settings.rules && !clone.isForger && !["check", "status", "sync"].includes(name);
  const signer = isSigned && (["approve", "findings", "override"].includes(name) ? "lead" : "ci");
  if (signer) options.sign = keyOf(signer);
  const commands = {
    check: () => library.checkChange(options),
    status: () => library.getStatus(options),
    resume: () => library.resumeReview(options),
    freeze: () => library.freezeTarget(options),
    write: () => review(clone, options, isLazy),
    fix: () => (first === "start" ? library.startFix : library.finishFix)(options),
    sync: () => library.syncLedger({ cwd: clone.dir, push: !options.noPush, records: options.record }),
    validate: () => settle(clone, options, () => validate(options, positionals.slice(1))),
    approve: () => settle(clone, options, () => library.approveTarget(options)),
    override: () => library.overrideRecord({ ...options, record: first }),
    findings: () =>
      library.decideFinding({
        ...options,
        record: options.record?.[0],
        id: second,
        decision: "false_positive",
      }),
  };
  if (name === "sync") clone.world.namedRecords.push(...(options.record ?? []));
  const outcome = await (signer === "lead" ? atDeskOf(signer, commands[name]) : commands[name]());
  if (["approve", "findings"].includes(name) || options.withdraw || options.stands) decided(clone, second);
  return outcome;
}

/** Gives the refusal in place of the outcome. Any other error is a fault. */
export function orRefusal(promise) {
  return promise.catch((error) =>
    error instanceof library.ReviewReportError ? error : Promise.reject(error),
  );
}
