// Fits a review into requests. Whatever has no room in one goes into another, or into a file in the checkout.

import type { FilePatch } from "../../git/patch.js";
import { isSpecFile } from "../../ledger/snapshot/sources.js";
import { pathsMeantBy } from "../../records/findings.js";
import { sha256 } from "../../records/identity.js";
import type { ReviewerCommand } from "../../settings/reviewers.js";
import { presetIn } from "../../settings/reviewers.js";
import { remember } from "../../util/groups.js";
import { sortedUnique } from "../../util/paths.js";
import { shorten, shortHash } from "../../util/text.js";
import { RETRY_BYTES, requestLimit } from "../agents/agent.js";
import { inertSuffixFor } from "../agents/checkout.js";
import { withoutAtSigns } from "../agents/presets/all.js";
import type { Reading } from "./material.js";
import { patchesIn } from "./material.js";
import { splitIntoParts } from "./parts.js";
import type { Briefing, SharedRequest, VerifierWork } from "./request.js";
import { roleRequest, sharedRequest } from "./request.js";
import type { RequestForm } from "./request-forms.js";
import { JSON_FORM, textForm } from "./request-forms.js";
import type { Reviewer, Role } from "./roles.js";

/** One request, ready to send. */
export interface Call extends Reviewer<Role> {
  part: SharedRequest["part"];
  request: string;
  /** The files that the request names, by their paths in the checkout. */
  attachments: ReadonlyMap<string, string>;
  /** What is asked, less all that a commit or a new goal changes. An answer is kept under this. */
  question: string;
}

const SHARED_LISTS = [
  "about",
  "changed_sources",
  "not_shown",
  "files",
  "sources",
  "previous_findings",
  "open_findings",
  "decided_findings",
  "other_findings",
  "changed_since_previous",
] as const;
const ROLE_LISTS = ["skill_claims", "computed_findings", "candidates", "remarks"] as const;
/** A command that has stated no limit may rely on the other lists being there. */
const ALWAYS_MOVABLE = ["about", "changed_sources", "not_shown", "remarks"];

/** Each thing's share of a request's limit. The patch has all that they leave. */
const SHARE = { lists: 1 / 8, ownLists: 1 / 8, quoted: 1 / 8, messages: 1 / 32 };
/** For the goal's name, and for what says where things are. */
const SPARE_BYTES = 3_000;
/** What an entry of `not_shown` has besides its path. */
const ENTRY_BYTES = 100;

const bytesOf = (value: unknown): number =>
  Buffer.byteLength(withoutAtSigns(JSON.stringify(value ?? null, null, 1)));

/** The newest messages that fit, each cut to a fair length. */
function fittingMessages(messages: readonly string[], room: number): string[] {
  const kept = messages.map((message) => shorten(message, Math.floor(room / 4)));
  while (kept.length > 0 && bytesOf(kept) > room) kept.shift();
  return kept;
}

/** Writes the requests of the reviewers that have one form and one limit, so that all get the same parts. */
export class Composer {
  readonly notShown: SharedRequest["not_shown"];
  private readonly form: RequestForm;
  private readonly limit: number;
  private readonly isLimitStated: boolean;
  private readonly attachments = new Map<string, string>();
  private readonly parts: FilePatch[][];
  private readonly room: number;
  /** What is new since the last review, for those who are shown the whole change. */
  private readonly since: string | null;

