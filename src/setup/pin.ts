// The pin says which release of this tool a repository's CI runs. It is a copy of the command, or the name of a source.

import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { createTar, type ParsedTarFileItem, parseTar } from "nanotar";
import type { Ledger } from "../ledger/ledger.js";
import { PIN_FOLDER, PINNED_HASH } from "../settings/settings.js";
import { findCredential } from "../util/credentials.js";
import { invalidValue } from "../util/errors.js";
import { readIfFile } from "../util/files.js";
import { readInputFile } from "../util/input.js";
import { isObject, jsonIn } from "../util/text.js";
import { findCopy, parseCopyLine } from "./pinned-copy.js";

/** A copy in the project's own history. A repository that has one keeps it there. */
export const PINNED_COPY = `${PIN_FOLDER}/package.tgz`;
export const PINNED_SOURCE = `${PIN_FOLDER}/package.txt`;
export const PIN_FILES = [PINNED_HASH, PINNED_COPY, PINNED_SOURCE];

/** One of those files. */
export interface Pin {
  path: string;
  content: Buffer;
}

/** What npm is to install: a package's bytes, or the name of a source. */
export type Release = Buffer | string;

const HINT =
  "Give git+https://HOST/PATH.git#COMMIT with the full commit id, https://HOST/PATH.tgz, NAME@1.2.3 or a .tgz file from `npm pack`. Or leave it out, to pin a copy of this release.";
const FIXED_SOURCES = [
  /^(?:git\+[a-z]+:\/\/|git:\/\/|git(?:hub|lab):)\S+#(?:[0-9a-f]{40}|[0-9a-f]{64})$/i,
  /^https?:\/\/\S+\.(?:tgz|tar\.gz)$/i,
  /^(?:@[\w.-]+\/)?\w[\w.-]*@\d+\.\d+\.\d+(?:-[\w.-]+)?$/,
];

/** The script that starts the built command. All that it loads lies beside it. */
export function commandFile(): string {
  return createRequire(import.meta.url).resolve("#command");
}

/** A package that holds the command alone, so installing it needs no registry. */
function packedCommand(): Buffer {
  const folder = dirname(commandFile());
  const manifest = {
    name: "review-report",
    version: PACKAGE_VERSION,
    license: "MIT",
    bin: { "review-report": "dist/cli/main.js" },
  };
  const files = readdirSync(folder)
    .filter((name) => /\.js(?:on)?$/.test(name))
    .sort()
    .map((name) => ({ name: `package/dist/cli/${name}`, data: readFileSync(join(folder, name)) }));
  const entries = [{ name: "package/package.json", data: JSON.stringify(manifest, null, 2) }, ...files];
  return gzipSync(createTar(entries, { attrs: { mode: "755", mtime: 0, uid: 0, gid: 0 } }));
}

/** `source` is what `--package` gave. It must name something that cannot change afterwards. */
export async function releaseOf(source: string | undefined, cwd: string): Promise<Release> {
  const refuse = (message: string): never => {
    throw invalidValue("--package", message, HINT);
  };
  const typed = source?.trim();
  if (typed === undefined) return packedCommand();
  if (findCredential(typed)) refuse("holds a password or a token, which would be committed");
  if (FIXED_SOURCES.some((form) => form.test(typed))) return typed;
  if (!/\.(?:tgz|tar\.gz)$/i.test(typed) || typed.includes("://"))
    refuse(`"${typed}" does not name one fixed version, so the gate could change unseen`);
  const content = await readInputFile(cwd, typed, HINT);
  if (content[0] !== 0x1f || content[1] !== 0x8b) refuse(`${typed} is not a gzip file`);
  return content;
}

/** The pins that the work tree has. CI needs exactly one. */
export function pinsIn(root: string): Pin[] {
  return PIN_FILES.flatMap((path) => {
    const content = readIfFile(join(root, path));
    return content ? [{ path, content }] : [];
  });
}

/** Null for a copy that this clone does not have. */
export async function pinnedRelease(ledger: Ledger, { path, content }: Pin): Promise<Release | null> {
  if (path === PINNED_SOURCE) return content.toString().trim();
  if (path === PINNED_COPY) return content;
  const name = parseCopyLine(content);
  return name && findCopy(ledger, name);
}

const MOST_UNPACKED_BYTES = 256 * 2 ** 20;

/** Empty for bytes that are no package. */
function filesIn(packed: Buffer): ParsedTarFileItem[] {
  try {
    return parseTar(gunzipSync(packed, { maxOutputLength: MOST_UNPACKED_BYTES }));
  } catch {
    return [];
  }
}

/** Only such a release has a host's client. */
export function canReviewInCi(packed: Buffer): boolean {
  return filesIn(packed).some(({ name }) => name.endsWith("/dist/cli/octokit.js"));
}

/** Null for a URL, which does not say, and for bytes that are no package. */
export function versionOf(release: Release): string | null {
  if (typeof release === "string") return /^[^:]+@(\d[\w.-]*)$/.exec(release)?.[1] ?? null;
  const manifest = jsonIn(filesIn(release).find(({ name }) => /^[^/]+\/package\.json$/.test(name))?.text);
  return isObject(manifest) && typeof manifest.version === "string" ? manifest.version : null;
}
