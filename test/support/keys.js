// SSH keys for tests. Each is made once for a run of a worker.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { needs } from "./programs.js";

export const SIGNERS = ".review-report/signers";

let folder;

/** The file of someone's private key. `flags` are ssh-keygen's, for its first use. */
export function keyOf(name, ...flags) {
  needs("ssh-keygen");
  folder ??= mkdtempSync(join(process.env.TEST_SANDBOX ?? tmpdir(), "rr-keys-"));
  const file = join(folder, name);
  if (!existsSync(file))
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file, ...flags]);
  return file;
}

export function publicKeyOf(name) {
  return readFileSync(`${keyOf(name)}.pub`, "utf8").trim();
}

/** A line for each of these, under their own name. */
export function signersFile(...names) {
  return names.map((name) => `${name} ${publicKeyOf(name)}\n`).join("");
}

/** What `ssh-keygen` itself makes of some bytes. */
export function signedBy(name, input, namespace = "review-report", ...flags) {
  const args = ["-Y", "sign", "-n", namespace, "-f", keyOf(name), ...flags];
  return execFileSync("ssh-keygen", args, { input, stdio: "pipe" });
}

/** Does something with that person's Git identity, since whoever has the author's cannot decide. */
export async function atDeskOf(name, work) {
  process.env.GIT_AUTHOR_EMAIL = `${name}@example.invalid`;
  try {
    return await work();
  } finally {
    delete process.env.GIT_AUTHOR_EMAIL;
  }
}
