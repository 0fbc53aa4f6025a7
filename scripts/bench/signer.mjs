// Signs as `ssh-keygen -Y sign` does with an Ed25519 key, without a process for each record.
import { generateKeyPairSync, hash, sign } from "node:crypto";
import { product } from "./product.mjs";

const [TYPE, MAGIC] = ["ssh-ed25519", Buffer.from("SSHSIG")];
const HEADER = ["review-report", "", "sha512"];

function fields(...parts) {
  const withLength = (bytes) => [Buffer.of(0, 0, bytes.length >> 8, bytes.length & 255), bytes];
  return Buffer.concat(parts.flatMap((part) => withLength(Buffer.from(part))));
}

/** `policy` has the files under which only this key's reviews count. */
export function newSigner() {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const key = fields(TYPE, Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url"));
  const settings = { allowed_signers: "signers", rules: [{ paths: ["*"], reviewed_by: ["ci"] }] };
  return {
    policy: [
      [product.SETTINGS_FILE, JSON.stringify(settings)],
      ["signers", `ci ${TYPE} ${key.toString("base64")}\n`],
    ],
    sign(bytes) {
      const signed = Buffer.concat([MAGIC, fields(...HEADER, hash("sha512", bytes, "buffer"))]);
      const inner = fields(TYPE, sign(null, signed, privateKey));
      const whole = Buffer.concat([MAGIC, Buffer.of(0, 0, 0, 1), fields(key, ...HEADER, inner)]);
      const lines = whole.toString("base64").match(/.{1,70}/g);
      return Buffer.from(`-----BEGIN SSH SIGNATURE-----\n${lines.join("\n")}\n-----END SSH SIGNATURE-----\n`);
    },
  };
}