  /** With `isRest`, they read only what is new since the last review. */
  constructor(
    private readonly briefing: Briefing,
    command: ReviewerCommand,
    private readonly isRest: boolean,
  ) {
    const { ledger, frozen, material, view } = briefing;
    const isPreset = presetIn(command) !== null;
    this.form = isPreset ? textForm(inertSuffixFor(frozen.snapshot_hash), isRest) : JSON_FORM;
    this.limit = requestLimit(ledger, command) - RETRY_BYTES;
    this.isLimitStated = isPreset || ledger.settings.reviewers.max_request_bytes !== undefined;

    const { form } = this;
    const reading = (isRest && material.rest) || material.whole;
    this.since = material.since && !isRest ? this.textOf(material.since) : null;
    this.room = this.roomForPatch(command, reading);
    const measure = {
      room: this.room,
      ofPatch: (patch: FilePatch) => this.sizeOf([patch]),
      ofLine: form.sizeOfLine,
    };
    // A standalone review's files are read in the checkout.
    const { parts, unfit } = view.delivery
      ? splitIntoParts(reading.source, reading.minor, measure)
      : { parts: [[]], unfit: [] };
    this.parts = parts;
    const tooLarge = new Set(unfit);
    this.notShown = patchesIn(reading).flatMap((patch, index): SharedRequest["not_shown"] => {
      const { path, from, gap } = patch;
      if (gap) return view.delivery || gap !== "size" ? [{ path, reason: gap, patch_file: null }] : [];
      if (!tooLarge.has(patch)) return [];
      const patch_file = this.attach(`${index + 1}.diff`, form.patch(patch));
      return [path, from ?? []].flat().map((one) => ({ path: one, reason: "size", patch_file }));
    });
  }

  /** One call for each part. */
  callsFor(reviewer: Reviewer): Call[] {
    const { parts } = this;
    return parts.map((patches, index) =>
      this.call(reviewer, patches, parts.length > 1 ? { number: index + 1, of: parts.length } : null),
    );
  }

  /** The verifier gets the change if there is room, and else that of the files that it is asked about. */
  verifierCall(command: ReviewerCommand, work: VerifierWork): Call {
    const locations = [...work.candidates, ...this.briefing.frozen.open_findings].map(
      ({ location }) => location ?? "",
    );
    const cited = new Set(locations.flatMap(pathsMeantBy));
    const all = this.parts.flat();
    let left = this.room - Math.min(bytesOf(work), this.room / 2);
    const wanted = this.sizeOf(all) <= left ? all : all.filter(({ path }) => cited.has(path));
    const patches: FilePatch[] = [];
    for (const patch of wanted) {
      left -= this.sizeOf([patch]);
      if (left >= 0) patches.push(patch);
    }
    return this.call({ role: "verifier", command }, patches, null, work);
  }

  /** It must not depend on the commits or the goal, or a preview's answers would be of other parts once its work is committed. */
  private roomForPatch(command: ReviewerCommand, { source, minor }: Reading): number {
    const { briefing, limit } = this;
    const shared = { ...sharedRequest(briefing), subject: "", bounds: "", commit_messages: [] };
    const longest = roleRequest(briefing, { role: "all_lenses", command });
    const mayBeUnshown = [...source.filter(({ gap }) => gap), ...minor].map(({ path }) =>
      path.padEnd(path.length + ENTRY_BYTES),
    );
    const lists = bytesOf([SHARED_LISTS.map((key) => shared[key]), mayBeUnshown]);
    const ownLists = bytesOf(ROLE_LISTS.map((key) => longest[key]));
    const emptied = (keys: readonly string[]): object => Object.fromEntries(keys.map((key) => [key, []]));
    const bare = this.form.text(
      { ...shared, ...emptied(SHARED_LISTS), about: null },
      { ...longest, ...emptied(ROLE_LISTS) },
      this.quotedFor("all_lenses"),
    );
    const reserved =
      limit * SHARE.messages +
      Math.min(lists, limit * SHARE.lists) +
      Math.min(ownLists, limit * SHARE.ownLists);
    return Math.floor(limit - Buffer.byteLength(bare) - reserved - SPARE_BYTES);
  }

