import { execFileSync } from "node:child_process";
import { generateKeyPairSync, hash, sign } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isSshSignature, keyFingerprint, keyThatSigned } from "../../../src/util/ssh-signature.js";
import { keyOf, signedBy } from "../../support/keys.js";
import { scratch } from "../../support/repo.js";

const MESSAGE = Buffer.from("A record.\n");
const signerOf = (signature, message = MESSAGE) => keyThatSigned(signature, message, "review-report");
const armoured = (bytes) =>
  Buffer.from(`-----BEGIN SSH SIGNATURE-----\n${bytes.toString("base64")}\n-----END SSH SIGNATURE-----\n`);
const bytesOf = (signature) => Buffer.from(String(signature).replace(/-----.*/g, ""), "base64");

test.each(["ed25519 256", "ecdsa 256", "ecdsa 384", "ecdsa 521", "rsa 2048"])(
  "ssh-keygen's signature by %s is good for its own bytes and purpose",
  (kind) => {
    const [name, [type, bits]] = [kind.replace(" ", ""), kind.split(" ")];
    const [fingerprint] = /SHA256:\S+/.exec(
      execFileSync("ssh-keygen", ["-lf", keyOf(name, "-t", type, "-b", bits)]),
    );
    // ECDSA's numbers differ in length from one signature to the next.
    for (const digest of ["sha256", "sha512", "sha256", "sha512"])
      expect(signerOf(signedBy(name, MESSAGE, "review-report", "-O", `hashalg=${digest}`))).toBe(fingerprint);

    const signature = signedBy(name, MESSAGE);
    expect(signerOf(Buffer.from(String(signature).replaceAll("\n", "\r\n")))).toBe(fingerprint);
    expect(signerOf(signature, Buffer.from("Another record.\n"))).toBe(null);
    expect(signerOf(signedBy(name, MESSAGE, "git"))).toBe(null);
  },
);

test("no changed or missing byte leaves a signature good, and none throws", () => {
  const whole = bytesOf(signedBy("ci", MESSAGE));
  expect(signerOf(armoured(whole))).toMatch(/^SHA256:/);
  for (let at = 0; at < whole.length; at++) {
    const flipped = Buffer.from(whole);
    flipped[at] ^= 1;
    expect([at, signerOf(armoured(flipped)), signerOf(armoured(whole.subarray(0, at)))]).toEqual([
      at,
      null,
      null,
    ]);
  }
});

test("a file that holds more than a signature is none", () => {
  const signature = signedBy("ci", MESSAGE);
  const others = [
    `${signature}rm -rf /\n`,
    `run();\n${signature}`,
    armoured(Buffer.concat([bytesOf(signature), MESSAGE])),
    "",
  ];
  expect([signature, ...others].map((file) => isSshSignature(Buffer.from(file)))).toEqual([
    true,
    false,
    false,
    false,
    false,
  ]);
});

const field = (part) =>
  Buffer.concat([Buffer.of(0, 0, part.length >> 8, part.length & 255), Buffer.from(part)]);
const fields = (...parts) => Buffer.concat(parts.map(field));

test("an RSA key that is small enough to break is no key", () => {
  const isKey = (modulusLength) => {
    const { e, n } = generateKeyPairSync("rsa", { modulusLength }).publicKey.export({ format: "jwk" });
    const blob = fields("ssh-rsa", ...[e, n].map((part) => Buffer.from(part, "base64url")));
    return keyFingerprint(blob.toString("base64")) !== null;
  };
  expect([512, 1024].map(isKey)).toEqual([false, true]);
});

test("a hardware token's signature is good here exactly as it is to ssh-keygen", () => {
  const sha256 = (bytes) => hash("sha256", bytes, "buffer");
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const type = "sk-ssh-ed25519@openssh.com";
  const key = fields(type, Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url"), "ssh:");
  const [header, touched] = [["review-report", "", "sha512"], Buffer.of(1, 0, 0, 0, 7)];
  const signed = Buffer.concat([Buffer.from("SSHSIG"), fields(...header, hash("sha512", MESSAGE, "buffer"))]);
  const inner = fields(
    type,
    sign(null, Buffer.concat([sha256("ssh:"), touched, sha256(signed)]), privateKey),
  );
  const fileWith = (flags) =>
    armoured(
      Buffer.concat([Buffer.from("SSHSIG\0\0\0\x01"), fields(key, ...header, Buffer.concat([inner, flags]))]),
    );

  keyOf("ci");
  const file = join(scratch(), "record.sig");
  writeFileSync(file, fileWith(touched));
  const said = execFileSync("ssh-keygen", ["-Y", "check-novalidate", "-n", "review-report", "-s", file], {
    input: MESSAGE,
  });
  expect(String(said)).toContain(signerOf(fileWith(touched)));
  expect(signerOf(fileWith(touched))).toBe(keyFingerprint(key.toString("base64")));
  expect(signerOf(fileWith(Buffer.of(1, 0, 0, 0, 8)))).toBe(null);
});
