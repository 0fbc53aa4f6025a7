/**
 * What passes between the jobs. The first issues a ticket for one review, and the reviewer hands back a sealed answer.
 *
 * Whoever can read a run can fetch its files, and whoever can push can cancel it. If an author could read the answer before
 * it is recorded, they could cancel each blocker and ask again. So only the holder of the signing key can open it.
 */

import {
  createCipheriv,
  createDecipheriv,
  createPrivateKey,
  createPublicKey,
  diffieHellman,
  hkdfSync,
  type KeyObject,
  randomBytes,
} from "node:crypto";
import * as z from "zod";
import { requireSchema } from "../util/schema-check.js";
import { jsonIn } from "../util/text.js";
import { SET_UP } from "./environment.js";
import { TICKET } from "./names.js";

const ticketForm = z.strictObject({
  number: z.int(),
  head: z.string(),
  base: z.string(),
  baseCommit: z.string(),
  goal: z.string(),
  supersedes: z.array(z.string()),
  /** The heads of the earlier reviews, so that only what is new is read. */
  reviewed: z.array(z.string()),
  /** The public halves of the signing key, and of the key that seals the answer. */
  signer: z.string(),
  seal: z.string(),
});

export type Ticket = z.infer<typeof ticketForm>;

export function ticketText(ticket: Ticket): string {
  return Buffer.from(JSON.stringify(ticket)).toString("base64url");
}

export function readTicket(text: string): Ticket {
  return requireSchema(ticketForm, jsonIn(Buffer.from(text, "base64url").toString()), TICKET, SET_UP);
}

/** What comes before the 32 bytes of an X25519 key in PKCS #8. */
const PRIVATE_START = Buffer.from("302e020100300506032b656e04220420", "hex");
const [PUBLIC_BYTES, TAG_BYTES] = [44, 16];
/** An answer is padded to a multiple of this, so that its size tells little. */
const BLOCK_BYTES = 2 ** 18;
/** Each key seals one answer only. */
const NONCE = Buffer.alloc(12);

function derived(secret: Buffer | string, purpose: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "", `review-report: ${purpose}`, 32));
}

function privateKey(secret: Buffer | string): KeyObject {
  const key = Buffer.concat([PRIVATE_START, derived(secret, "seal")]);
  return createPrivateKey({ key, format: "der", type: "pkcs8" });
}

function publicHalf(key: KeyObject): Buffer {
  return createPublicKey(key).export({ format: "der", type: "spki" });
}

function sharedKey(own: KeyObject, other: Buffer): Buffer {
  const publicKey = createPublicKey({ key: other, format: "der", type: "spki" });
  return derived(diffieHellman({ privateKey: own, publicKey }), "answer");
}

export function sealOf(signingKey: string): string {
  return publicHalf(privateKey(signingKey)).toString("base64url");
}

export function seal(ticket: Ticket, answer: object): Buffer {
  const own = privateKey(randomBytes(32));
  const cipher = createCipheriv("aes-256-gcm", sharedKey(own, Buffer.from(ticket.seal, "base64url")), NONCE);
  cipher.setAAD(Buffer.from(ticketText(ticket)));
  const text = Buffer.from(JSON.stringify(answer));
  const padded = Buffer.concat([text, Buffer.alloc(BLOCK_BYTES - (text.length % BLOCK_BYTES), " ")]);
  return Buffer.concat([publicHalf(own), cipher.update(padded), cipher.final(), cipher.getAuthTag()]);
}

/** Undefined for anything but an answer to this very ticket. */
export function unseal(ticket: Ticket, signingKey: string, sealed: Buffer): unknown {
  try {
    const key = sharedKey(privateKey(signingKey), sealed.subarray(0, PUBLIC_BYTES));
    const cipher = createDecipheriv("aes-256-gcm", key, NONCE, { authTagLength: TAG_BYTES });
    cipher.setAAD(Buffer.from(ticketText(ticket))).setAuthTag(sealed.subarray(-TAG_BYTES));
    const text = [cipher.update(sealed.subarray(PUBLIC_BYTES, -TAG_BYTES)), cipher.final()];
    return JSON.parse(Buffer.concat(text).toString());
  } catch {
    return undefined;
  }
}
