import { unlessFailing } from "../../util/errors.js";
import type { Ledger } from "../ledger.js";
import { type SigningKey, signingKey, signRecord } from "../signing-key.js";
import { isRuled } from "../team-policy.js";
import type { NewSignature } from "./retain.js";

/** Git's key is only a default. Where no rule asks for more, its signature on the commit will do. */
export async function signatureFor(
  ledger: Ledger,
  named: SigningKey | null,
  bytes: Buffer,
): Promise<NewSignature | null> {
  const key = await signingKey(ledger.repo, named);
  const signing = key && signRecord(ledger.repo, key, bytes);
  return named || !signing || (await isRuled(ledger))
    ? signing
    : unlessFailing("invalid_input", signing, null);
}

/** Throws what signing a record would, before anything is spent on that record. */
export function trySigning(
  ledger: Ledger,
  named: SigningKey | null = ledger.key,
): Promise<NewSignature | null> {
  return signatureFor(ledger, named, Buffer.from("trial\n"));
}
