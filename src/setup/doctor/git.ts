// Whether Git can make a record's commit here.

import { createCommit } from "../../git/commit.js";
import { emptyTree } from "../../git/objects.js";
import { scratchView } from "../../git/scratch.js";
import type { Ledger } from "../../ledger/ledger.js";
import { hasCode } from "../../util/errors.js";
import { compareVersions, orFine, problem, type Remark } from "./checks.js";

const OLDEST_GIT = "2.39";

async function hasIdentity({ repo }: Ledger): Promise<boolean> {
  const ask = (name: string) => repo.git.run(["var", name], { accept: "any" });
  const answers = await Promise.all(["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].map(ask));
  return answers.every(({ status }) => status === 0);
}

/** Only signing shows whether a key can sign, so a commit is made, in a folder that is thrown away. */
async function checkSigning({ repo, settings }: Ledger): Promise<Remark[]> {
  const isNeeded = settings.allowed_signers !== null;
  if (!(await repo.isEnabled("commit.gpgsign"))) {
    const message = "The settings count only signed records, and Git signs nothing here.";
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
  return orFine(found, `Git ${version} can commit.`);
}
