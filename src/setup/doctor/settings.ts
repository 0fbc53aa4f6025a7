// Settings that nothing reads: a file in the wrong place or with a fault, and a key that names nothing.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Ledger, pathFromHere } from "../../ledger/ledger.js";
import { findBase } from "../../ledger/snapshot/base.js";
import { ruleMatcher } from "../../settings/patterns.js";
import { readPolicy } from "../../settings/policy.js";
import { lapsedKeyProblems } from "../../settings/rule-problems.js";
import { parseSettings, SETTINGS_FILE } from "../../settings/settings.js";
import { describeProblems, type ReviewReportError, unlessFailing } from "../../util/errors.js";
import { listFolder, readIfFile } from "../../util/files.js";
import { fileName } from "../../util/paths.js";
import { commandLine } from "../../util/text.js";
import { setAsideName } from "../refresh.js";
import { editSettingsCommand, note, orFine, problem, type Remark } from "./checks.js";

const ALIKE = /^\.?review[-_]?reports?(?:rc|\.config)?(?:\.(?:json[c5]?|ya?ml|toml))?$/i;

/** Files that look like the settings file, the nearest first. */
async function strayFiles({ repo }: Ledger, root: string): Promise<string[]> {
  const args = [
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
    "--",
    ":(glob,icase)*/**/.review*",
  ];
  const paths = new Set([...listFolder(root), ...(await repo.git.fields(args, "\0"))]);
  const strays: string[] = [];
  for (const path of paths) {
    const bytes = path !== SETTINGS_FILE && ALIKE.test(fileName(path)) && readIfFile(join(root, path));
    if (!bytes) continue;
    // With no dot, it may as well be some output that was saved under the tool's name.
    if (fileName(path).startsWith(".") || (await unlessFailing("invalid_input", parseSettings(bytes), null)))
      strays.push(path);
  }
  return strays;
}

function strayProblem({ repo }: Ledger, path: string, canTakeItsPlace: boolean): Remark {
  const said = `Nothing reads ${path}. The settings are ${SETTINGS_FILE}, at the top of the repository.`;
  const move = (to: string): string =>
    commandLine(["mv", "-i", "--", pathFromHere(repo, path), pathFromHere(repo, to)]);
  return canTakeItsPlace
    ? problem(said, move(SETTINGS_FILE))
    : problem(`${said} Copy its keys there, and set it aside.`, move(setAsideName(path)));
}

async function checkNames({ repo, settings, remotes }: Ledger, root: string): Promise<Remark[]> {
  const { remote, base, allowed_signers: signers, sources } = settings;
  const faults: string[] = [];
  if (remote !== null && !remotes.includes(remote))
    faults.push(`"remote" names ${remote}, which is no remote.`);
  if (base !== null && !(await findBase(repo, { configured: base })))
    faults.push(`"base" names ${base}, which is no branch or commit here.`);
  const files = Object.entries({
    allowed_signers: signers === null ? [] : [signers],
    sources: sources ?? [],
  });
  for (const [key, paths] of files)
    for (const path of paths)
      if (!readIfFile(join(root, path))) faults.push(`"${key}" names ${path}, which is no file.`);
  return faults.map((fault) => problem(fault, editSettingsCommand(repo)));
}

/** Rules that read well, and yet do not do what was meant. */
async function checkRules({ repo }: Ledger, root: string): Promise<Remark[]> {
  const { settings, keys } = await readPolicy(async (path) => readIfFile(join(root, path)));
  if (settings.rules.length === 0) return [];
  const files = await repo.git.fields(["ls-files", "-z"], "\0");
  const idle = settings.rules
    .flatMap(({ paths }) => paths)
    .filter((pattern) => !pattern.startsWith("!") && !files.some(ruleMatcher([pattern])));
  const editSigners = editSettingsCommand(repo, settings.allowed_signers ?? SETTINGS_FILE);
  return [
    ...lapsedKeyProblems(settings, keys).map((one) => problem(`${describeProblems([one])}.`, editSigners)),
    ...idle.map((pattern) =>
      note(`A rule is about ${pattern}, and no file matches that.`, editSettingsCommand(repo)),
    ),
  ];
}

/** `failure` is why the settings could not be read, if so. */
export async function checkSettings(
  ledger: Ledger,
  root: string,
  failure: ReviewReportError | null,
): Promise<Remark[]> {
  const exists = existsSync(join(root, SETTINGS_FILE));
  const strays = await strayFiles(ledger, root);
  const found = strays.map((path, index) => strayProblem(ledger, path, !exists && index === 0));
  // With no file of the right name, the failure is about a stray one.
  if (failure && (exists || strays.length === 0)) {
    const cause = failure.problems.length > 0 ? `${describeProblems(failure.problems)}.` : failure.message;
    const own = await unlessFailing(
      "invalid_input",
      parseSettings(readIfFile(join(root, SETTINGS_FILE))),
      null,
    );
    const signers = failure.problems.find(({ path }) => path === own?.allowed_signers)?.path;
    found.push(problem(`They cannot be read: ${cause}`, editSettingsCommand(ledger.repo, signers)));
  }
  found.push(...(await checkNames(ledger, root)), ...(failure ? [] : await checkRules(ledger, root)));
  return orFine(found, exists ? `${SETTINGS_FILE} is sound.` : "There are none, so the defaults count.");
}
