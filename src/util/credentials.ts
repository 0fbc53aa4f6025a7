/**
 * Finds secrets in text, and masks them. A secret is known in three ways:
 *
 * - by its shape, as a GitHub token is;
 * - by the name that it is given, as in `DB_PASSWORD = "…"`;
 * - by its value, once that has been met in the environment or in the reviewed files.
 *
 * Only the value is masked, and every line stays a line, so a text still says where the secret is.
 * Every repeat in a pattern is bounded, since an open one overflows the stack on megabytes of text.
 */

import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { type SecretSpan, secretlintSpans } from "./secretlint.js";

export const MASK = "[masked]";

/** The shapes that secretlint lacks, or knows only whole and at one length. */
const SHAPES: [sort: string, pattern: RegExp][] = [
  [
    "a private key",
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----(?:(?:[\s"',+-]|\\[rn]){0,40}(?:[A-Za-z0-9+/=]{12,8000}|[A-Za-z-]{4,9}: [\w ,./-]{1,80})){1,400}/g,
  ],
  ["a GitHub token", /\b(?:gh[pousr]_[A-Za-z0-9]{30,8000}|github_pat_\w{40,8000})/g],
  ["a GitLab token", /\bglpat-[\w-]{20,8000}/g],
  ["an API key", /(?<![\w-])sk-(?:(?:ant|proj|svcacct)-[\w-]{20,8000}|[A-Za-z0-9]{32,8000})/g],
  ["a Stripe key", /\b[rs]k_live_[A-Za-z0-9]{16,8000}/g],
  ["a Google API key", /\bAIza[\w-]{35}/g],
  ["a signed web token", /(?<![\w-])eyJ[\w-]{10,8000}\.eyJ[\w-]{10,8000}\.[\w-]{16,8000}/g],
  [
    "a password in a URL",
    /:\/\/[^\s/:@]{0,100}:(?!(?:pass(?:word)?|redacted|\[masked\])@)(?<value>[^\s/@$<{*]{3,200})(?=@)/dgi,
  ],
  ["an authorization header", /\b(?:Bearer|Basic) (?<value>(?=[\w.~+/-]{0,40}\d)[\w.~+/-]{16,8000}={0,2})/dg],
];

const PASSWORD_NAME =
  "pass(?:word|wd|phrase)|(?<=_|db|admin|root|user|mail|smtp|ftp|sql)(?:pass|pwd?)|secret";
const KEY_NAME =
  "token|credentials?|(?:api|access|secret|private|auth|signing|encryption|client|license|master|app)[_.-]?key(?:_base)?";
const SECRET_NAME = new RegExp(`(?:${PASSWORD_NAME}|${KEY_NAME}|_key)$`, "i");

// An assignment is a name, what closes the name, a sign and a value, as in `config["password"] = "…"`.
const NAME = `(?:(?<password>${PASSWORD_NAME})|${KEY_NAME})`;
/** A closing quote, a closing bracket, or a type such as `: string`. */
const NAME_END = String.raw`(?:\\?["'\x60])?\]?(?:: ?&?str(?:ing)?| string)?`;
const SIGNS = [
  // env.TOKEN || "…"
  String.raw`\)?[ \t]{0,20}(?:\|\||\?\?|\?:| or )[ \t]{0,20}(?=["'])`,
  // getenv("TOKEN", "…")
  String.raw`(?<=(?:env|environ\.get|ENV\.fetch)\(["']\w{1,80}["']), ?(?:default=)?(?=["'])`,
  // The shell's default for a variable.
  ":-",
  // A plain assignment, a key of a map, or a comparison.
  String.raw`[ \t]{0,20}(?::=|=>|[=!]?==?|:)[ \t]{0,20}`,
];
const QUOTED_VALUE = String.raw`[br]?(?<quote>\\?["'])(?<quoted>[^\n]{1,2000}?)\k<quote>`;
const BARE_VALUE = String.raw`(?<bare>[^\s"'\x60,;()<>{}[\]|\\]{4,2000})(?![^\s"'\x60,;)}\]])`;
/** The sign and the value are in a lookahead, so that an assignment inside the value is found too. */
const ASSIGNMENT = new RegExp(
  `${NAME}${NAME_END}(?=(?<sign>${SIGNS.join("|")})(?:${QUOTED_VALUE}|${BARE_VALUE}))`,
  "dgi",
);

/** It stands for a secret that is kept elsewhere, or is code. Masking code would hide it from the reviewers. */
const STAND_IN = /^[$<%{[]|\$[{(]|[#{]\{|`|^[*.…x_-]*$|["'] ?[+,]|^ ?[+,] |\*\/|\/\*|\w\(.*\)/i;
/** A package may have "password" in its name. */
const VERSION = /^[~^>=]{0,2}\d+\.\d+\.\d+$/;
const NAMES_ITSELF = /(?:^|[\s_.:-])(?:pass(?:word|wd|phrase)?|secret|token|key)s?(?:$|[\s_.:-])/i;

function isAssignedSecret(
  name: string,
  { password, sign = "", quoted, bare }: Record<string, string>,
): boolean {
  const value = quoted ?? bare ?? "";
  const hasDigit = /\d/.test(value);
  if (value.length < 4 || STAND_IN.test(value) || VERSION.test(value)) return false;
  if (NAMES_ITSELF.test(value) && !hasDigit) return false;
  // Words with spaces after a colon are nearly always a label or a message.
  if (/\s/.test(value)) return Boolean(password) && !sign.includes(":") && !/[.!?:]\s*$/.test(value);
  const isRandom = value.length >= 20 || (hasDigit && value.length >= 8);
  if (quoted !== undefined) return Boolean(password) || isRandom;
  const isVariable = sign === "=" && name === name.toUpperCase();
  if (isVariable) return Boolean(password) || isRandom;
  // Without quotes it may as well be a name in the code, such as `config.password2`.
  const isName = /^[a-z_]+\d{0,3}[a-z_]*(?:[.?!]{1,2}\w*)*$/i.test(value);
  return !isName && hasDigit && /[a-z]/i.test(value) && value.length >= 8;
}

function spansIn(text: string): SecretSpan[] {
  const spans = secretlintSpans(text);
  for (const [sort, pattern] of SHAPES)
    for (const { 0: whole, index, indices } of text.matchAll(pattern)) {
      const [start, end] = indices?.groups?.value ?? [index, index + whole.length];
      spans.push({ start, end, sort });
    }
  for (const { 0: whole, groups = {}, indices } of text.matchAll(ASSIGNMENT)) {
    const [start, end] = indices?.groups?.quoted ?? indices?.groups?.bare ?? [0, 0];
    if (isAssignedSecret(/^[\w.-]*/.exec(whole)?.[0] ?? "", groups))
      spans.push({ start, end, sort: "a password or key" });
  }
  return spans;
}

/** Whether a value could be masked wherever it stands without hiding code or ordinary words, as `postgres` or `8080` would. */
function isDistinctive(value: string): boolean {
  const isWords = /^(?:[A-Z]?[a-z_./-]*|[A-Z_]*|[\d.]*)$/.test(value);
  return value.length >= 6 && !/[\s();]/.test(value) && (!isWords || /^[a-z0-9]{16,}$/.test(value));
}

/** A file that exists to hold secrets, unless it is only an example of one. */
export function isSecretsFile(path: string): boolean {
  const names =
    /(?:^|\/)(?:\.env(?:\.[^/]*)?|[^/]*\.env|\.envrc|\.netrc|\.pgpass|\.git-credentials|id_(?:rsa|dsa|ecdsa|ed25519)|[^/]*\.(?:p12|pfx|jks|keystore))$/i;
  return names.test(path) && !/(?:example|sample|template|dist|defaults?)(?:\.env)?$/i.test(path);
}

/** The secrets in a file, or in its patch, that are worth looking for in other texts. */
export function secretsIn(path: string, text: string): string[] {
  const settings = isSecretsFile(path) ? text.matchAll(/^[+\- ]?(?:export )?\w+ ?= ?["']?([^\s"']+)/gm) : [];
  return [
    ...spansIn(text).map(({ start, end }) => text.slice(start, end)),
    ...Array.from(settings, ([, value = ""]) => value).filter((value) => !/^\w+:\/\/|^\$/.test(value)),
  ].filter(isDistinctive);
}

/** The values of the variables whose names say that they are secret. One that only names a key's file is none. */
export function environmentSecrets(): string[] {
  return Object.entries(process.env)
    .flatMap(([name, value = ""]) => (SECRET_NAME.test(name) && !/^GIT_CONFIG_/.test(name) ? value : []))
    .filter((value) => !/^(?:.{0,3}|true|false)$/is.test(value) && !(isAbsolute(value) && existsSync(value)));
}

/** What sort of secret the text holds, if any. */
export function findCredential(text: string): string | undefined {
  return spansIn(text)[0]?.sort;
}

export type Masker = (text: string) => string;

/** Masks the secrets that a text shows by itself, the environment's, and these `known` values. */
export function maskerOf(known: readonly string[] = []): Masker {
  const values = [...new Set([...known, ...environmentSecrets().filter(isDistinctive)])];
  const literals = values
    .sort((left, right) => right.length - left.length)
    .map((value) =>
      value
        .slice(0, 8000)
        .replace(/[^\w]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`),
    );
  const anyKnown = new RegExp(`(?<![A-Za-z0-9])(?:${literals.join("|")})(?![A-Za-z0-9])`, "g");
  return (text) => {
    const spans = spansIn(text);
    for (const { 0: value, index } of values.length > 0 ? text.matchAll(anyKnown) : [])
      spans.push({ start: index, end: index + value.length, sort: "" });
    let [shown, from] = ["", 0];
    for (const { start, end } of spans.sort((left, right) => left.start - right.start)) {
      if (end <= from) continue;
      if (start >= from) shown += text.slice(from, start) + MASK;
      // In a patch, the first character of a line says whether it is added or removed.
      const lineStarts = text.slice(Math.max(start, from), end).match(/\n[+\- ]?/g) ?? [];
      shown += lineStarts.map((lineStart) => lineStart + MASK).join("");
      from = end;
    }
    return shown + text.slice(from);
  };
}

export function maskCredentials(text: string): string {
  return masked(text);
}

const ID_KEYS = ["id", "finding", "candidate"];

function mapTexts<T>(value: T, change: Masker): T {
  return JSON.parse(JSON.stringify(value), (key, part: unknown) => {
    if (typeof part !== "string") return part;
    // An id may hold no brackets.
    return ID_KEYS.includes(key) ? change(part).replaceAll(MASK, "masked") : change(part);
  });
}

/** A copy of a JSON value with every text in it masked. A secret that one part shows by name is masked in all. */
export function masked<T>(value: T, mask: Masker = maskerOf()): T {
  if (value === undefined) return value;
  const shown: string[][] = [];
  const once = mapTexts(value, (text) => {
    const hidden = mask(text);
    if (hidden !== text) shown.push(secretsIn("", text));
    return hidden;
  });
  const repeatable = shown.flat();
  return repeatable.length > 0 ? mapTexts(once, maskerOf(repeatable)) : once;
}
