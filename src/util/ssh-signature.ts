// OpenSSH's signatures of files, as `ssh-keygen -Y sign` writes them. OpenSSH's PROTOCOL.sshsig has the format.

import { createPublicKey, hash, type JsonWebKey, type KeyObject, verify } from "node:crypto";

const MAGIC = Buffer.from("SSHSIG");
const ARMOUR = /^\s*-----BEGIN SSH SIGNATURE-----\s+([A-Za-z0-9+/=\s]+)-----END SSH SIGNATURE-----\s*$/;

/** Far more than the signature of the largest RSA key takes. */
const MOST_BYTES = 16 * 1024;

/** OpenSSH refuses smaller RSA keys too. */
const LEAST_RSA_BITS = 1024;

const CURVES = new Map([
  ["nistp256", { crv: "P-256", bytes: 32, digest: "sha256" }],
  ["nistp384", { crv: "P-384", bytes: 48, digest: "sha384" }],
  ["nistp521", { crv: "P-521", bytes: 66, digest: "sha512" }],
]);

const RSA_DIGESTS = new Map([
  ["rsa-sha2-256", "sha256"],
  ["rsa-sha2-512", "sha512"],
]);

/** The first strings of SSH's wire format, each after its length, and the bytes that follow. It throws on too few. */
function fieldsIn(bytes: Buffer, count: number): Buffer[] {
  const fields: Buffer[] = [];
  let at = 0;
  while (fields.length < count) {
    const end = at + 4 + bytes.readUInt32BE(at);
    if (end > bytes.length) throw new RangeError("A field is cut off.");
    fields.push(bytes.subarray(at + 4, end));
    at = end;
  }
  return [...fields, bytes.subarray(at)];
}

function field(bytes: Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}

/** SSH gives a number a leading zero or none, as its sign needs. */
function padded(number: Buffer, bytes = number.length - Number(number[0] === 0)): Buffer {
  const digits = number.subarray(Number(number[0] === 0));
  return Buffer.concat([Buffer.alloc(bytes - digits.length), digits]);
}

type Pair = [Buffer, Buffer, Buffer];

/** Whether the inner signature, of a named algorithm, is this key's over some bytes. */
type Check = (algorithm: string, signature: Buffer, signed: Buffer) => boolean;

function keyObject(key: Record<string, string | Buffer>): KeyObject {
  const entries = Object.entries(key).map(([name, part]) => [name, part.toString("base64url")]);
  return createPublicKey({ format: "jwk", key: Object.fromEntries(entries) as JsonWebKey });
}

function rsaCheck(body: Buffer): Check | null {
  const [e, n] = fieldsIn(body, 2) as Pair;
  const key = keyObject({ kty: "RSA", e: padded(e), n: padded(n) });
  if ((key.asymmetricKeyDetails?.modulusLength ?? 0) < LEAST_RSA_BITS) return null;
  return (algorithm, signature, signed) =>
    RSA_DIGESTS.has(algorithm) && verify(RSA_DIGESTS.get(algorithm), signed, key, signature);
}

function ed25519Check(type: string, x: Buffer): Check {
  const key = keyObject({ kty: "OKP", crv: "Ed25519", x });
  return (algorithm, signature, signed) => algorithm === type && verify(null, signed, key, signature);
}

function ecdsaCheck(type: string, curveName: string, point: Buffer): Check | null {
  const curve = CURVES.get(curveName);
  if (!curve || !type.includes(curveName)) return null;
  const { crv, bytes, digest } = curve;
  const key = keyObject({ kty: "EC", crv, x: point.subarray(1, 1 + bytes), y: point.subarray(1 + bytes) });
  return (algorithm, signature, signed) => {
    const [r, s] = fieldsIn(signature, 2) as Pair;
    const joined = Buffer.concat([padded(r, bytes), padded(s, bytes)]);
    return algorithm === type && verify(digest, signed, { key, dsaEncoding: "ieee-p1363" }, joined);
  };
}