  private call(
    reviewer: Reviewer<Role>,
    patches: readonly FilePatch[],
    part: Call["part"],
    work?: VerifierWork,
  ): Call {
    const { briefing, limit, since } = this;
    const { frozen, material, view, about } = briefing;
    const isWhole = !this.isRest && patches.length === this.parts.flat().length;
    const paths = patches.flatMap(({ path, from }) => [from ?? [], path].flat());
    const spare = this.room - this.sizeOf(patches);
    const hasRoom = !part && since !== null && this.form.sizeOf(since) + (work ? bytesOf(work) : 0) <= spare;
    const patch = view.delivery ? this.textOf(patches) : null;
    const shared: SharedRequest = {
      ...sharedRequest(briefing),
      commit_messages: fittingMessages(material.commitMessages, limit * SHARE.messages),
      not_shown: this.notShown,
      patch_truncated: this.notShown.some(({ reason }) => reason === "size"),
      part,
      whole_patch_file: isWhole
        ? null
        : this.attach("change.diff", () => this.textOf(patchesIn(material.whole))),
      files: part ? sortedUnique(paths) : frozen.files,
      patch,
      patch_since_previous: hasRoom ? since : null,
    };
    const inFiles = this.moveLists(shared, SHARED_LISTS, limit * SHARE.lists);
    if (since !== null && !hasRoom) inFiles.patch_since_previous = this.attach("since-previous.diff", since);
    const own = roleRequest(briefing, reviewer, work);
    const moved = this.moveLists(own, ROLE_LISTS, work ? spare : limit * SHARE.ownLists);
    const request = this.form.text(
      shared,
      { ...own, in_files: { ...inFiles, ...moved } },
      this.quotedFor(reviewer.role),
    );

    const known =
      work &&
      [frozen.open_findings, frozen.decided_findings, frozen.other_findings].map((list) =>
        list.map(({ id }) => id),
      );
    const asked = [reviewer, own.brief, patch, about, view.capture.request.bounds, work, known];
    return {
      ...reviewer,
      part,
      request,
      attachments: this.attachments,
      question: sha256(JSON.stringify(asked)),
    };
  }

  /** The sources that a role judges by, as far as they fit. It can read the others in the checkout. */
  private quotedFor(role: Role): Map<string, string> {
    const { material, view } = this.briefing;
    const sized = [...material.rules.texts].map(([path, text]) => ({
      path,
      text,
      size: this.form.sizeOf(text) + 2 * text.split("\n").length,
    }));
    const isSpec = (path: string): boolean => isSpecFile(path) || view.capture.request.sources.includes(path);
    const quoted = new Map<string, string>();
    let left = this.limit * SHARE.quoted;
    for (const { path, text, size } of sized.sort((a, b) => a.size - b.size)) {
      left -= size;
      const isWanted =
        role === "all_lenses" || (role === "spec" ? isSpec(path) : role === "standards" && !isSpecFile(path));
      if (left >= 0 && isWanted) quoted.set(path, text);
    }
    return quoted;
  }

  /** Empties the longest of these keys until the rest fit in `room`, and gives the file that holds each. */
  private moveLists<K extends string>(
    request: Partial<Record<K, unknown>>,
    keys: readonly K[],
    room: number,
  ): Record<string, string> {
    const movable = keys.filter((key) => this.isLimitStated || ALWAYS_MOVABLE.includes(key));
    const sized = movable.map((key) => ({ key, size: bytesOf(request[key]) }));
    const inFiles: Record<string, string> = {};
    let total = sized.reduce((sum, { size }) => sum + size, 0);
    for (const { key, size } of sized.sort((a, b) => b.size - a.size)) {
      if (total <= room) break;
      const text = JSON.stringify(request[key], null, 1);
      inFiles[key] = this.attach(`${key}-${shortHash(sha256(text))}.json`, text);
      request[key] = Array.isArray(request[key]) ? [] : null;
      total -= size;
    }
    return inFiles;
  }

  private textOf(patches: readonly FilePatch[]): string {
    return patches.map((patch) => (patch.text ? this.form.patch(patch) : "")).join("");
  }

  private sizeOf(patches: readonly FilePatch[]): number {
    return this.form.sizeOf(this.textOf(patches));
  }

  private attach(name: string, text: string | (() => string)): string {
    // No file of the snapshot can have the snapshot's own hash in its name.
    const path = `review-${shortHash(this.briefing.frozen.snapshot_hash)}/${name}`;
    remember(this.attachments, path, typeof text === "string" ? () => text : text);
    return path;
  }
}
