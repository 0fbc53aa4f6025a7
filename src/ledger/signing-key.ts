// The key that signs new records. `ssh-keygen` does the signing, so a key may be in a file, an agent or a token.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { KEY_VARIABLE } from "../git/process.js";
import type { Repository } from "../git/repository.js";
import { temporaryFolder } from "../git/scratch.js";
import { runKeygen } from "../git/ssh-keygen.js";
import { SIGNATURE_NAMESPACE, signaturePath, signingKeyOf } from "../records/signature.js";
import { invalidValue } from "../util/errors.js";
import { shellWord, shorten } from "../util/text.js";
import { waitingFor } from "../util/waiting.js";

export interface SigningOptions {
  /** An SSH key's file. Default: `REVIEW_REPORT_SIGNING_KEY`, else Git's SSH key when commits are signed. */
  sign?: string;
}

export interface SigningKey {
  /** A file, or for Git's key perhaps a public key itself, whose private half an agent holds. */
  key: string;
  /** Where it was named. */
  source: "--sign" | typeof KEY_VARIABLE | "user.signingkey";
}

const LITERAL = /^(?:key::|(?=ssh-\S+ ))/;
const MAKE_ONE = "Name the file of an SSH private key. `ssh-keygen -t ed25519 -f FILE` makes one.";

function fromHome(path: string): string {
  return path.replace(/^~(?=[/\\])/, homedir());
}

/** A key that the user has named must be there, or they would get an unsigned record without knowing. */
export function namedKey(repo: Repository, { sign }: SigningOptions): SigningKey | null {
  const [source, named] =
    sign === undefined ? ([KEY_VARIABLE, process.env[KEY_VARIABLE]] as const) : (["--sign", sign] as const);
  if (named === undefined || (named === "" && sign === undefined)) return null;
  const key = resolve(repo.layout.cwd, fromHome(named));
  if (named.trim() !== "" && existsSync(key)) return { key, source };
  // The value may be the secret itself, in any encoding.
  const message = /\s.*\s|^.{200}/s.test(named)
    ? "must name a key's file, and not hold the key"
    : `"${named}" is not a file`;
  throw invalidValue(source, message, MAKE_ONE);
}

/** The key that is named, else Git's own. */
export async function signingKey(repo: Repository, named: SigningKey | null): Promise<SigningKey | null> {
  if (named) return named;
  const config = await repo.config();
  const key = config.get("gpg.format") === "ssh" && config.get("user.signingkey");
  if (!key || !(await repo.isEnabled("commit.gpgsign"))) return null;
  const top = repo.layout.root ?? repo.layout.cwd;
  return { key: LITERAL.test(key) ? key : resolve(top, fromHome(key)), source: "user.signingkey" };
}

function fileOf(repo: Repository, { key }: SigningKey): string {
  if (!LITERAL.test(key)) return key;
  const file = join(temporaryFolder(repo), "key.pub");
  writeFileSync(file, `${key.replace(LITERAL, "")}\n`);
  return file;
}

async function keygen(signer: SigningKey, args: readonly string[], program?: string): Promise<string> {
  const { stdout, failure } = await runKeygen(args, program);
  if (failure === null) return stdout;
  const unlock = `No passphrase is asked for: unlock the key first, with \`ssh-add ${shellWord(signer.key.replace(/\.pub$/, ""))}\`.`;
  const protect = `Keep others from reading it, with \`chmod 600 ${shellWord(signer.key)}\`.`;
  const hint = /too open/.test(failure) ? protect : /passphrase|agent/i.test(failure) ? unlock : MAKE_ONE;
  throw invalidValue(
    signer.source,
    `cannot sign: ${shorten(failure, 400)}`,
    /not on PATH$/.test(failure) ? "Install OpenSSH's client, which `ssh -V` then shows." : hint,
  );
}

/** It needs no passphrase. */
export async function fingerprintOfKey(repo: Repository, signer: SigningKey): Promise<string> {
  const listed = await keygen(signer, ["-l", "-E", "sha256", "-f", fileOf(repo, signer)]);
  return /SHA256:\S+/.exec(listed)?.[0] ?? "";
}

/** The signature of a record's bytes, and the fingerprint of its key. */
export async function signRecord(
  repo: Repository,
  signer: SigningKey,
  bytes: Buffer,
): Promise<{ bytes: Buffer; key: string }> {
  const program = signer.source === "user.signingkey" && (await repo.config()).get("gpg.ssh.program");
  const file = join(temporaryFolder(repo), "record");
  writeFileSync(file, bytes);
  const args = ["-Y", "sign", "-n", SIGNATURE_NAMESPACE, "-f", fileOf(repo, signer), file];
  await waitingFor(
    "the record's signature; a hardware key may want a touch",
    keygen(signer, args, program ? fromHome(program) : undefined),
  );
  // Windows' OpenSSH writes other line ends, which Git may convert.
  const signature = Buffer.from(readFileSync(signaturePath(file), "latin1").replaceAll("\r\n", "\n"));
  const key = signingKeyOf(signature, bytes);
  if (key) return { bytes: signature, key };
  throw invalidValue(signer.source, "is not a plain Ed25519, ECDSA or RSA key", MAKE_ONE);
}
