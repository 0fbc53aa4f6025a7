// A file's patch, line by line.

/** `header` is a line before the first hunk, and `hunk` starts one. A `\\` line is a remark on the line before it. */
export type Sign = "header" | "hunk" | " " | "+" | "-" | "\\";

export interface PatchLine {
  sign: Sign;
  /** The whole line, with its sign. */
  text: string;
  /** Its number before and after the change. On a side that lacks it, that is the next line's. */
  old: number;
  now: number;
}

export function patchLines(patch: string): PatchLine[] {
  let [old, now, isInHunk] = [0, 0, false];
  return patch
    .split("\n")
    .slice(0, -1)
    .map((text) => {
      const hunk = /^@@ -(\d+)(,0)?\S* \+(\d+)(,0)?/.exec(text);
      // An empty side is numbered by the line before it.
      if (hunk) [old, now] = [Number(hunk[1]) + (hunk[2] ? 1 : 0), Number(hunk[3]) + (hunk[4] ? 1 : 0)];
      isInHunk = hunk !== null || (isInHunk && /^[ +\\-]/.test(text));
      const sign = hunk ? "hunk" : isInHunk ? (text[0] as Sign) : "header";
      const line = { sign, text, old, now };
      if (sign === " " || sign === "-") old++;
      if (sign === " " || sign === "+") now++;
      return line;
    });
}

function hunkOf(lines: readonly PatchLine[]): string {
  const side = (start: number, other: Sign): string => {
    const length = lines.filter(({ sign }) => sign !== other && sign !== "\\").length;
    return `${length === 0 ? start - 1 : start},${length}`;
  };
  const { old = 1, now = 1 } = lines[0] ?? {};
  return [`@@ -${side(old, "+")} +${side(now, "-")} @@`, ...lines.map(({ text }) => text), ""].join("\n");
}

/** Room for the line that starts a hunk. */
const HUNK_BYTES = 60;

/** Cuts a patch into smaller ones, each of at most `room` by `sizeOf` its lines. Null when one line alone is too long. */
export function slicePatch(patch: string, room: number, sizeOf: (line: string) => number): string[] | null {
  const slices: { header: string; hunks: PatchLine[][] }[] = [];
  let [header, left, isNewHunk] = ["", 0, true];
  for (const line of patchLines(patch)) {
    if (line.text.startsWith("diff --git ")) [header, left] = ["", 0];
    if (line.sign === "header") header += `${line.text}\n`;
    if (line.sign === "header" || line.sign === "hunk") {
      isNewHunk = true;
      continue;
    }
    const size = sizeOf(line.text) + HUNK_BYTES;
    if (size > left) {
      left = room - sizeOf(header);
      if (size > left) return null;
      slices.push({ header, hunks: [] });
      isNewHunk = true;
    }
    const hunks = slices.at(-1)?.hunks ?? [];
    if (isNewHunk) hunks.push([]);
    hunks.at(-1)?.push(line);
    left -= isNewHunk ? size : size - HUNK_BYTES;
    isNewHunk = false;
  }
  return slices.length > 0 ? slices.map(({ header, hunks }) => header + hunks.map(hunkOf).join("")) : null;
}
