// Brings a file that `init` once wrote up to this release, and keeps what its owner has changed in it since.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { mergeFile } from "../git/merge-file.js";
import type { Repository } from "../git/repository.js";
import { pathFromHere } from "../ledger/ledger.js";
import { invalidValue } from "../util/errors.js";
import { readIfPresent } from "../util/files.js";
import { asLatin1, commandLine } from "../util/text.js";
import { isPlainPath, type Rewrite } from "./init-files.js";

/** What this release writes into a file, and what earlier ones did. */
export interface Editions {
  text: string;
  earlier: string[];
}

interface Refreshed {
  content: Buffer;
  /** Null when the owner had changed nothing. */
  note: string | null;
}

const OPTIONAL_LINE = /^( *)#> /gm;
const ACTION = /uses: ([\w./-]+)@.*/g;
const CLASH = /^<{7} .*\n([\s\S]*?)^={7}$/gm;

const linesOf = (text: string): Set<string> => new Set(text.split("\n").filter((line) => line.trim()));
const countMissing = (lines: Set<string>, from: Set<string>): number =>
  [...lines].filter((line) => !from.has(line)).length;

/** The edition that a file started as, and today's with the same choice of optional lines. Null if it is none of ours. */
function originOf(own: string, { text, earlier }: Editions): { base: string; target: string } | null {
  const present = linesOf(own);
  const choices = [(one: string) => one, (one: string) => one.replace(OPTIONAL_LINE, "$1")];
  const [nearest] = [text, ...earlier]
    .flatMap((edition) => choices.map((choose) => [choose(edition), choose(text)].map(asLatin1)))
    .map(([base = "", target = ""]) => {
      const written = linesOf(base);
      const gone = countMissing(written, present);
      return {
        base,
        target,
        isAlike: gone < written.size / 2,
        distance: gone + countMissing(present, written),
      };
    })
    .sort((left, right) => left.distance - right.distance);
  return nearest?.isAlike ? nearest : null;
}

/** Bots raise an action's version all the time, so the owner's choice of one stands without a clash. */
function withOwnActions(own: string, base: string): (text: string) => string {
  const chosen = [...own.matchAll(ACTION)].filter(([line]) => !base.includes(`${line}\n`));
  const isKept = (name: string): boolean =>
    [...base.matchAll(ACTION)].some(([line, other]) => other === name && own.includes(`${line}\n`));
  return (text) =>
    text.replace(ACTION, (line, name: string) =>
      isKept(name) ? line : (chosen.find(([, other]) => other === name)?.[0] ?? line),
    );
}

/** Two edits of different lines can still give one key twice. */
async function yamlFault(path: string, text: string): Promise<string | undefined> {
  if (!path.endsWith(".yml")) return undefined;
  const { parseDocument } = await import("yaml");
  const [fault] = parseDocument(text, { logLevel: "silent" }).errors;
  return fault && text.split("\n")[(fault.linePos?.[0].line ?? 1) - 1];
}

export function setAsideName(path: string): string {
  return `${path}.old`;
}

/** `path` is how a command that is run here names the file. Refuses edits that cannot be carried over. */
async function refreshed(
  repo: Repository,
  path: string,
  before: Buffer,
  editions: Editions,
): Promise<Refreshed> {
  // As Latin-1, so that every byte survives.
  const saved = before.toString("latin1");
  const own = saved.replaceAll("\r\n", "\n");
  const setAside = `Set it aside with \`${commandLine(["mv", "-i", path, setAsideName(path)])}\`, run the same command again, and copy your edits over.`;
  const origin = originOf(own, editions);
  if (!origin)
    return {
      content: before,
      note: `${path} is your own, so it is kept. Do you want this release's? ${setAside}`,
    };
  if (origin.base === origin.target) return { content: before, note: null };

  const adapt = withOwnActions(own, origin.base);
  const bytes = (text: string): Buffer => Buffer.from(text, "latin1");
  const merge = await mergeFile(repo, [bytes(own), bytes(adapt(origin.base)), bytes(adapt(origin.target))]);
  const merged = merge.text?.toString("latin1") ?? "";
  const written = linesOf(origin.base);
  const clashing = merge.isClean
    ? await yamlFault(path, merged)
    : ([...merged.matchAll(CLASH)]
        .flatMap(([, lines = ""]) => [...linesOf(lines)])
        .find((line) => !written.has(line)) ?? "");
  if (clashing !== undefined) {
    const where = clashing && `, at "${bytes(clashing).toString().trim()}"`;
    throw invalidValue(path, `has an edit of yours that clashes with this release's${where}`, setAside);
  }
  return {
    content: bytes(saved.includes("\r\n") ? merged.replaceAll("\n", "\r\n") : merged),
    note: own === origin.base ? null : `${path} keeps your edits, and the commit takes them in.`,
  };
}

/** A file of ours that is there stays, unless `upgrade` refreshes it. One that a link leads to is not ours to write. */
export async function ownRewrites(
  repo: Repository,
  files: ReadonlyMap<string, Editions>,
  upgrade = false,
): Promise<{ rewrites: [string, Rewrite][]; notes: string[] }> {
  const rewrites: [string, Rewrite][] = [];
  const notes: string[] = [];
  for (const [path, editions] of files) {
    const file = join(repo.root, path);
    const before =
      upgrade && isPlainPath(repo.root, path) && lstatSync(file).isFile() ? readIfPresent(file) : null;
    const fresh = before && (await refreshed(repo, pathFromHere(repo, path), before, editions));
    rewrites.push([path, (present) => fresh?.content ?? present ?? Buffer.from(editions.text)]);
    if (fresh?.note) notes.push(fresh.note);
  }
  return { rewrites, notes };
}
