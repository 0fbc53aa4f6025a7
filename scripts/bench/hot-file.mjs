// One file that every delivery edits, as a plain clone has it: squashed, with the reports on a ledger branch.
import { blobId, commitFiles, fastImport, git, initRepository } from "./git.mjs";
import { product } from "./product.mjs";
import { makeReport, START } from "./reports.mjs";

const FILE = "src/hot.js";
const LINES = 2600;
const SETTINGS = { navigation: "none", log: null, ref: "ledger" };
const HOUR = 3_600_000;

const textOf = (lines) => `${lines.join("\n")}\n`;

/** Each delivery starts one commit behind, so Git's merge carries it. After every sixth comes a push that nobody reviews. */
export async function buildHotFile(dir, deliveries) {
  initRepository(dir);
  const reviews = [];
  const marks = await fastImport(dir, async (stream) => {
    const line = [];
    const land = async (lines, more = []) => {
      const commit = { ref: "refs/heads/main", time: START + line.length * HOUR };
      line.push({ lines, mark: await commitFiles(stream, commit, [[FILE, textOf(lines)], ...more]) });
    };
    const first = Array.from({ length: LINES }, (_, at) => `line ${at}`);
    await land(first, [[product.SETTINGS_FILE, JSON.stringify(SETTINGS)]]);
    await land(first);
    for (let number = 1; number <= deliveries; number++) {
      const edited = ({ lines }) => lines.with(number * 5, `delivery ${number}`);
      const base = line.at(-2);
      const ids = { old_id: blobId(textOf(base.lines)), new_id: blobId(textOf(edited(base))) };
      reviews.push({
        ...{ goal: `delivery-${number}`, ordinal: 1, findings: [], time: START + (line.length - 0.5) * HOUR },
        ...{ base: base.mark, head: blobId(`gone ${number}`) },
        manifest: [{ path: FILE, old_mode: "100644", new_mode: "100644", ...ids }],
      });
      await land(edited(line.at(-1)));
      if (number % 6 === 0) await land(line.at(-1).lines.with(number * 5 + 2, `push ${number}`));
    }
  });
  await fastImport(dir, async (stream) => {
    for (const review of reviews) {
      const settings = { ...product.DEFAULT_SETTINGS, ...SETTINGS };
      const { path, bytes } = makeReport(settings, { ...review, base: marks.get(review.base) }, null);
      await commitFiles(stream, { ref: "refs/heads/ledger", time: review.time }, [[path, bytes]]);
    }
  });
  git(dir, "checkout", "--quiet", "--force", "main");
}
