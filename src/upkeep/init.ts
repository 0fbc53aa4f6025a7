import { existsSync } from "node:fs";
import { join } from "node:path";
import skill from "../../templates/skill/SKILL.md?raw";
import workflow from "../../templates/workflow.yml?raw";
import { type RepositoryOptions, withLedger } from "../ledger/ledger.js";
import { requireWritable } from "../settings/layout.js";
import {
  isRetainableRef,
  parseSettings,
  REVIEW_PHASE_PRESET,
  SETTINGS_FILE,
  type Settings,
} from "../settings/settings.js";
import { type Problem, requireNoProblems, seeHelp } from "../support/errors.js";
import { readIfPresent, writeAtomically } from "../support/files.js";
import { asLatin1 } from "../support/text.js";

export interface InitOptions extends RepositoryOptions {
  /** Leave each commit the report alone, so that parallel pull requests do not conflict. */
  pullRequests?: boolean;
  /** Keep all records on this branch instead of the reviewed one. */
  ledgerBranch?: string;
  preset?: string;
}

export interface Initialized {
  created: string[];
  /** Files that gained our lines. */
  updated: string[];
  /** Files that were there already, and were left as they are. */
  kept: string[];
  warnings: string[];
}

function chosenSettings({ pullRequests, ledgerBranch, preset }: InitOptions): Partial<Settings> {
  const problems: Problem[] = [];
  if (preset !== undefined && preset.toLowerCase() !== "review-phase")
    problems.push({ path: "--preset", message: `is "${preset}"; allowed: review-phase` });
  if (ledgerBranch !== undefined && !isRetainableRef(ledgerBranch))
    problems.push({ path: "--ledger-branch", message: `"${ledgerBranch}" is not a branch name` });
  requireNoProblems(problems, seeHelp("init"));
  return {
    ...(preset === undefined ? { dir: "reports" } : REVIEW_PHASE_PRESET),
    ...(pullRequests ? { navigation: "none", log: null } : {}),
    ...(ledgerBranch === undefined ? {} : { ref: ledgerBranch }),
  };
}

/** A path as a pattern that matches it alone. Git's attribute files cannot hold a space, so that becomes `?`. */
function pattern(path: string): string {
  return `/${path.replace(/[\\*?[]/g, "\\$&").replaceAll(" ", "?")}`;
}

function attributeLines({ dir, navigation, log }: Settings): string[] {
  return [
    // A record's bytes are its identity, so no checkout may convert its line ends.
    `${pattern(dir)}/**/*-*Z-*.md -text`,
    ...(navigation === "index" ? [`${pattern(dir)}/**/index.md merge=union`] : []),
    ...(log ? [`${pattern(log)} merge=union`] : []),
  ];
}

function withLines(text: string, lines: readonly string[]): string {
  const present = new Set(text.split(/\r?\n/));
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const missing = lines.filter((line) => !present.has(line)).map((line) => line + lineEnd);
  const isOpen = missing.length > 0 && text !== "" && !text.endsWith("\n");
  return text + (isOpen ? lineEnd : "") + missing.join("");
}

/** Sets a repository up. Every other command works without it. It never overwrites a file, and commits nothing. */
export function initRepository(options: InitOptions = {}): Promise<Initialized> {
  return withLedger(options, async ({ repo, settings: existing }) => {
    const outcome: Initialized = { created: [], updated: [], kept: [], warnings: [] };
    const chosen = chosenSettings(options);
    const settingsText = `${JSON.stringify(chosen, null, 2)}\n`;
    const exists = (path: string): boolean => existsSync(join(repo.root, path));
    const hasSettings = exists(SETTINGS_FILE);
    const settings = hasSettings ? existing : await parseSettings(Buffer.from(settingsText));
    const unused = `${SETTINGS_FILE} exists, so the flags changed nothing. To apply them, add these keys to it: ${JSON.stringify(chosen)}`;
    if (hasSettings && (options.pullRequests || options.ledgerBranch || options.preset))
      outcome.warnings.push(unused);

    const files = new Map([
      [SETTINGS_FILE, settingsText],
      [".claude/skills/review-report/SKILL.md", skill],
      [".agents/skills/review-report/SKILL.md", skill],
      [".github/workflows/review-report.yml", workflow],
    ]);
    const additions = new Map([[".gitattributes", attributeLines(settings)]]);
    const unformatted = [`${pattern(settings.dir)}/`, ...(settings.log ? [pattern(settings.log)] : [])];
    if (exists(".prettierignore")) additions.set(".prettierignore", unformatted);
    const missing = [...files].filter(([path]) => !exists(path));
    requireWritable(
      repo.root,
      [...missing, ...additions].map(([path]) => ({ path })),
    );

    outcome.kept.push(...[...files.keys()].filter(exists));
    for (const [path, text] of missing) {
      writeAtomically(join(repo.root, path), text);
      outcome.created.push(path);
    }
    for (const [path, lines] of additions) {
      const before = readIfPresent(join(repo.root, path))?.toString("latin1");
      const after = withLines(before ?? "", lines.map(asLatin1));
      if (after !== before) writeAtomically(join(repo.root, path), Buffer.from(after, "latin1"));
      outcome[after === before ? "kept" : before === undefined ? "created" : "updated"].push(path);
    }
    return outcome;
  });
}
