// Builds a ledger on `main`: the reviewed commits, then one commit and one anchor for each report.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { SPEC, sourcePath, sourceText } from "./content.mjs";
import { blobId, commitFiles, fastImport, git, initRepository } from "./git.mjs";
import { product } from "./product.mjs";
import { makeReport, planReviews, SOURCE_FILES, START } from "./reports.mjs";
import { newSigner } from "./signer.mjs";

const MAIN = "refs/heads/main";
const SCRATCH = "refs/bench/anchor";

/** Commits the code that each review saw, so that an audit has real commits to compare manifests with. */
async function importCode(dir, reviews, more) {
  const texts = Array.from({ length: SOURCE_FILES }, (_, number) => sourceText(number, 0));
  const marks = await fastImport(dir, async (stream) => {
    let head = await commitFiles(stream, { ref: MAIN, time: START }, [
      ["SPEC.md", SPEC],
      ...more,
      ...texts.map((text, number) => [sourcePath(number), text]),
    ]);
    let base;
    for (const [index, review] of reviews.entries()) {
      const { file, ordinal, time } = review;
      if (ordinal === 1) base = { mark: head, id: blobId(texts[file]) };
      const path = sourcePath(file);
      texts[file] = sourceText(file, index + 1);
      head = await commitFiles(stream, { ref: MAIN, time }, [[path, texts[file]]]);
      const ids = { old_id: base.id, new_id: blobId(texts[file]) };
      const manifest = [{ path, old_mode: "100644", new_mode: "100644", ...ids }];
      Object.assign(review, { base: base.mark, head, manifest });
    }
  });
  for (const review of reviews)
    Object.assign(review, { base: marks.get(review.base), head: marks.get(review.head) });
}

async function importReports(dir, reviews, signer) {
  const retained = [];
  let previous = null;
  let from = git(dir, "rev-parse", MAIN);
  const marks = await fastImport(dir, async (stream) => {
    for (const review of reviews) {
      const encoded = makeReport(product.DEFAULT_SETTINGS, review, previous);
      previous = encoded.sha256;
      const [{ time }, message] = [review, product.commitMessage(encoded)];
      const files = [[encoded.path, await stream.blob(encoded.bytes)]];
      if (signer) files.push([`${encoded.path}.sig`, await stream.blob(signer.sign(encoded.bytes))]);
      const commit = await stream.commit({ ref: MAIN, time, message, files, from });
      from = undefined;
      retained.push({ slot: product.anchorSlot(encoded.record), time, commit, files });
    }
  });
  return retained.map(({ commit, files, ...rest }) => ({
    ...rest,
    commit: marks.get(commit),
    files: files.map(([path, blob]) => [path, marks.get(blob)]),
  }));
}

async function importAnchors(dir, retained) {
  const anchors = [];
  const marks = await fastImport(dir, async (stream) => {
    for (const { slot, time, commit, files } of retained) {
      const message = product.anchorMessage(files[0][0], commit, MAIN);
      const mark = await stream.commit({ ref: SCRATCH, from: null, time, message, files });
      anchors.push([mark, `${product.ANCHORS}/${slot}`]);
    }
  });
  git(dir, "update-ref", "-d", SCRATCH);
  // Written packed from the start: one file for each ref would take longer than all the rest.
  const lines = anchors.map(([mark, ref]) => `${marks.get(mark)} ${ref}\n`);
  writeFileSync(join(dir, ".git", "packed-refs"), lines.join(""));
}

/** Leaves the work tree empty. With `isSigned`, a rule counts only one key, which signs every report. */
export async function buildLedger(dir, count, isSigned = false) {
  const signer = isSigned && newSigner();
  initRepository(dir);
  const reviews = planReviews(count);
  await importCode(dir, reviews, signer ? signer.policy : []);
  if (count > 0) await importAnchors(dir, await importReports(dir, reviews, signer));
  git(dir, "pack-refs", "--all");
}
