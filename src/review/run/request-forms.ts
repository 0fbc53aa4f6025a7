// The two forms in which a request is sent: JSON for a command of the user's own, and text for an agent.

import common from "../../../templates/briefs/common.md?raw";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import type { FilePatch } from "../../git/patch.js";
import { patchLines } from "../../git/patch-lines.js";
import type { Candidate } from "../../records/evidence.js";
import { plainFinding } from "../../records/findings.js";
import { joinBlocks } from "../../util/markdown.js";
import { jsonLine, printable, replaceEach, unicodeEscape } from "../../util/text.js";
import { inertPath } from "../agents/checkout.js";
import { withoutAtSigns } from "../agents/presets/all.js";
import type { RoleRequest, SharedRequest } from "./request.js";

export interface RequestForm {
  /** A file's change, as the request holds it. */
  patch(patch: FilePatch): string;
  /** The bytes that such a text adds to a request. */
  sizeOf(text: string): number;
  /** At least the bytes that one line of Git's patch adds. */
  sizeOfLine(line: string): number;
  /** `quoted` has the sources whose text goes with the brief. */
  text(shared: SharedRequest, own: RoleRequest, quoted: ReadonlyMap<string, string>): string;
}

const jsonBytes = (text: string): number => Buffer.byteLength(JSON.stringify(text));

export const JSON_FORM: RequestForm = {
  patch: ({ text }) => text,
  sizeOf: jsonBytes,
  sizeOfLine: jsonBytes,
  text: (shared, own) =>
    `${JSON.stringify({ ...shared, ...own, brief: `${common}\n${own.brief}` }, null, 1)}\n`,
};

/** Some agents read `@path` in a prompt as "attach this file", from anywhere on the disk. This one only looks the same. */
const WIDE_AT = "\uff20";

/** What could pass for the start of a line, or reorder one. */
const MISLEADING = /\r(?!\n)|[\0\v\f\u0085\u2028\u2029\u202a-\u202e\u2066-\u2069\uff20]/g;

function harmless(text: string): string {
  return replaceEach(text, MISLEADING, unicodeEscape).replaceAll("@", WIDE_AT);
}

/** An agent's answer, with the at signs that it has copied from its request put back. */
export function withAtSigns<T extends object>(answer: T): T {
  return JSON.parse(JSON.stringify(answer).replaceAll(WIDE_AT, "@"));
}

const UNINFORMATIVE = /^(?:diff --git|index|---|\+\+\+|similarity index|rename to) /;

/** Each line has its number after the change, so that a reviewer cites lines and need not count them. */
export function numberedPatch({ path, text }: FilePatch): string {
  const lines = patchLines(text).flatMap(({ sign, text: line, now }) => {
    if (sign === "header") return UNINFORMATIVE.test(line) ? [] : `(${line})`;
    if (sign === "hunk") return `  ...${line.replace(/^@@.*?@@/, "")}`;
    const number = sign === "+" || sign === " " ? String(now) : "";
    return `${number.padStart(5)} ${sign} ${line.slice(1)}`;
  });
  return `### ${printable(path)}\n${lines.join("\n")}\n\n`;
}

function quote(text: string): string {
  return harmless(text.trimEnd().replaceAll("\r\n", "\n")).replace(/^/gm, "> ");
}

/** One line of JSON for each key that has something to say. */
function fields(values: object): string {
  const said = Object.entries(values).filter(
    ([, value]) => !/^(?:null|\[\]|\{\})$/.test(JSON.stringify(value ?? null)),
  );
  return said
    .map(([key, value]) => `${key}: ${withoutAtSigns(jsonLine(value).replaceAll("\\u0060", "`"))}`)
    .join("\n");
}

function inBrief({ goal, blocking, owner, reason, ...finding }: JudgedFinding): object {
  return { ...plainFinding(finding), goal, blocking, reason: owner === null ? undefined : reason };
}

/** A proposed finding says all that the candidate's other keys do. */
function saidOnce(candidate: Candidate): object {
  const { id, source, place, proposed } = candidate;
  return proposed ? { id, source, place, proposed } : candidate;
}

const HOW_TO_READ = `Each line has its number after the change, then + if it is added, or - if it is removed. ${WIDE_AT} stands for the at sign.`;
const ONLY_SINCE =
  "An earlier review has read the rest of the change, so this is only what is new since then. Judge it, and what it does to the rest, which is in `whole_patch_file`.";

/** `inertSuffix` ends the names of the files that would steer an agent. With `isRest`, the patch has only what is new. */
export function textForm(inertSuffix: string, isRest: boolean): RequestForm {
  const readable = (path: string): string | object => {
    const read_at = inertPath(path, inertSuffix);
    return read_at === path ? path : { path, read_at };
  };
  const sharedText = (request: SharedRequest): (string | false | null)[] => [
    common,
    "# This review",
    `In the checkout, a file or folder that would steer an agent has ${inertSuffix} after its name. Cite it without.`,
    fields({
      snapshot_hash: request.snapshot_hash,
      subject: request.subject,
      bounds: request.bounds,
      sources: request.sources.map(({ path }) => readable(path)),
      changed_sources: request.changed_sources,
      open_findings: request.open_findings.map(inBrief),
      decided_findings: request.decided_findings.map(inBrief),
      other_findings: request.other_findings.map(inBrief),
      not_shown: request.not_shown,
      part: request.part,
      whole_patch_file: request.whole_patch_file,
      files: request.files,
    }),
    request.about && `## about\n\n${quote(request.about)}`,
    request.commit_messages.length > 0 &&
      `## commit_messages\n\n${request.commit_messages.map(quote).join("\n\n")}`,
    request.patch !== null &&
      joinBlocks(["# The change", isRest && ONLY_SINCE, HOW_TO_READ, harmless(request.patch)]),
    request.patch_since_previous &&
      `# What is new since the last review\n\n${harmless(request.patch_since_previous)}`,
  ];
  return {
    patch: numberedPatch,
    sizeOf: (text) => Buffer.byteLength(harmless(text)),
    sizeOfLine: (line) => Buffer.byteLength(harmless(line)) + 12,
    text: (shared, { role, brief, must_answer, ...own }, quoted) =>
      `${joinBlocks([
        ...sharedText(shared),
        ...[...quoted].map(([path, text]) => `# The source ${harmless(printable(path))}\n\n${quote(text)}`),
        brief,
        fields({
          role,
          must_answer: role === "verifier" ? must_answer : null,
          ...own,
          candidates: own.candidates?.map(saidOnce),
        }),
      ])}\n`,
  };
}
