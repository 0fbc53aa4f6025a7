// Has a project's own GitLab pipeline run the gate. It only adds text, so comments and layout stay.

import { join, posix } from "node:path";
import type * as Yaml from "yaml";
import { GITLAB_PIPELINE } from "../settings/settings.js";
import { invalidValue } from "../util/errors.js";
import { readIfFile } from "../util/files.js";
import { isRepositoryPath } from "../util/paths.js";
import { isObject } from "../util/text.js";
import { gapInRules, MERGE_REQUEST_RULE } from "./gitlab-rules.js";

export interface Pipeline {
  /** The stage that the gate's job runs in. */
  stage: string;
  /** By file, what it must hold for the gate to run. */
  files: Map<string, Buffer>;
  notes: string[];
  /** What is left to a person. */
  steps: string[];
}

const BRANCHES_ONLY = "Workflows/Branch-Pipelines.gitlab-ci.yml";

/** One file of a pipeline. Its text is Latin-1, so that every byte survives an edit. */
class PipelineFile {
  private readonly mark: string;
  text: string;

  constructor(
    private readonly yaml: typeof Yaml,
    root: string,
    readonly path: string,
  ) {
    const saved = readIfFile(join(root, path))?.toString("latin1") ?? "";
    this.text = saved.replace(/^\xef\xbb\xbf/, "");
    this.mark = saved.slice(0, saved.length - this.text.length);
  }

  get bytes(): Buffer {
    return Buffer.from(this.mark + this.text, "latin1");
  }

  /** A first document, if there are two, only declares inputs. */
  private get document(): Yaml.Document | undefined {
    return this.yaml
      .parseAllDocuments(this.text, { logLevel: "silent", uniqueKeys: false, merge: true })
      .at(-1);
  }

  get fault(): string | undefined {
    return this.document?.errors[0]?.message.split("\n")[0]?.replace(/:$/, "");
  }

  get keys(): Record<string, unknown> {
    try {
      const value: unknown = this.document?.toJS({ maxAliasCount: 10_000 });
      return isObject(value) ? value : {};
    } catch {
      // An alias that names nothing. GitLab refuses that too.
      return {};
    }
  }

  get includes(): Record<string, unknown>[] {
    return [this.keys.include ?? []].flat().map((entry) => (isObject(entry) ? entry : { local: entry }));
  }

  get rules(): unknown[] | null {
    const { workflow } = this.keys;
    return isObject(workflow) && Array.isArray(workflow.rules) ? workflow.rules : null;
  }

  /** Puts `item` into the list at `keys`, before `index`. A lone value becomes a list, and a missing top key is made. */
  insert(keys: string[], index: number, item: string): void {
    const { text, yaml, document } = this;
    const node = document?.getIn(keys, true);
    const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
    const lineStart = (at: number): number => text.lastIndexOf("\n", at - 1) + 1;
    const splice = (at: number, added: string): void => {
      this.text = this.text.slice(0, at) + added + this.text.slice(at);
    };
    const addLines = (at: number, lines: string[]): void =>
      splice(at, (at > 0 && text[at - 1] !== "\n" ? lineEnd : "") + lines.join(lineEnd) + lineEnd);
    if (!yaml.isNode(node) || !node.range) {
      if (keys.length === 1) addLines(text.length, [`${keys[0]}:`, `  - ${item}`]);
      return;
    }
    // An alias cannot be opened up.
    if (index > 0 && !yaml.isSeq(node)) return;
    const [start, end] = node.range;
    const indent = " ".repeat(start - lineStart(start));
    const next = yaml.isSeq(node) ? node.items[index] : undefined;
    const nextAt = yaml.isNode(next) ? next.range?.[0] : undefined;
    if (yaml.isSeq(node) && !node.flow) {
      const dash = nextAt === undefined ? null : text.lastIndexOf(`\n${indent}-`, nextAt) + 1;
      addLines(dash ?? end, [`${indent}- ${item}`]);
    } else if (yaml.isSeq(node)) {
      const last = node.items.at(-1);
      const lastEnd = yaml.isNode(last) ? last.range?.[1] : undefined;
      if (nextAt === undefined && lastEnd !== undefined) splice(lastEnd, `, { ${item} }`);
      else splice(nextAt ?? start + 1, `{ ${item} }, `);
    } else if (yaml.isMap(node) && !node.flow) {
      const entry = text.slice(start, end).replace(/\n(?=.)/g, "\n  ");
      this.text = `${text.slice(0, start)}- ${item}${lineEnd}${indent}- ${entry}${text.slice(end)}`;
    } else if (end > start) {
      splice(end, "]");
      splice(start, `[{ ${item} }, `);
    } else splice(start, `${lineEnd}  - ${item}`);
  }
}

