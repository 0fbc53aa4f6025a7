import { hasCode, ReviewReportError } from "../util/errors.js";
import { waitingFor } from "../util/waiting.js";
import type { Repository } from "./repository.js";
import { SIGNING_TIMEOUT_MS } from "./ssh-keygen.js";

async function signOff(repo: Repository, message: string): Promise<string> {
  const committer = (await repo.git.text(["var", "GIT_COMMITTER_IDENT"])).replace(/> \d+ [+-]\d+$/, ">");
  // A trailer joins the last paragraph, unless that is the subject.
  return `${message}${message.includes("\n\n") ? "" : "\n"}Signed-off-by: ${committer}\n`;
}

/**
 * Makes a commit under the identity that `git commit` would use, signed when `commit.gpgsign` says so.
 * It runs no hook. The message ends in a line end, and any body that it has ends in trailers.
 */
export async function createCommit(
  repo: Repository,
  tree: string,
  parents: readonly string[],
  message: string | Promise<string>,
  { signoff }: { signoff: boolean },
): Promise<string> {
  const signed = await repo.isEnabled("commit.gpgsign");
  const args = [
    "-c",
    "i18n.commitEncoding=UTF-8",
    "commit-tree",
    tree,
    ...parents.flatMap((parent) => ["-p", parent]),
  ];
  try {
    const input = Promise.resolve(message).then((text) => (signoff ? signOff(repo, text) : text));
    if (!signed) return await repo.git.text(args, { input });
    const signing = repo.git.text([...args, "-S"], { input: await input, timeoutMs: SIGNING_TIMEOUT_MS });
    return await waitingFor(
      "the commit's signature; the signing program may be asking for a passphrase",
      signing,
    );
  } catch (error) {
    if (!hasCode(error, "git_failed")) throw error;
    if (/identity unknown|auto-detection is disabled|empty ident/.test(error.message)) {
      throw new ReviewReportError("git_failed", "Git has no identity to commit with.", {
        hint: "Set one with `git config user.name NAME` and `git config user.email ADDRESS`.",
        cause: error,
      });
    }
    if (!signed) throw error;
    const usesSsh = (await repo.config()).get("gpg.format") === "ssh";
    throw new ReviewReportError("git_failed", `The commit could not be signed. ${error.message}`, {
      hint: usesSsh
        ? "No passphrase is asked for: unlock the signing key first, for example with `ssh-add`."
        : `GPG's own prompt gets ${SIGNING_TIMEOUT_MS / 1000} seconds. Check and unlock the key first, with \`git commit-tree -S -m test "$(git mktree </dev/null)"\`.`,
      cause: error,
    });
  }
}
