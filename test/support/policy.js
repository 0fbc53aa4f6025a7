// A repository under rules, and each person's part in it.
import { approveTarget, checkChange, decideFinding } from "../../dist/library/index.js";
import { review } from "./delivery.js";
import { atDeskOf, keyOf, SIGNERS, signersFile } from "./keys.js";
import { Repo } from "./repo.js";

export const FEE = "pay/fee.js";
export const ALL = { paths: ["*"], reviewed_by: ["ci"], decided_by: ["ann", "bob", "test"] };

/** `Repo.withChange`, whose author is `test`. All five have a key in the signers file. */
export function ruled(rules = [ALL], settings = {}, files = {}) {
  return Repo.withChange({
    settings: { allowed_signers: SIGNERS, rules, ...settings },
    files: { [SIGNERS]: signersFile("ci", "ann", "bob", "test", "dev"), [FEE]: "fee\n", ...files },
  });
}

export function reviewAs(name, repo, files = null, findings = [], options = {}) {
  return review(repo, files, findings, { sign: keyOf(name), ...options });
}

export function approveAs(name, repo, options = {}) {
  const approval = { goal: "g", rationale: "Read it.", sign: keyOf(name), ...options };
  return atDeskOf(name, () => approveTarget({ cwd: repo.dir, ...approval }));
}

export function dismissAs(name, repo, id, options = {}) {
  const decision = { id, decision: "false_positive", reason: "Not so." };
  return atDeskOf(name, () => decideFinding({ cwd: repo.dir, ...decision, sign: keyOf(name), ...options }));
}

/** What `check` says of one file. */
export async function fileIn(repo, path, options = {}) {
  return (await checkChange({ cwd: repo.dir, ...options })).files.find((file) => file.path === path);
}
