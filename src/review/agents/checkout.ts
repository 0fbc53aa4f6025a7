import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { type Checkout, disposableCheckout } from "../../git/checkout.js";
import type { Content } from "../../git/scratch.js";
import { isSecretsFile, type Masker, maskerOf, secretsIn } from "../../util/credentials.js";
import { unlessMissing } from "../../util/files.js";
import { LIMITS } from "../../util/limits.js";
import { shortHash } from "../../util/text.js";
import { steersAnAgent } from "./presets/all.js";
import { type MaskedText, unmasked } from "./unmask.js";

export interface ReviewCheckoutPlan {
  content: Content;
  head: string | null;
  submodules?: ReadonlySet<string>;
  /** With it, no text file shows a secret, and no link leads out of the checkout. */
  mask?: Masker;
  /** With it, each file that would steer an agent gets this ending, and is then only text. */
  inertSuffix?: string;
}

/** Every file under a folder, but for the checkout's own `.git`. `enter` may rename an entry, and gives its name. */
function filesUnder(top: string, enter = (_folder: string, name: string): string => name): string[] {
  const [files, folders]: [string[], string[]] = [[], [""]];
  for (const folder of folders) {
    for (const entry of unlessMissing(() => readdirSync(join(top, folder), { withFileTypes: true }), [])) {
      const path = folder + enter(folder, entry.name);
      if (path === ".git") continue;
      if (entry.isDirectory()) folders.push(`${path}/`);
      else files.push(path);
    }
  }
  return files;
}

function leadsOut(top: string, link: string): boolean {
  const isOutside = (path: string): boolean => !`${path}${sep}`.startsWith(top + sep);
  try {
    return isOutside(realpathSync(link));
  } catch {
    // It leads nowhere now, but may once the file that it names is made.
    return isOutside(resolve(dirname(link), readlinkSync(link)));
  }
}

/** What a reviewer reads goes to a model, so it must hold no secret, and lead to none. */
function hideSecrets(top: string, path: string, mask: Masker): MaskedText | null {
  const file = join(top, path);
  const found = lstatSync(file, { throwIfNoEntry: false });
  if (found?.isSymbolicLink() && leadsOut(top, file)) {
    const target = readlinkSync(file);
    rmSync(file);
    writeFileSync(file, target);
  }
  if (!found?.isFile() || found.size > LIMITS.inputBytes) return null;
  // Latin-1 keeps every other byte, whatever the file's encoding.
  const text = readFileSync(file, "latin1");
  if (text.includes("\0")) return null;
  const shown = isSecretsFile(path) ? maskerOf(secretsIn(path, text))(mask(text)) : mask(text);
  if (shown === text) return null;
  writeFileSync(file, shown, "latin1");
  return { text, shown };
}

/** No file of a snapshot or a tree can have that one's own hash in its name. */
export function inertSuffixFor(hash: string): string {
  return `.inert-${shortHash(hash)}`;
}

/** Where a file is, once each name on its path that would steer an agent has the ending. */
export function inertPath(path: string, suffix: string): string {
  return path.replace(/[^/]+/g, (name) => (steersAnAgent(name) ? name + suffix : name));
}

/** A link such as `CLAUDE.md` to `AGENTS.md` must still lead to its file. */
function mendLink(file: string, suffix: string): void {
  const target = lstatSync(file).isSymbolicLink() ? readlinkSync(file) : "";
  if (inertPath(target, suffix) === target) return;
  rmSync(file);
  symlinkSync(inertPath(target, suffix), file);
}

/** A disposable checkout for agents, which notices what they write. */
export class ReviewCheckout {
  readonly folder: string;
  readonly absent: readonly string[];
  private readonly changeTimes = new Map<string, bigint | null>();
  private readonly touched = new Set<string>();

  static async open({
    content,
    head,
    submodules,
    mask,
    inertSuffix,
  }: ReviewCheckoutPlan): Promise<ReviewCheckout> {
    const checkout = await disposableCheckout(content, head, {
      submodules,
      mayLack: true,
      // `git show` would print what is masked, and every secret that was ever committed.
      withoutHistory: inertSuffix !== undefined,
    });
    const maskedFiles = new Map<string, MaskedText>();
    if (mask)
      for (const path of filesUnder(checkout.folder)) {
        const hidden = hideSecrets(checkout.folder, path, mask);
        if (hidden) maskedFiles.set(path, hidden);
      }
    return new ReviewCheckout(checkout, maskedFiles, inertSuffix);
  }

  private constructor(
    private readonly checkout: Checkout,
    private readonly maskedFiles: ReadonlyMap<string, MaskedText>,
    private readonly inertSuffix = "",
  ) {
    this.folder = checkout.folder;
    this.absent = checkout.absent;
    const files = filesUnder(this.folder, (folder, name) => {
      if (!inertSuffix || !steersAnAgent(name)) return name;
      renameSync(join(this.folder, folder, name), join(this.folder, folder, name + inertSuffix));
      return name + inertSuffix;
    });
    for (const path of inertSuffix ? files : []) mendLink(join(this.folder, path), inertSuffix);
    for (const path of files) this.changeTimes.set(path, this.changeTime(path));
  }

  /** An answer with the ending taken off every path in it. */
  withTrueNames(document: object): object {
    if (!this.inertSuffix) return document;
    return JSON.parse(JSON.stringify(document).replaceAll(this.inertSuffix, ""));
  }

  /** Adds a file of ours, once, and watches it like the rest. */
  attach(path: string, text: string): void {
    if (this.changeTimes.has(path)) return;
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), text);
    this.changeTimes.set(path, this.changeTime(path));
  }

  /** The files that have been written, even if they were put back, and new ones that Git does not ignore. */
  async touchedFiles(): Promise<string[]> {
    const added = filesUnder(this.folder).filter((path) => !this.changeTimes.has(path));
    for (const path of await this.checkout.notIgnored(added)) this.touched.add(path);
    for (const [path, time] of this.changeTimes) if (this.changeTime(path) !== time) this.touched.add(path);
    return [...this.touched];
  }

  /** Stores what a fixer has written, under the true names and with the secrets back in. Gives the tree, and those files. */
  async takeEdits(removed: readonly string[]): Promise<{ tree: string; paths: string[] }> {
    // Only the checkout's own files are looked for, so no path or link leads out of it.
    const present = removed.length > 0 ? filesUnder(this.folder) : [];
    for (const path of present.filter((one) => removed.includes(one))) rmSync(join(this.folder, path));
    const paths = new Set<string>();
    for (const touched of await this.touchedFiles()) {
      const path = this.inertSuffix ? touched.replaceAll(this.inertSuffix, "") : touched;
      const [from, file] = [join(this.folder, touched), join(this.folder, path)];
      const found = unlessMissing(() => lstatSync(from), null);
      if (found && path !== touched) {
        mkdirSync(dirname(file), { recursive: true });
        renameSync(from, file);
      }
      const hidden = found?.isFile() && this.maskedFiles.get(path);
      if (hidden) writeFileSync(file, unmasked(readFileSync(file, "latin1"), hidden), "latin1");
      paths.add(path);
    }
    return { tree: await this.checkout.treeWith([...paths]), paths: [...paths] };
  }

  /** No program can set a file's change time back. */
  private changeTime(path: string): bigint | null {
    return unlessMissing(() => lstatSync(join(this.folder, path), { bigint: true }).ctimeNs, null);
  }
}
