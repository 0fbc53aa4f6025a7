// The program that Git signs with, started as Git would start it: with no way to ask for a passphrase.

import { execFile } from "node:child_process";
import { systemCode } from "../util/errors.js";
import { gitEnvironment } from "./process.js";

export const SIGNING_TIMEOUT_MS = 30_000;

/** `failure` is null when it succeeded. */
export function runKeygen(
  args: readonly string[],
  program = "ssh-keygen",
): Promise<{ stdout: string; failure: string | null }> {
  return new Promise((resolve) => {
    const options = { env: gitEnvironment(), timeout: SIGNING_TIMEOUT_MS, windowsHide: true };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      const said = stderr
        .replace(/^Signing file .*$|^@.*$/gm, "")
        .replace(/\s+/g, " ")
        .trim();
      const reason =
        systemCode(error) === "ENOENT" ? `${program} is not on PATH` : said || `${program} gave no answer`;
      resolve({ stdout, failure: error && reason });
    });
    child.stdin?.end();
  });
}
