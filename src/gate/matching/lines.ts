/** By line, how many more times it occurs after a change than before it. Lines that break even are left out. */
export type LineBalance = Map<string, number>;

/** Each line with its line end, a character to a byte. */
export function textLines(bytes: Buffer): string[] {
  return bytes
    .toString("latin1")
    .split(/(?<=\n)/)
    .filter(Boolean);
}

export function lineBalance(from: Buffer, to: Buffer): LineBalance {
  const balance: LineBalance = new Map();
  for (const line of textLines(to)) balance.set(line, (balance.get(line) ?? 0) + 1);
  for (const line of textLines(from)) balance.set(line, (balance.get(line) ?? 0) - 1);
  for (const [line, gained] of balance) if (gained === 0) balance.delete(line);
  return balance;
}

/** The part of a text's different lines that another text has too. */
export function shareKept(from: Buffer, to: Buffer): number {
  const [before, after] = [new Set(textLines(from)), new Set(textLines(to))];
  return [...before].filter((line) => after.has(line)).length / Math.max(before.size, 1);
}

/** A quick test that spares most merges: a merge adds only lines of the `to` sides, and drops only lines of the `from` sides. */
export function mayGive(wanted: LineBalance, sides: readonly { from: Buffer; to: Buffer }[]): boolean {
  return [...wanted].every(([line, gained]) =>
    sides.some(({ from, to }) => (gained > 0 ? to : from).includes(line, 0, "latin1")),
  );
}

/** How many lines are still wanted after a change. */
export function linesLeft(wanted: LineBalance, change: LineBalance): number {
  const lines = new Set([...wanted.keys(), ...change.keys()]);
  return [...lines].reduce(
    (sum, line) => sum + Math.abs((wanted.get(line) ?? 0) - (change.get(line) ?? 0)),
    0,
  );
}
