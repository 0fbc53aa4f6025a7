import { maskCredentials } from "../util/credentials.js";
import { messageOf, ReviewReportError } from "../util/errors.js";
import { shellWord } from "../util/text.js";
import { refHookHint } from "./ref-transaction.js";

export const SILENCE_LIMIT_MS = 120_000;

/** Git's own words are matched at the start of a line, since a hook may print anything. */
function hintFor(output: string, remote: string): string {
  const probe = `\`git ls-remote ${shellWord(remote)}\``;
  const refused = /^ ! \[(?:remote )?rejected\].*$/gm;
  const refusals = output.match(refused)?.join("\n") ?? "";
  if (/^block timeout reached/.test(output))
    return `Nothing came for ${SILENCE_LIMIT_MS / 1000} seconds from the remote, the pre-push hook, or a program that asks for your password. See which with ${probe}.`;
  if (/hidden ref|funny ref/.test(refusals))
    return `${remote} does not take refs under refs/review-report/. Allow them there, or pass --remote with one that does; \`git remote -v\` lists them.`;
  if (/\[remote rejected\]/.test(refusals))
    return `A hook or a branch rule on ${remote} refused the push, for the reason above. Meet that rule, or have it changed.`;
  if (refusals) return `${remote} has changed. See how with \`git fetch ${shellWord(remote)}\`.`;
  if (
    /^error: failed to push some refs/m.test(output) &&
    !/^To |^fatal: the remote end hung up/m.test(output)
  )
    return "Your pre-push hook refused the push, for the reason above. Mend what it reports; `git rev-parse --git-path hooks/pre-push` shows where it is. If it refuses the report itself, as a gate does a blocked one, have it pass when REVIEW_REPORT_PUSHING is set.";
  const byRefHook = refHookHint(output);
  if (byRefHook) return byRefHook;
  if (
    /could not read (?:Username|Password)|Authentication failed|Permission denied \(|Host key verification|error: 40[13]/.test(
      output,
    )
  )
    return `The remote did not accept your credentials, and no password is asked for on the terminal. Set up a credential helper or an SSH agent, so that ${probe} works without one, and check that you may push there.`;
  return `Check the connection and the remote's address with ${probe}.`;
}

export function remoteFailure(command: string, remote: string, cause: unknown): ReviewReportError {
  const output = maskCredentials(messageOf(cause));
  const reason = output
    .split("\n")
    .filter((line) => line.trim() !== "" && !line.startsWith("hint:"))
    .map((line) => line.trim());
  return new ReviewReportError("remote_failed", `git ${command} with ${remote} failed: ${reason.join(" ")}`, {
    hint: hintFor(output, remote),
    cause,
  });
}
