// The signers file, in the format that `man ssh-keygen` gives under ALLOWED SIGNERS.

import { SIGNATURE_NAMESPACE } from "../records/signature.js";
import { requireNoProblems } from "../util/errors.js";
import { matchesGlob } from "../util/glob.js";
import { decodeText, readInputFile } from "../util/input.js";
import { keyFingerprint } from "../util/ssh-signature.js";

/** A line that lets a key sign records. */
export interface Signer {
  /** Its fingerprint. */
  key: string;
  /** The principals. The first is the one that is shown. */
  names: string[];
  /** When it may sign, in milliseconds. Both ends are included. */
  from: number;
  until: number;
}

const LINE =
  /^("[^"]*"|\S+)\s+(?:((?:[^\s"]|"[^"]*")+)\s+)?((?:ssh|ecdsa|sk)-\S+)\s+([A-Za-z0-9+/=]+)(?:\s|$)/;
const OPTIONS = ["cert-authority", "namespaces", "valid-after", "valid-before"];

function itemsOf(list: string): string[] {
  return list.replaceAll('"', "").split(",").filter(Boolean);
}

function allowsRecords(namespaces: string): boolean {
  const matching = itemsOf(namespaces).filter((one) =>
    matchesGlob(SIGNATURE_NAMESPACE, one.replace(/^!/, "")),
  );
  return matching.length > 0 && !matching.some((one) => one.startsWith("!"));
}

/** `YYYYMMDD[HHMM[SS]][Z]`. It is read as UTC, so that every clone gives one answer. */
function timeIn(stamp: string): number {
  const [, year, month, day, hour = "00", minute = "00", second = "00"] =
    /^"?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?(?:Z|UTC)?"?$/i.exec(stamp) ?? [];
  return Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}Z`);
}

/** A string says what is wrong. Null is a line that is sound, and is not for records. */
function parseLine(line: string): Signer | string | null {
  const [, principals, optionList = "", , base64] = LINE.exec(line) ?? [];
  if (!principals || !base64) return "is not a name followed by a public key, as in `ci ssh-ed25519 AAAA…`";
  const options = new Map(
    [...optionList.matchAll(/([^,="]+)(?:=("[^"]*"|[^,]*))?/g)].map(([, name = "", value = ""]) => [
      name.toLowerCase(),
      value,
    ]),
  );
  const unknown = [...options.keys()].find((name) => !OPTIONS.includes(name));
  if (unknown) return `has "${unknown}" where an option or the key should be; join names with a comma alone`;
  if (options.has("cert-authority") || !allowsRecords(options.get("namespaces") ?? "*")) return null;

  const key = keyFingerprint(base64);
  if (!key) return "has no whole Ed25519, ECDSA or RSA key";
  const [from = Number.NEGATIVE_INFINITY, until = Number.POSITIVE_INFINITY] = ["valid-after", "valid-before"]
    .map((name) => options.get(name))
    .map((stamp) => (stamp === undefined ? undefined : timeIn(stamp)));
  if (Number.isNaN(from) || Number.isNaN(until)) return "has a date that is not YYYYMMDD or YYYYMMDDHHMM";
  const names = itemsOf(principals).filter((name) => !name.startsWith("!"));
  return names.length > 0 ? { key, names, from, until } : null;
}

export function parseSigners(text: string): { signers: Signer[]; faults: string[] } {
  const [signers, faults]: [Signer[], string[]] = [[], []];
  for (const [at, line] of text.split(/\r\n?|\n/).entries()) {
    const parsed = /^\s*(?:#|$)/.test(line) ? null : parseLine(line.trim());
    if (typeof parsed === "string") faults.push(`line ${at + 1} ${parsed}`);
    else if (parsed) signers.push(parsed);
  }
  return { signers, faults };
}

/** A signers file that an auditor has brought. */
export interface OwnSigners {
  file: string;
  text: string;
}

export async function readOwnSigners(cwd: string, file: string): Promise<OwnSigners> {
  const hint = "Give a file with a line for each signer: a name, and then their public key.";
  const text = decodeText(await readInputFile(cwd, file, hint), file, hint);
  requireNoProblems(
    parseSigners(text).faults.map((message) => ({ path: file, message })),
    hint,
  );
  return { file, text };
}
