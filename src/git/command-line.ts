// Windows allows 32,767 characters, the least of any system. The rest is room for the command and for quotes.
const BATCH_CHARACTERS = 24_000;
const PER_WORD = 3;

/** Splits items into runs, in order, whose words each fit on one command line. */
export function commandBatches<T>(items: readonly T[], wordsOf: (item: T) => readonly string[]): T[][] {
  const batches: T[][] = [];
  let room = 0;
  for (const item of items) {
    const length = wordsOf(item).reduce((sum, word) => sum + word.length + PER_WORD, 0);
    if (length > room) {
      batches.push([]);
      room = BATCH_CHARACTERS;
    }
    batches.at(-1)?.push(item);
    room -= length;
  }
  return batches;
}