interface PublicKey {
  fingerprint: string;
  check: Check;
  /** For a key on a hardware token: the name of the application, which the token signs too. */
  application: Buffer | null;
}

function parseKey(blob: Buffer): PublicKey | null {
  const [name, body] = fieldsIn(blob, 1) as Pair;
  const type = name.toString();
  const plain = /^sk-(.+)@openssh\.com$/.exec(type)?.[1] ?? type;
  let [check, rest]: [Check | null, Buffer] = [null, body];
  if (type === "ssh-rsa") check = rsaCheck(body);
  else if (plain === "ssh-ed25519") {
    const [x, after] = fieldsIn(body, 1) as Pair;
    [check, rest] = [ed25519Check(type, x), after];
  } else if (/^ecdsa-sha2-nistp\d+$/.test(plain)) {
    const [curve, point, after] = fieldsIn(body, 2) as Pair;
    [check, rest] = [ecdsaCheck(type, curve.toString(), point), after];
  }
  const application = plain === type ? null : (fieldsIn(rest, 1)[0] as Buffer);
  const fingerprint = `SHA256:${hash("sha256", blob, "base64").replace(/=+$/, "")}`;
  return check && { fingerprint, check, application };
}

/** Anyone can write these bytes, so whatever is wrong with them only means that they prove nothing. */
function unlessMalformed<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

const keys = new Map<string, PublicKey | null>();

/** A ledger has many signatures and few keys. */
function keyIn(blob: Buffer): PublicKey | null {
  const id = blob.toString("latin1");
  if (!keys.has(id))
    keys.set(
      id,
      unlessMalformed(() => parseKey(blob)),
    );
  return keys.get(id) ?? null;
}

/** As `ssh-keygen -l` prints it. Null for anything but an Ed25519, ECDSA or RSA key, such as a certificate. */
export function keyFingerprint(base64Key: string): string | null {
  return keyIn(Buffer.from(base64Key, "base64"))?.fingerprint ?? null;
}

interface SshSignature {
  key: Buffer;
  namespace: Buffer;
  digest: Buffer;
  inner: Buffer;
}

function parseSignature(file: Buffer): SshSignature | null {
  const base64 = file.length <= MOST_BYTES ? ARMOUR.exec(file.toString("latin1"))?.[1] : undefined;
  const bytes = Buffer.from(base64 ?? "", "base64");
  if (!bytes.subarray(0, 6).equals(MAGIC) || bytes.readUInt32BE(6) !== 1) return null;
  const [key, namespace, , digest, inner, rest] = fieldsIn(bytes.subarray(10), 5);
  return key && namespace && digest && inner && rest?.length === 0 ? { key, namespace, digest, inner } : null;
}

/** Whether a file holds a signature and nothing else, good or not. */
export function isSshSignature(file: Buffer): boolean {
  return unlessMalformed(() => parseSignature(file)) !== null;
}

/** The fingerprint of the key that has signed these very bytes for this purpose. Null if the signature is bad. */
export function keyThatSigned(file: Buffer, message: Buffer, namespace: string): string | null {
  return unlessMalformed(() => {
    const parsed = parseSignature(file);
    const key = parsed && keyIn(parsed.key);
    const digest = parsed?.digest.toString() ?? "";
    if (!parsed || !key || parsed.namespace.toString() !== namespace) return null;
    if (digest !== "sha256" && digest !== "sha512") return null;

    const parts = [parsed.namespace, Buffer.alloc(0), parsed.digest, hash(digest, message, "buffer")];
    const signed = Buffer.concat([MAGIC, ...parts.map(field)]);
    const [algorithm, signature, flagsAndCounter] = fieldsIn(parsed.inner, 2) as Pair;
    if (flagsAndCounter.length !== (key.application ? 5 : 0)) return null;
    const sha256 = (bytes: Buffer): Buffer => hash("sha256", bytes, "buffer");
    const whole = key.application
      ? Buffer.concat([sha256(key.application), flagsAndCounter, sha256(signed)])
      : signed;
    return key.check(algorithm.toString(), signature, whole) ? key.fingerprint : null;
  });
}
