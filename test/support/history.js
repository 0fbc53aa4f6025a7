// A generated history in which chosen changes skip review, and what plain Git says of it.
import { createHash } from "node:crypto";
import { writeReview } from "../../dist/library/index.js";
import { squash } from "./delivery.js";
import { Dice } from "./dice.js";
import { Repo, result } from "./repo.js";

const WAYS = ["squash", "rebase", "merge"];
const KINDS = ["edit", "rename", "add", "revert", "edit", "delete"];
const FOLDERS = ["src", "src/deep", "lib [x]"];

export function textOf(name, lines = 30) {
  return Array.from({ length: lines }, (_, at) => `${name} line ${at + 1}\n`).join("");
}

/** Rewrites lines of a file, counted from 1. Null removes one. */
export function edited(repo, path, lines) {
  const text = repo.read(path).split(/(?<=\n)/);
  for (const [at, line] of Object.entries(lines)) text[at - 1] = line === null ? "" : `${line}\n`;
  return { [path]: text.join("") };
}

/** Lands the checked-out branch on main, and deletes it. Gives the commits that main's first-parent line gains. */
export function land(repo, way) {
  const [branch, before] = [repo.git("branch", "--show-current"), repo.head("main")];
  if (way === "rebase") repo.git("rebase", "-q", "--force-rebase", "main");
  if (way === "squash") squash(repo, branch);
  else {
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", way === "rebase" ? "--ff-only" : "--no-ff", branch);
    repo.git("branch", "-q", "-D", branch);
  }
  return repo.git("rev-list", "--first-parent", "main", `^${before}`).split("\n");
}

/** `main` at the tag v1, with two source files of 30 lines. */
export function released(settings = {}, files = {}) {
  const repo = Repo.init();
  repo.commit({
    "src/a.js": textOf("a"),
    "src/b.js": textOf("b"),
    "SPEC.md": "Be right.\n",
    ".review-report.json": JSON.stringify({ navigation: "none", log: null, ...settings }),
    ...files,
  });
  repo.git("tag", "v1");
  return repo;
}

/** Commits the files on a branch, has them reviewed, and lands them. Gives the last commit that landed. */
export async function deliver(repo, goal, files, { findings = [], way = "squash", ...extra } = {}) {
  repo.git("switch", "-q", "-c", goal);
  repo.commit(files, goal);
  await writeReview({ cwd: repo.dir, goal, result: result(findings, { reviewer: `of ${goal}`, ...extra }) });
  return land(repo, way)[0];
}

/** Unlike any other file's text, or `git log --follow` would take a new file for a copy. */
function ownText(name) {
  return textOf(name).replace(/.+/g, (line) => createHash("md5").update(line).digest("hex"));
}

function sourcesOf(repo) {
  return repo.git("ls-files", "-z", "*.js").split("\0").filter(Boolean);
}

/** In 36 deliveries each kind of change lands in each way, once reviewed and once not. The first is always reviewed. */
export async function generateHistory(seed, deliveries) {
  const dice = new Dice(seed);
  const first = Array.from({ length: Math.ceil(deliveries * 0.6) }, (_, at) => [
    `${FOLDERS[at % 3]}/f${at}.js`,
    ownText(`f${at}`),
  ]);
  const repo = released({}, Object.fromEntries(first));
  const skipped = new Set();
  let lastEdit;
  const edit = (path, mark) => {
    const at = 1 + dice.below(20);
    repo.commit(edited(repo, path, { [at]: mark, [at + 1]: `${mark}, too` }), mark);
  };

  for (let number = 0; number < deliveries; number++) {
    const round = number + seed;
    const [kind, way] = [KINDS[round % 6], WAYS[(round + Math.floor(round / 6)) % 3]];
    const isReviewed = number === 0 || (round + Math.floor(round / 2)) % 2 === 0;
    const name = `d${number}`;
    const path = dice.pick(sourcesOf(repo).filter((one) => one !== lastEdit));
    repo.git("switch", "-q", "-c", name);
    const added = `${dice.pick(FOLDERS)}/${name}.js`;
    if (kind === "rename") repo.commit({ [path]: null, [added]: repo.read(path) }, name);
    else if (kind === "delete") repo.commit({ [path]: null }, name);
    else if (kind === "add") repo.commit({ [added]: ownText(name) }, name);
    else if (kind === "revert" && lastEdit) {
      const [, before] = repo
        .git("log", "--first-parent", "-2", "--format=%H", "--", `:(literal)${lastEdit}`)
        .split("\n");
      repo.git("restore", `--source=${before}`, "--", `:(literal)${lastEdit}`);
      repo.commit({}, `Revert for ${name}`);
    } else {
      edit(path, `${name} first`);
      lastEdit = path;
    }
    if (dice.chance(60)) edit(dice.pick(sourcesOf(repo).filter((one) => one !== lastEdit)), `${name} second`);
    if (isReviewed)
      await writeReview({
        cwd: repo.dir,
        goal: name,
        result: result([], { reviewer: `reviewer of ${name}` }),
      });
    if (dice.chance(40)) {
      // Main moves on meanwhile, by a change that nobody reviews.
      repo.git("switch", "-q", "main");
      skipped.add(repo.commit({ [`notes/${name}.txt`]: `${name}\n` }, `Note beside ${name}`));
      repo.git("switch", "-q", name);
    }
    for (const commit of land(repo, way)) if (!isReviewed) skipped.add(commit);
  }
  repo.git("tag", "v2");
  return { repo, skipped };
}

/** By file, the skipped commits that `git log --follow` lists for it, and whether it lists any commit at all. */
export function logOf(repo, skipped) {
  const files = repo.git("ls-tree", "-r", "-z", "--name-only", "v2").split("\0");
  return files
    .filter((path) => path && !path.startsWith("reports/"))
    .map((path) => {
      const flags = ["--first-parent", "--follow", "--find-renames", "--format=%H"];
      const commits = repo
        .git("log", ...flags, "v1..v2", "--", `:(literal)${path}`)
        .split("\n")
        .filter(Boolean);
      return { path, isTouched: commits.length > 0, gaps: commits.filter((id) => skipped.has(id)).reverse() };
    });
}

/** For each line, its commit by `git blame`. */
export function blameOf(repo, path) {
  const rows = repo.git("blame", "--first-parent", "--root", "-s", "-l", "v2", "--", path).split("\n");
  return rows.map((row) => row.split(" ")[0]);
}
