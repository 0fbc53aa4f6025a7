import { posix } from "node:path";
import { parseLocation } from "../../records/findings.js";
import { addTo } from "../../util/groups.js";

const LONGEST_PATH = 1024;

/** The files of a snapshot, found by any ending of their path, as notes cite them. */
export class FileIndex {
  /** Each file under its own name, and under the name of each folder above it. */
  private readonly byName = new Map<string, string[]>();

  private readonly spaced = new Set<string>();

  constructor(paths: Iterable<string>) {
    for (const path of paths) {
      if (path.includes(" ", path.lastIndexOf("/"))) this.spaced.add(posix.basename(path));
      for (const name of new Set(path.split("/"))) addTo(this.byName, name, path);
    }
  }

  /** The file names with a space in them that a text holds, since splitting it into words would lose them. */
  spacedNamesIn(text: string): string[] {
    return [...this.spaced].filter((name) => text.includes(name));
  }

  /** Only a word with a slash can be a folder: a bare `test` is more often a command. */
  find(cited: string): string[] {
    const ending = cited.replace(/\/$/, "");
    return (this.byName.get(posix.basename(ending)) ?? []).filter(
      (path) =>
        `/${path}`.endsWith(`/${ending}`) || (cited.includes("/") && `/${path}`.includes(`/${ending}/`)),
    );
  }
}

/** The words of a text that could name a file. `folder` is where a relative link starts. */
export function citedPaths(text: string, folder: string): string[] {
  const spans = [...text.matchAll(/`([^`]+)`/g)].map(([, span = ""]) => span);
  // Brackets and parentheses both enclose a path and occur in one, so both readings are tried.
  const words = [...text.split(/[\s`|,;<>"'()[\]]+/), ...text.split(/[\s`|,;<>"']+/)];
  const paths = [...spans, ...words].flatMap((word) => {
    if (word.length > LONGEST_PATH) return [];
    const typed = word
      .replace(/^\*\*(?!\/)|(?<!\/)\*\*$/g, "")
      .replace(/\\(?=[_*])/g, "")
      .replaceAll("\\", "/");
    const path = parseLocation(typed).file.replace(/(?:#|::).*|[.:!?]+$/, "");
    if (path.startsWith("../")) return [posix.join(folder, path)];
    return /[./]|^[A-Z][a-z]+file$/.test(path) ? [path.replace(/^\//, "")] : [];
  });
  return [...new Set(paths)];
}