/** The file whose `workflow: rules` count: a file's own outrank its includes', and a later include's an earlier one's. */
function rulingFile(
  file: PipelineFile,
  open: (path: string) => PipelineFile,
  seen = new Set([file.path]),
): PipelineFile | typeof BRANCHES_ONLY | null {
  if (file.rules) return file;
  for (const { local, template } of file.includes.reverse()) {
    if (template === BRANCHES_ONLY) return BRANCHES_ONLY;
    const path = typeof local === "string" ? localPath(local) : "";
    if (seen.has(path) || !isRepositoryPath(path)) continue;
    const found = rulingFile(open(path), open, seen.add(path));
    if (found) return found;
  }
  return null;
}

const localPath = (typed: string): string => posix.normalize(`./${Buffer.from(typed, "latin1").toString()}`);

function refuse(path: string, cause: string, mend: string): never {
  throw invalidValue(path, `${cause}, so the gate would not run`, `${mend}, and run the same command again.`);
}

/** `gate` is the file that holds the gate's job. Refuses a pipeline that would leave it out and cannot be mended. */
export async function pipelineWith(gate: string, root: string): Promise<Pipeline> {
  const yaml = await import("yaml");
  const open = (path: string): PipelineFile => new PipelineFile(yaml, root, path);
  const main = open(GITLAB_PIPELINE);
  const { fault, keys } = main;
  if (fault) refuse(main.path, `is not valid YAML (${fault})`, "Mend it");
  const stages = [keys.stages ?? []].flat(2).map((name) => Buffer.from(String(name), "latin1").toString());
  const stage = stages.includes("test") ? "test" : (stages.find((name) => !name.startsWith(".")) ?? "test");

  const entry = `local: ${gate}`;
  const isIncluded = (): boolean =>
    main.includes.some(({ local, rules }) => localPath(String(local)) === gate && !rules);
  if (!isIncluded()) main.insert(["include"], 0, entry);
  if (main.fault || !isIncluded() || Object.keys(keys).some((key) => !(key in main.keys)))
    refuse(main.path, `does not include ${gate}`, `Add "- ${entry}" under "include" in ${main.path}`);

  const hasJobs = Object.keys(keys).some((key) => key !== "include");
  const knowsMergeRequests = main.text.includes("merge_request");
  const ruling = rulingFile(main, open);
  if (ruling === BRANCHES_ONLY) {
    const other = ruling.replace("Branch", "MergeRequest");
    refuse(
      main.path,
      `includes ${ruling}, which gives a merge request no pipeline`,
      `Include ${other} in its place`,
    );
  }
  const gap = ruling?.rules && gapInRules(ruling.rules);
  const files = new Map<string, Buffer>();
  const notes: string[] = [];
  if (ruling && gap) {
    if (gap.isSafe) ruling.insert(["workflow", "rules"], gap.index, MERGE_REQUEST_RULE);
    if (ruling.fault || gapInRules(ruling.rules ?? []))
      refuse(
        ruling.path,
        'has "workflow: rules" that may give a merge request no pipeline',
        `Make \`- ${MERGE_REQUEST_RULE}\` the first of those rules, with any variables that such a pipeline needs`,
      );
    files.set(ruling.path, ruling.bytes);
    notes.push(
      `The "workflow: rules" of ${ruling.path} could give a merge request no pipeline, and so no gate. They now have \`${MERGE_REQUEST_RULE}\`.`,
    );
  }
  const otherJobs =
    "Have your other jobs run in merge request pipelines too: once there is one, GitLab goes by it alone.";
  return {
    stage,
    files: files.set(main.path, main.bytes),
    notes,
    steps: gap || (hasJobs && !ruling && !knowsMergeRequests) ? [otherJobs] : [],
  };
}
