import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.js";
import { identityHash } from "../../records/identity.js";
import { listFolder, readIfPresent, unlessMissing } from "../../util/files.js";

/** What outside commands have finished for one version of a target. Each entry is a file, so a crash loses none of the others. */
export class AnswerCache<Entries> {
  private readonly target: string;
  private readonly name: string;

  constructor(
    private readonly repo: Repository,
    targetKey: string,
    version: readonly string[],
  ) {
    this.target = repo.worktreePath("answers", targetKey);
    this.name = identityHash("kept-work", version).slice(0, 20);
  }

  read<K extends keyof Entries & string>(key: K): Entries[K] | null {
    return JSON.parse(readIfPresent(join(this.target, this.name, `${key}.json`))?.toString() ?? "null");
  }

  save<K extends keyof Entries & string>(key: K, entry: Entries[K]): void {
    this.repo.writeState(join(this.target, this.name, `${key}.json`), JSON.stringify(entry), { flush: true });
  }

  /** Removes what was kept for the target's other versions, but for the `spared` newest. */
  dropEarlier(spared = 0): void {
    const timeOf = (folder: string): number => unlessMissing(() => statSync(folder).mtimeMs, 0);
    const others = listFolder(this.target)
      .filter((name) => name !== this.name)
      .map((name) => join(this.target, name));
    for (const folder of others.sort((a, b) => timeOf(b) - timeOf(a)).slice(spared))
      rmSync(folder, { recursive: true, force: true });
  }

  drop(): void {
    rmSync(join(this.target, this.name), { recursive: true, force: true });
  }

  dropAll(): void {
    rmSync(this.target, { recursive: true, force: true });
  }
}
