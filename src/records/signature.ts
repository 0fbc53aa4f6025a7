// A record's signature is a file beside it, so that it goes wherever the record does.

import { keyThatSigned } from "../util/ssh-signature.js";
import { layoutOf } from "./registry.js";

/** What the signature is for. One that was made for anything else, such as a commit, is no signature of a record. */
export const SIGNATURE_NAMESPACE = "review-report";

const SUFFIX = ".sig";

export function signaturePath(recordPath: string): string {
  return recordPath + SUFFIX;
}

/** The path of the record that a file would be the signature of. Null when it is not named like one. */
export function signedPath(path: string): string | null {
  const record = path.endsWith(`.md${SUFFIX}`) ? path.slice(0, -SUFFIX.length) : null;
  return record && layoutOf(record).read(record) ? record : null;
}

/** The fingerprint of the key that signed a record's bytes, or null. */
export function signingKeyOf(signature: Buffer, record: Buffer): string | null {
  return keyThatSigned(signature, record, SIGNATURE_NAMESPACE);
}
