// What `init --team --with AGENT` adds: CI's key, and a policy under which only that key's reviews count.

import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { CI_SIGNER } from "../ci/names.js";
import type { Repository } from "../git/repository.js";
import { runKeygen } from "../git/ssh-keygen.js";
import { isSameName, roleIn } from "../settings/people.js";
import { PIN_FOLDER, type Rule, type Settings } from "../settings/settings.js";
import { parseSigners } from "../settings/signers.js";
import { invalidValue } from "../util/errors.js";
import { makeFolder, readIfFile } from "../util/files.js";
import { looseText } from "../util/input.js";
import { ciKeyFile } from "./host/needs.js";
import { type Rewrite, withLines } from "./init-files.js";

const SIGNERS_FILE = `${PIN_FOLDER}/signers`;
const TEAM_RULE: Rule = { paths: ["*"], reviewed_by: [CI_SIGNER], decided_by: ["role:write"] };

const namesCi = (names: readonly string[]): boolean => names.some((name) => isSameName(name, CI_SIGNER));

const namesUsers = (names: readonly string[]): boolean =>
  names.some((name) => name.startsWith("@") || roleIn(name));

/** The settings to put in. A team's own rules come later, and so stand. */
export function teamKeys({ allowed_signers, host_signers, rules }: Settings): Partial<Settings> {
  const hasRule = rules.some(
    ({ paths, reviewed_by = [], decided_by = [] }) =>
      paths.includes("*") && namesCi(reviewed_by) && namesUsers(decided_by),
  );
  return {
    ...(allowed_signers === null && { allowed_signers: SIGNERS_FILE }),
    ...(!namesCi(host_signers) && { host_signers: [...host_signers, CI_SIGNER] }),
    ...(!hasRule && { rules: [TEAM_RULE, ...rules] }),
  };
}

/** Where a team's own rules keep CI or the host's users out. */
export function teamWarnings({ rules }: Settings): string[] {
  return rules.flatMap(({ reviewed_by, decided_by }, index) => [
    ...(reviewed_by && !namesCi(reviewed_by)
      ? [`Rule ${index + 1} does not let ${CI_SIGNER} review, so CI cannot review a change to its files.`]
      : []),
    ...(decided_by && !namesUsers(decided_by)
      ? [
          `Rule ${index + 1} names no login or role, so a comment decides for its files only if the signers file has that @LOGIN beside the person's name.`,
        ]
      : []),
  ]);
}

/** The key stays until the host has it, so a second `init` takes the same one. */
async function publicKey(repo: Repository): Promise<string> {
  const file = ciKeyFile(repo);
  makeFolder(dirname(file));
  const made = existsSync(file)
    ? null
    : await runKeygen(["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file]);
  rmSync(`${file}.pub`, { force: true });
  const { stdout, failure } = made?.failure ? made : await runKeygen(["-y", "-P", "", "-f", file]);
  if (failure === null) return stdout.trim();
  throw invalidValue(
    "--team",
    `needs a key for CI: ${failure}`,
    "Install OpenSSH's client, and run the same command again.",
  );
}

function isCiLine(line: string): boolean {
  return parseSigners(line).signers.some(({ names }) => namesCi(names));
}

/** A key that the signers file has for CI already stays, unless a new one is asked for. */
export async function signersWithCi(
  repo: Repository,
  { allowed_signers }: Settings,
  wantsNewKey = false,
): Promise<[string, Rewrite]> {
  const path = allowed_signers ?? SIGNERS_FILE;
  const lines = looseText(readIfFile(join(repo.root, path)) ?? Buffer.alloc(0)).split(/(?<=\n)/);
  if (lines.some(isCiLine) && !wantsNewKey) return [path, (before) => before];
  if (wantsNewKey) rmSync(ciKeyFile(repo), { force: true });
  const others = Buffer.from(lines.filter((line) => !isCiLine(line)).join(""));
  const withKey = withLines([`${CI_SIGNER} ${await publicKey(repo)}`]);
  return [path, () => withKey(others)];
}
