// Whether Git can make a record's commit here.

import { createCommit } from "../../git/commit.js";
import { emptyTree } from "../../git/objects.js";
import { KEY_VARIABLE } from "../../git/process.js";
import { scratchView } from "../../git/scratch.js";
import type { Ledger } from "../../ledger/ledger.js";
import { namedKey } from "../../ledger/signing-key.js";
import { isRuled, ownName } from "../../ledger/team-policy.js";
import { trySigning } from "../../ledger/write/signature.js";
import { namesPeople } from "../../settings/rules.js";
import { describeProblems, hasCode } from "../../util/errors.js";
import { compareVersions, note, orFine, problem, type Remark } from "./checks.js";

const OLDEST_GIT = "2.39";

async function hasIdentity({ repo }: Ledger): Promise<boolean> {
  const ask = (name: string) => repo.git.run(["var", name], { accept: "any" });
  const answers = await Promise.all(["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].map(ask));
  return answers.every(({ status }) => status === 0);
}

/** Only signing shows whether a key can sign, so a commit is made, in a folder that is thrown away. */
async function checkSigning({ repo, settings }: Ledger): Promise<Remark[]> {
  const isNeeded = settings.allowed_signers !== null && !namesPeople(settings) && !process.env[KEY_VARIABLE];
  if (!(await repo.isEnabled("commit.gpgsign"))) {
    const message = "The settings count only signed reviews, and Git signs nothing here.";
    return isNeeded ? [problem(message, "git config commit.gpgsign true")] : [];
  }
  try {
    await createCommit(scratchView(repo).view, emptyTree(repo.layout.format), [], "Test\n", settings);
    return [];
  } catch (error) {
    if (!hasCode(error, "git_failed")) throw error;
    const commands = [
      "git config user.signingkey KEY",
      ...(isNeeded ? [] : ["git config commit.gpgsign false"]),
    ];
    return [problem(`${error.message.replace(/\s+/g, " ")} ${error.hint}`, ...commands)];
  }
}

/** Under rules an author needs no key, so only one that cannot sign is a problem. */
async function checkKey(ledger: Ledger): Promise<Remark[]> {
  try {
    const key = namedKey(ledger.repo, {});
    const isSigned = (key || (await isRuled(ledger))) && (await trySigning(ledger, key));
    if (!(await isRuled(ledger)) || (isSigned && (await ownName({ ...ledger, key })))) return [];
    return [
      note(
        `The gate does not count reviews that are written here, since ${isSigned ? "your key is not a valid one of the signers file" : "no key signs them"}.`,
      ),
    ];
  } catch (error) {
    if (!hasCode(error, "invalid_input")) throw error;
    return [problem(`${describeProblems(error.problems)}. ${error.hint}`)];
  }
}

export async function checkGit(ledger: Ledger): Promise<Remark[]> {
  const version = (await ledger.repo.git.text(["--version"])).replace(/^git version /, "");
  const found: Remark[] = [];
  if (compareVersions(version, OLDEST_GIT) < 0)
    found.push(
      problem(
        `Git ${version} is too old. Install ${OLDEST_GIT} or later, from https://git-scm.com/downloads.`,
      ),
    );
  if (await hasIdentity(ledger)) found.push(...(await checkSigning(ledger)));
  else
    found.push(
      problem(
        "Git has no identity to commit with.",
        "git config user.name NAME && git config user.email ADDRESS",
      ),
    );
  return orFine([...found, ...(await checkKey(ledger))], `Git ${version} can commit.`);
}
