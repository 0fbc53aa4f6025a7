import { ObjectStore } from "../../git/objects.js";
import { PROCESSES_AT_ONCE } from "../../git/raw-stream.js";
import type { Repository } from "../../git/repository.js";
import type { RecordFile } from "./store.js";

/** Fewer records are read before a further process has started. */
const FEWEST_SIFTED = 200;

/**
 * The files whose bytes certainly fail a test, which therefore need not be read again. Git's unpacking takes longer than
 * such a test, so several processes share it.
 */
export async function siftOut(
  { git, layout }: Repository,
  files: readonly RecordFile[],
  test: (bytes: Buffer) => boolean,
): Promise<Set<RecordFile>> {
  const out = new Set<RecordFile>();
  if (files.length < FEWEST_SIFTED) return out;
  const size = Math.ceil(files.length / PROCESSES_AT_ONCE);
  const sift = async (share: readonly RecordFile[]): Promise<void> => {
    const store = new ObjectStore(git, layout.format);
    const reading = store.readEach(
      share.map(({ blob }) => blob),
      (object, at) => {
        if (object?.bytes && !test(object.bytes)) out.add(share[at] as RecordFile);
      },
    );
    store.close();
    await reading;
  };
  await Promise.all(
    Array.from({ length: PROCESSES_AT_ONCE }, (_, at) => sift(files.slice(at * size, (at + 1) * size))),
  );
  return out;
}
