// Control characters, line separators, and the marks that reorder text on screen.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;

const UNSAFE_IN_FENCE = new RegExp(`\`|${UNPRINTABLE.source}`, "gu");

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

const PIECES_AT_ONCE = 10_000;

/** `replace` with a function first lists every match, which for a text of nothing else takes a hundred times its size. */
export function replaceEach(
  text: string,
  pattern: RegExp,
  replacement: (match: string, ...groups: (string | undefined)[]) => string,
): string {
  if (text.length < PIECES_AT_ONCE) return text.replace(pattern, replacement);
  let [done, from] = ["", 0];
  const pieces: string[] = [];
  for (const match of text.matchAll(pattern)) {
    pieces.push(text.slice(from, match.index), replacement(match[0], ...match.slice(1)));
    from = match.index + match[0].length;
    if (pieces.length >= PIECES_AT_ONCE) done += pieces.splice(0).join("");
  }
  return done + pieces.join("") + text.slice(from);
}

/** Users' text as one harmless line, for terminals and commit messages. */
export function printable(text: string): string {
  return replaceEach(text, UNPRINTABLE, (character) =>
    character === "\n" ? "\\n" : unicodeEscape(character),
  );
}

/** Text of many lines with nothing left in it that a terminal would obey. */
export function printableLines(text: string): string {
  return replaceEach(text, UNPRINTABLE, (character) =>
    "\n\t".includes(character) ? character : unicodeEscape(character),
  );
}

/** JSON on one line that can neither close a Markdown fence nor drive a terminal. */
export function jsonLine(value: unknown): string {
  return replaceEach(JSON.stringify(value), UNSAFE_IN_FENCE, unicodeEscape);
}

/** JSON with the keys of every object sorted, so that equal values give equal text. */
export function sortedJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? "null";
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const fields = keys.sort().map((key) => `${JSON.stringify(key)}:${sortedJson(value[key])}`);
  return `{${fields.join(",")}}`;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** One word for a POSIX shell, for the commands that hints print. */
export function shellWord(text: string): string {
  if (/^[\w@%+=:,./-]+$/.test(text)) return text;
  if (printable(text) === text) return `'${text.replaceAll("'", "'\\''")}'`;
  const asBytes = (character: string): string =>
    Buffer.from(character).toString("hex").replace(/../g, "\\x$&");
  return `$'${text.replace(/[\\']/g, "\\$&").replace(UNPRINTABLE, asBytes)}'`;
}

export function commandLine(argv: readonly string[]): string {
  return argv.map(shellWord).join(" ");
}

export function shellFlag(flag: string, value: string): string {
  return `${flag}${value.startsWith("-") ? "=" : " "}${shellWord(value)}`;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** The first few of a list, for messages: "a, b, c and 4 more". */
export function someOf(items: readonly string[], shown = 5): string {
  const rest = items.length - shown;
  return items.slice(0, shown).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** A copy of part of a text, to keep in bulk. V8 holds the whole text for as long as a slice of it lives. */
export function detached(part: string): string {
  return Buffer.from(part).toString();
}

/** The start of a hash, as names and messages give it. */
export function shortHash(hash: string): string {
  return hash.slice(0, 12);
}

/** How two pieces of free text are compared. */
export function foldText(text: string): string {
  return text.trim().normalize("NFC").toLowerCase();
}

/** The value in a text that may be torn or foreign. Undefined when it is no JSON. */
export function jsonIn(text: string | Buffer | null | undefined): unknown {
  try {
    return JSON.parse(text?.toString() ?? "");
  } catch {
    return undefined;
  }
}

/** A key or a keyword as words. */
export function words(key: string): string {
  return key.replaceAll("_", " ");
}

/** What a person did, and their reason if they gave one. */
export function withReason(deed: string, reason: string | null): string {
  return reason ? `${deed}: ${reason}` : deed;
}

export const SELF_REPORTED = "self-reported";

/** Who did something. A typed name is only ever a claim, beside the one that a signature shows or in its place. */
export function nameWords(claimed: string | null | undefined, verified: string | null | undefined): string {
  if (!verified) return claimed ? `${claimed} (${SELF_REPORTED})` : SELF_REPORTED;
  return claimed && foldText(claimed) !== foldText(verified)
    ? `${verified} (who typed "${claimed}")`
    : verified;
}

/** "by ann", or only "self-reported" when nobody is named at all. */
export function byWords(claimed: string | null | undefined, verified: string | null | undefined): string {
  return `${claimed || verified ? "by " : ""}${nameWords(claimed, verified)}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A text's UTF-8 bytes, one to a character. A file that is edited as Latin-1 keeps every byte, whatever its encoding. */
export function asLatin1(text: string): string {
  return Buffer.from(text).toString("latin1");
}

/** A JSON file's new text, with the indent and the line ends that it had. */
export function jsonLike(before: string, value: unknown): string {
  const json = `${JSON.stringify(value, null, /^[ \t]+(?=")/m.exec(before)?.[0] ?? 2)}\n`;
  return before.includes("\r\n") ? json.replaceAll("\n", "\r\n") : json;
}

/** A file's text with no white space in it, nor any mark that takes no room. */
export function withoutSpace(bytes: Buffer): string {
  return bytes.toString().replace(/[\s\p{Cf}]/gu, "");
}

/** The arguments in a command line that `commandLine` or a person wrote. Nothing in it is expanded. */
export function argumentsIn(line: string): string[] {
  return (line.match(/(?:'[^']*'|"[^"]*"|\\.|\S)+/g) ?? []).map((word) =>
    word.replace(
      /'([^']*)'|"([^"]*)"|\\(.)/g,
      (_all, single, double, escaped) => single ?? double ?? escaped,
    ),
  );
}
