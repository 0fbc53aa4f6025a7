import { lstatSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Checkout, disposableCheckout } from "../git/checkout.js";
import type { Content } from "../git/scratch.js";
import { unlessMissing } from "../support/files.js";

/** What some agent obeys when it finds it in its working folder: memory, settings, hooks, skills, variables, files to hide. */
const AGENT_FILE =
  /^(?:(?:CLAUDE|AGENTS|GEMINI)(?:\.local|\.override)?\.md|\.(?:claude|codex|gemini|agents|mcp\.json|env|geminiignore|aiexclude|ignore|rgignore))$/i;

export interface DeskPlan {
  content: Content;
  head: string | null;
  submodules?: ReadonlySet<string>;
  /** With it, each file that would steer an agent gets this ending, and is then only text. */
  inertSuffix?: string;
}

/** Every file under a folder, but for the checkout's own `.git`. `enter` may rename an entry, and gives its name. */
function filesUnder(top: string, enter = (_folder: string, name: string): string => name): string[] {
  const [files, folders]: [string[], string[]] = [[], [""]];
  for (const folder of folders) {
    for (const entry of unlessMissing(() => readdirSync(join(top, folder), { withFileTypes: true }), [])) {
      const path = folder + enter(folder, entry.name);
      if (path !== ".git") entry.isDirectory() ? folders.push(`${path}/`) : files.push(path);
    }
  }
  return files;
}

/** A disposable checkout for agents to read, which notices when one of them writes. */
export class Desk {
  readonly folder: string;
  readonly absent: readonly string[];
  /** The files and folders that were given the ending, by their true paths. */
  readonly renamed: string[] = [];
  private readonly changeTimes = new Map<string, bigint | null>();
  private readonly touched = new Set<string>();

  static async open({ content, head, submodules, inertSuffix }: DeskPlan): Promise<Desk> {
    return new Desk(await disposableCheckout(content, head, { submodules, mayLack: true }), inertSuffix);
  }

  private constructor(
    private readonly checkout: Checkout,
    readonly inertSuffix = "",
  ) {
    this.folder = checkout.folder;
    this.absent = checkout.absent;
    const files = filesUnder(this.folder, (folder, name) => {
      if (!inertSuffix || !AGENT_FILE.test(name)) return name;
      renameSync(join(this.folder, folder, name), join(this.folder, folder, name + inertSuffix));
      this.renamed.push(folder + name);
      return name + inertSuffix;
    });
    for (const path of files) this.changeTimes.set(path, this.changeTime(path));
  }

  /** An answer with the ending taken off every path in it. */
  withTrueNames(document: object): object {
    if (this.renamed.length === 0) return document;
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

  /** No program can set a file's change time back. */
  private changeTime(path: string): bigint | null {
    return unlessMissing(() => lstatSync(join(this.folder, path), { bigint: true }).ctimeNs, null);
  }
}
