import { join } from "node:path";
import { listFolder } from "../../util/files.js";
import { foldText, someOf } from "../../util/text.js";

const DELIVERIES = ".devpunks/delivery";

/** The `$review-phase` workflow's newest versions keep a review in a JSON file, which is no record. With a `goal`, only its own. */
export function passReportWarnings(root: string | null, goal?: string): string[] {
  const isWanted = (folder: string): boolean => goal === undefined || foldText(folder) === foldText(goal);
  const folders = root ? listFolder(join(root, DELIVERIES)).filter(isWanted) : [];
  const files = folders.flatMap((folder) =>
    listFolder(join(root ?? "", DELIVERIES, folder, "reviews"))
      .filter((name) => /^pass-\d+\.json$/i.test(name))
      .map((name) => `${DELIVERIES}/${folder}/reviews/${name}`),
  );
  const what = "These reviews are of another version of the $review-phase workflow, and are not counted";
  return files.length > 0 ? [`${what}: ${someOf(files.sort(), 3)}.`] : [];
}
