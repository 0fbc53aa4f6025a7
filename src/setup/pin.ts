// The pin says which release of this tool a repository's CI runs. It is a copy of the command, or the name of a source.

import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { createTar } from "nanotar";
import type { Repository } from "../git/repository.js";
import { sha256 } from "../records/identity.js";
import { PIN_FOLDER } from "../settings/settings.js";
import { mentionFrom } from "../util/commands/spell.js";
import { findCredential } from "../util/credentials.js";
import { invalidValue } from "../util/errors.js";
import { readIfPresent } from "../util/files.js";
import { readInputFile } from "../util/input.js";
import { shortHash } from "../util/text.js";

export const PINNED_COPY = `${PIN_FOLDER}/package.tgz`;
export const PINNED_SOURCE = `${PIN_FOLDER}/package.txt`;

export interface Pin {
  path: string;
  content: string | Buffer;
}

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
  return gzipSync(createTar(entries, { attrs: { mode: "755", mtime: 0, uid: 0, gid: 0 } }), { level: 9 });
}

/** `source` is what `--package` gave. It must name something that cannot change afterwards. */
export async function pinOf(source: string | undefined, cwd: string): Promise<Pin> {
  const refuse = (message: string): never => {
    throw invalidValue("--package", message, HINT);
  };
  const typed = source?.trim();
  if (typed === undefined) return { path: PINNED_COPY, content: packedCommand() };
  if (findCredential(typed)) refuse("holds a password or a token, which would be committed");
  if (FIXED_SOURCES.some((form) => form.test(typed))) return { path: PINNED_SOURCE, content: `${typed}\n` };
  if (!/\.(?:tgz|tar\.gz)$/i.test(typed) || typed.includes("://"))
    refuse(`"${typed}" does not name one fixed version, so the gate could change unseen`);
  const content = await readInputFile(cwd, typed, HINT);
  if (content[0] !== 0x1f || content[1] !== 0x8b) refuse(`${typed} is not a gzip file`);
  return { path: PINNED_COPY, content };
}

/** The pin that the work tree has. */
export function pinIn({ root }: Repository): Pin | undefined {
  const pins = [PINNED_COPY, PINNED_SOURCE].map((path) => ({
    path,
    content: readIfPresent(join(root, path)),
  }));
  return pins.find((pin): pin is Pin & { content: Buffer } => pin.content !== null);
}

/** CI judges an upgrade with the release that it replaces, so a copy of that one is kept to review it with. */
export function keepReplacedPin(repo: Repository, { path, content }: Pin): string {
  const advice =
    "CI judges this upgrade with the release that was pinned before, which may not read this one's records. So review it with that release";
  if (path === PINNED_SOURCE) return `${advice}: ${content.toString().trim()}`;
  // npx would take a new copy under an old name for the one that it has cached.
  const file = repo.sharedPath("replaced-pins", `${shortHash(sha256(content))}.tgz`);
  repo.writeState(file, content);
  return `${advice}: run ${mentionFrom(file, "freeze")}, and begin each later step in the same way.`;
}
