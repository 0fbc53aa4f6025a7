// What the author says that a change is for. Reviewers get it as a claim, and never as a rule.

import { readObjects } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { evidenceOf } from "../../records/evidence.js";
import type { LedgerRecord } from "../../records/record.js";
import { seeHelp } from "../../util/commands/hints.js";
import { invalidValue } from "../../util/errors.js";
import { decodeText, readInputFile, shownText } from "../../util/input.js";
import { ownCommits } from "../target/annex-notes.js";
import type { TargetView } from "../target/view.js";
import type { KeptAnswers } from "./kept-answers.js";

export interface AboutOptions {
  /** What the change is meant to do, such as a pull request's text. It is kept in the report. */
  about?: string;
  /** A text file that says the same. */
  aboutFile?: string;
}

/** As much as GitHub allows a pull request's text. */
export const ABOUT_LENGTH = 65_536;

/** Undefined when nothing was given. An empty text takes back an earlier one. */
export async function readAbout(
  { layout }: Repository,
  { about, aboutFile }: AboutOptions,
): Promise<string | undefined> {
  const hint = seeHelp("run");
  if (about !== undefined && aboutFile !== undefined)
    throw invalidValue("--about", "cannot go with --about-file; give one or the other", hint);
  const given = aboutFile === undefined ? about : await readInputFile(layout.cwd, aboutFile, hint);
  if (given === undefined) return undefined;
  const label = aboutFile ?? "--about";
  const text = decodeText(given, label, hint).trim();
  if (text.length > ABOUT_LENGTH)
    throw invalidValue(label, `has ${text.length} characters; the limit is ${ABOUT_LENGTH}`, hint);
  return text;
}

export interface ChosenAbout {
  /** What the reviewers are told. */
  told: string | null;
  isRecorded: boolean;
  warnings: string[];
}

/** The text that was typed, else that of an earlier attempt at this content, else that of the goal's last review. */
export function chooseAbout(
  typed: string | undefined,
  kept: KeptAnswers,
  view: TargetView,
  previous: LedgerRecord | undefined,
): ChosenAbout {
  if (typed !== undefined) {
    const empty = "The text of --about is empty, so the reviewers get only the commit messages.";
    return { told: typed || null, isRecorded: true, warnings: typed ? [] : [empty] };
  }
  const attempt = kept.read("about");
  const recorded = previous && evidenceOf(previous).about;
  const told =
    (attempt?.text ?? (previous?.lineage === view.lineage.id || view.asked.isFound ? recorded : null)) ||
    null;
  // A preview promises to record nothing.
  const isPrivate = told !== null && attempt?.isOfPreview === true && told !== recorded;
  const unkept = "The reviewers also had the --about of a preview, which the report does not keep.";
  return { told, isRecorded: !isPrivate, warnings: isPrivate ? [unkept] : [] };
}

const MOST_MESSAGES = 100;

/** The messages of the newest commits that touch the files under review, oldest first. Our own commits touch none. */
export async function commitMessages(view: TargetView): Promise<string[]> {
  if (!view.delivery) return [];
  const scope = new Set(view.delivery.snapshot.normalized_target.inclusive_scope);
  const touching = (await ownCommits(view)).filter(({ changes }) =>
    changes.some(({ path }) => scope.has(path)),
  );
  const ids = touching.slice(0, MOST_MESSAGES).map(({ id }) => id);
  return (await readObjects(view.ledger.repo.objects, ids.reverse())).flatMap((object) =>
    object?.bytes ? shownText(object.bytes.subarray(object.bytes.indexOf("\n\n") + 2)).trim() : [],
  );
}
