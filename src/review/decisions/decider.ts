// Whose decision a record is.

import * as z from "zod";
import type { Ledger } from "../../ledger/ledger.js";
import { isRuled, ownKey, ownName } from "../../ledger/team-policy.js";
import type { HostUser } from "../../records/decisions/schema.js";
import { hostUserSchema } from "../../records/decisions/schema.js";
import type { Annex } from "../../records/schema.js";
import { nonBlank, requireSchema } from "../../util/schema-check.js";
import { foldText } from "../../util/text.js";
import { ownIdentity } from "../target/authors.js";

export interface DeciderOptions {
  /** The person who answers for this. It is only a claim. Default: the name that the signers file has for the key. */
  owner?: string;
  /** For a key that `host_signers` names: the host's user who decided, and who wrote the change, as `@login`. */
  onBehalfOf?: HostUser & { authors: readonly string[] };
}

const onBehalfSchema = hostUserSchema.extend({ login: nonBlank, authors: z.array(nonBlank).min(1) });

export interface Decider {
  owner: string | undefined;
  /** What the annex says of them, given who wrote the change by Git's account. */
  notes(authors: readonly string[] | undefined): Pick<Annex, "authors" | "host_user" | "key">;
}

function addressIn(identity: string): string {
  return foldText(identity.replace(/^.*</s, ""));
}

export async function deciderOf(ledger: Ledger, { owner, onBehalfOf }: DeciderOptions): Promise<Decider> {
  const hint = "Give { login, role, authors }, as docs/reference/library.md describes.";
  const user = onBehalfOf && requireSchema(onBehalfSchema, onBehalfOf, "onBehalfOf", hint);
  const host_user = user && {
    login: user.login.replace(/^@/, ""),
    role: user.role,
    ...(user.source && { source: user.source }),
  };
  // Two people may say the very same, and their records must still differ.
  const key = ((await isRuled(ledger)) && (await ownKey(ledger))) || undefined;
  const logins = user?.authors.map((login) => `@${login.replace(/^@/, "")}`);
  const name = await ownName(ledger);
  const signer = !user && key && name;
  const address = signer && addressIn(await ownIdentity(ledger.repo));
  // The signers file may have another name for the person whose commits these are.
  const aliases = (authors: readonly string[]): string[] =>
    logins ?? (signer && authors.some((author) => addressIn(author) === address) ? [signer] : []);
  return {
    owner: owner ?? (host_user ? `@${host_user.login}` : (name ?? undefined)),
    notes: (authors) => ({
      authors: authors ? [...authors, ...aliases(authors)] : logins,
      host_user,
      key,
    }),
  };
}
