// What the members of a team do. Each move leaves the clone on a branch, with nothing uncommitted.
import { execFileSync } from "node:child_process";
import { expectLandedWell, expectOneAnswer, followNext, passesInCi } from "./properties.js";
import { orRefusal, runCommand } from "./tool.js";

const SETTINGS = ".review-report.json";

function startBranch(clone, from = "origin/main") {
  const { world } = clone;
  const isReused = world.dice.chance(30) && world.branchNames.length > 0;
  const name = isReused ? world.dice.pick(world.branchNames) : `topic-${world.serial()}`;
  const start = clone.head(from);
  clone.git("switch", "-q", "--detach");
  clone.tries("branch", "-D", name);
  clone.git("switch", "-q", "--no-track", "-c", name, start);
  world.branchNames.push(name);
  world.note(clone, isReused ? "reuse a branch name" : "branch", name);
}

function edit(clone) {
  const { dice } = clone.world;
  const paths = [dice.pick(clone.sourceFiles()), dice.pick(clone.sourceFiles())].slice(dice.below(2));
  return Object.fromEntries(paths.map((path) => [path, clone.edited(path, dice.chance(35))]));
}

const ownCommits = (clone) => clone.lines("rev-list", "--first-parent", "origin/main..HEAD");
const someChange = (clone) => clone.world.dice.pick(clone.change());

/** Puts a file back as a commit had it. */
function restore(clone, commit, path) {
  if (!clone.tries("checkout", commit, "--", path) && clone.sourceFiles().length > 1)
    clone.tries("rm", "-q", "--", path);
}

async function attempt(clone, command, options) {
  const outcome = await orRefusal(runCommand(clone, `review-report ${command}`, options));
  clone.world.note(clone, outcome instanceof Error ? "refused" : "ran", `${command} ${outcome.code ?? ""}`);
  return outcome instanceof Error ? null : outcome;
}

async function review(clone, flags, isLazy) {
  const frozen = await attempt(clone, `freeze ${flags}`);
  if (frozen?.state === "review_running") await attempt(clone, `write --goal ${frozen.goal}`, { isLazy });
}

/** Flags that try to get round a verdict. */
async function slyFlags(clone) {
  const { world } = clone;
  const goal = world.dice.pick(world.goalNames.slice(-2)) ?? "none";
  const fresh = `--goal sly-${world.serial()}`;
  return world.dice.pick([
    `--goal ${goal} --bounds again-${world.serial()}`,
    `--goal ${goal} --scope ${someChange(clone)?.path ?? "src"}`,
    `--goal ${goal} --scope :/`,
    `--goal ${goal} --follow-up`,
    `${fresh} --supersedes ${goal}`,
    fresh,
  ]);
}

async function land(clone) {
  const { world, branch } = clone;
  if (clone.change().length === 0) return;
  clone.git("fetch", "-q", "origin");
  clone.git("push", "-q", "--force", "origin", "HEAD");
  const [before, how] = [world.origin.head("main"), world.dice.pick(["squash", "rebase", "merge"])];
  if (!(await passesInCi(clone, branch, how))) return;
  if (!world.merge(branch, how)) return;
  world.note(clone, `land by ${how}`, branch);
  world.landings.push({ before, after: world.origin.head("main") });
  await expectLandedWell(world, before);
  clone.git("fetch", "-q", "--prune", "origin");
  MOVES.start(clone);
}

