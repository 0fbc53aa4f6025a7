// Who a signature stands for, and whether a rule names them.

import { HOST_ROLES, type HostRole, type HostUser } from "../records/decisions/schema.js";
import { matchesGlob } from "../util/glob.js";
import { foldText } from "../util/text.js";
import type { Signer } from "./signers.js";

/** The holder of a key, or a host's user for whom a host signer speaks. */
export interface Person {
  /** What is shown, and what tells two people apart: the first principal of their key, else `@login`. */
  name: string;
  /** All that a rule may call them. */
  names: readonly string[];
  /** Set for a host's user alone. */
  role?: HostRole;
}

export function holderOf(signers: readonly Signer[], key: string): Person | null {
  const names = signers.flatMap((signer) => (signer.key === key ? signer.names : []));
  return names[0] === undefined ? null : { name: names[0], names };
}

export function isSameName(one: string, other: string): boolean {
  return foldText(one) === foldText(other);
}

/** A key that lists the login among its principals makes the two one person. */
export function hostUser(signers: readonly Signer[], { login, role }: HostUser): Person {
  const name = `@${login}`;
  const key = signers.find(({ names }) => names.some((one) => isSameName(one, name)))?.key;
  return { ...((key && holderOf(signers, key)) || { name, names: [name] }), role };
}

/** For `role:write`, `write`. Undefined for any other entry of a list. */
export function roleIn(entry: string): string | undefined {
  return /^role:\s*(.*)$/is.exec(entry)?.[1]?.toLowerCase();
}

/** A role takes in those above it. */
export function isNamed({ names, role }: Person, entry: string): boolean {
  const wanted = HOST_ROLES.indexOf(roleIn(entry) as HostRole);
  if (roleIn(entry) === undefined) return names.some((name) => isSameName(name, entry));
  return role !== undefined && wanted >= 0 && HOST_ROLES.indexOf(role) >= wanted;
}

/** An author is `Name <address>` or `@login`. A doubt counts against the person, so the start of an address is enough. */
export function isAmongAuthors({ names }: Person, authors: readonly string[]): boolean {
  const forms = authors.flatMap((author) => /^(.*?) ?<(([^@]*).*)>$/s.exec(author)?.slice(1) ?? author);
  const plain = (name: string): string => foldText(name).replace(/^@/, "");
  return names.some((name) => forms.some((form) => matchesGlob(plain(form), plain(name))));
}