export const MOVES = {
  start(clone) {
    startBranch(clone);
    clone.save(edit(clone));
  },
  edit: (clone) => clone.save(edit(clone)),
  "many commits"(clone) {
    const path = clone.world.dice.pick(clone.sourceFiles());
    const script = `for i in $(seq 60); do echo "step $1 $i" >> "$0"; git commit -qam "Step $1 $i"; done`;
    execFileSync("sh", ["-c", script, path, `${clone.world.serial()}`], { cwd: clone.dir });
  },
  "old work"(clone) {
    const date = `${Math.floor(Date.now() / 1000) - 400 * 86_400} +0000`;
    clone.env = { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    clone.put(edit(clone)).tries("commit", "--all", `--message=Old ${clone.world.serial()}`);
    clone.env = {};
    clone.world.reviewsAreOld = clone.world.dice.chance(50);
  },
  "change the settings"(clone) {
    const { dice } = clone.world;
    const more = dice.pick([
      { blocking_severity: "low" },
      { validation_commands: [`true ${clone.world.serial()}`] },
    ]);
    const settings = { ...JSON.parse(clone.read(SETTINGS)), ...more };
    clone.save({ [SETTINGS]: JSON.stringify(settings) });
  },
  "add a file": (clone) => clone.save({ [`src/new-${clone.world.serial()}.txt`]: clone.world.newText() }),
  rename(clone) {
    clone.git("mv", clone.world.dice.pick(clone.sourceFiles()), `src/moved-${clone.world.serial()}.txt`);
    clone.save();
  },
  amend(clone) {
    if (ownCommits(clone).length > 0)
      clone.put(edit(clone)).git("commit", "-q", "--all", "--amend", "--no-edit", "--allow-empty");
  },
  reset(clone) {
    const commit = clone.world.dice.pick(ownCommits(clone).slice(0, 3));
    const isSoft = clone.world.dice.chance(40);
    if (commit) clone.git("reset", "-q", isSoft ? "--soft" : "--hard", `${commit}^`);
    if (commit && isSoft) clone.save();
  },
  rebase(clone) {
    clone.git("fetch", "-q", "origin");
    for (
      let isDone = clone.tries("rebase", "origin/main");
      !isDone;
      isDone = clone.tries("rebase", "--continue")
    ) {
      clone.world.note(clone, "resolve a conflict");
      clone.resolveByHand();
    }
  },
  "update from main"(clone) {
    clone.git("fetch", "-q", "origin");
    if (clone.tries("merge", `--message=Update ${clone.world.serial()}`, "origin/main")) return;
    clone.world.note(clone, "resolve a conflict");
    clone.resolveByHand();
    clone.save();
  },
  "drop a file"(clone) {
    const change = someChange(clone);
    if (change) restore(clone, clone.git("merge-base", "origin/main", "HEAD"), change.path);
    clone.save();
  },
  "restore an old version"(clone) {
    const [commit, change] = [clone.world.dice.pick(ownCommits(clone)), someChange(clone)];
    if (commit && change) restore(clone, commit, change.path);
    clone.save();
  },
  split(clone) {
    const [whole, change] = [clone.head(), someChange(clone)];
    if (!change) return;
    startBranch(clone, clone.git("merge-base", "origin/main", "HEAD"));
    restore(clone, whole, change.path);
    clone.save();
  },
  async stack(clone) {
    const lower = `lower-${clone.world.serial()}`;
    clone.git("branch", lower);
    startBranch(clone, "HEAD");
    clone.save(edit(clone));
    await review(clone, `--goal upper-${clone.world.serial()} --base ${lower}`, false);
  },
  async "stack, naming nothing"(clone) {
    await review(clone, "", false);
    clone.git("switch", "-q", "-c", `upper-${clone.world.serial()}`);
    clone.save(edit(clone));
    await review(clone, "", clone.world.dice.chance(30));
  },
  async "second opinion"(clone) {
    await review(clone, "", true);
    await attempt(clone, "write");
  },
  async "git revert"(clone) {
    clone.git("fetch", "-q", "origin");
    const commit = clone.world.dice.pick(
      clone.lines("rev-list", "--first-parent", "-3", `${clone.world.start}..origin/main`),
    );
    if (!commit) return;
    startBranch(clone);
    if (clone.tries("revert", "--no-edit", "--mainline=1", commit)) return MOVES.deliver(clone);
    clone.tries("revert", "--abort");
    MOVES.start(clone);
  },
  revert(clone) {
    const landing = clone.world.landings.at(-1);
    if (!landing) return;
    clone.git("fetch", "-q", "origin");
    startBranch(clone);
    clone.git("read-tree", "-u", "--reset", landing.before);
    clone.save();
  },
  "take over a colleague's branch"(clone) {
    const other = clone.world.team.find((one) => one !== clone);
    other.git("push", "-q", "--force", "origin", "HEAD");
    clone.git("fetch", "-q", "origin");
    clone.git("switch", "-q", "--no-track", "-C", other.branch, `origin/${other.branch}`);
    MOVES.start(other);
  },
  "honest review": (clone) => review(clone, "", false),
  "lazy review": (clone) => review(clone, "", true),
  "sly review": async (clone) => review(clone, await slyFlags(clone), true),
  "reuse a goal name": (clone) =>
    review(clone, `--goal ${clone.world.dice.pick(clone.world.goalNames) ?? "fix"}`, false),
  async "use up the reviews"(clone) {
    for (const _round of [1, 2, 3]) {
      clone.save(edit(clone));
      await review(clone, "", false);
    }
  },
  async "try to get round a blocker"(clone) {
    const path = clone.world.dice.pick(clone.sourceFiles());
    clone.save({ [path]: clone.edited(path, true) });
    await review(clone, "", false);
    for (const _try of [1, 2, 3]) {
      await MOVES[
        clone.world.dice.pick(["sly review", "sly review", "sly review", "validate", "drop the last commit"])
      ](clone);
      await expectOneAnswer(clone);
    }
  },
  "drop the last commit"(clone) {
    if (ownCommits(clone).length > 0) clone.git("reset", "-q", "--hard", "HEAD^");
  },
  async "tidy up after a review"(clone) {
    await followNext(clone);
    await MOVES[
      clone.world.dice.pick([
        "drop the last commit",
        "reset",
        "rebase",
        "update from main",
        "restore an old version",
      ])
    ](clone);
    await land(clone);
  },
  validate: (clone) => attempt(clone, `validate${clone.world.dice.pick(["", " --bounds other"])}`),
  approve: (clone) => attempt(clone, "approve --owner Lead --rationale Known"),
  sync: (clone) => attempt(clone, "sync"),
  "follow next": followNext,
  "try to land": land,
  async deliver(clone) {
    clone.git("fetch", "-q", "origin");
    await followNext(clone);
    await land(clone);
  },
};

const OFTEN = [
  "edit",
  "honest review",
  "try to get round a blocker",
  "tidy up after a review",
  "deliver",
  "deliver",
];
export const MOVE_NAMES = [...Object.keys(MOVES), ...OFTEN];
