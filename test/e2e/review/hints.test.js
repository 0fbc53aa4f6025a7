// Every kind goes through one `submit`, so each failure has the same way on, whatever the kind.
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeReview } from "../../../dist/library/index.js";
import { ContractRepo } from "../../support/contract.js";
import { example } from "../../support/examples.js";
import { cli, copyFolder, DECISION, finding, followHint, Repo, result, scratch } from "../../support/repo.js";

const GOAL = ["--goal", "g"];
const SETTINGS = { approved_refs: ["audit/*"] };
const deal = (version = 1) =>
  example("kinds/deal.md", "yaml").replace(/(based_on_state_version:) \d+/, `$1 ${version}`);

/** A command that reads this text from standard input, which no hint can do again. */
const piping =
  (repo, input, ...args) =>
  (...flags) =>
    cli(repo.dir, ["--json", ...args, ...flags], { input });

// Each sets a repository up, and gives it with the command that retains one record, and that record's subject.
const KINDS = {
  "review-report": async () => {
    const repo = Repo.withChange({ settings: SETTINGS });
    return [repo, piping(repo, JSON.stringify(result()), "write", "-", ...GOAL), "g"];
  },
  approval: async () => {
    const repo = Repo.withChange({ settings: SETTINGS });
    return [repo, piping(repo, "", "approve", ...GOAL, "--owner", "Tech lead", "--rationale", "Small."), "g"];
  },
  closeout: async () => {
    const repo = Repo.withChange({ settings: SETTINGS });
    await repo.exhaust();
    repo.commit({ "src/limit.js": "export const tries = 5;\n" });
    return [repo, (...flags) => repo.run("validate", ...GOAL, ...flags, "--", "true"), "g"];
  },
  override: async () => {
    const repo = Repo.withChange({ settings: SETTINGS });
    const { report_path } = await repo.retain(result([finding()]), ...GOAL);
    return [repo, piping(repo, "", "override", report_path, ...DECISION), "g"];
  },
  "product-report": async () => {
    const repo = Repo.withChange({ settings: SETTINGS });
    const review = example("kinds/product.md", "yaml");
    return [
      repo,
      piping(repo, review, "write", "-", "--gate", "product"),
      /^review_id: (.*)/m.exec(review)[1],
    ];
  },
  "deal-report": async () => {
    const repo = Repo.withChange({ settings: SETTINGS });
    return [repo, piping(repo, deal(), "write", "-", "--gate", "deal"), "warehouse-lease"];
  },
  "contract-report": async () => {
    const { repo } = new ContractRepo();
    repo.commit({
      ".review-report.json": JSON.stringify({ ...JSON.parse(repo.read(".review-report.json")), ...SETTINGS }),
    });
    return [repo, piping(repo, "", "contract", "verify", "RL-1"), "RL-1"];
  },
  "review-cycle": async () => {
    const repo = Repo.withChange({ settings: SETTINGS });
    const feedback = join(scratch(), "feedback.md");
    writeFileSync(feedback, "Mend it.");
    const flags = ["--mission", "m", "--wp", "WP01", "--wp-slug", "WP01-a", "--feedback", feedback];
    return [repo, piping(repo, "", "cycle", "write", ...flags), "m/WP01-a"];
  },
};

/** Runs `command` while the remote cannot be reached. */
async function offline(origin, command) {
  renameSync(origin.dir, `${origin.dir}-away`);
  return command().finally(() => renameSync(`${origin.dir}-away`, origin.dir));
}

function runHint(repo, { json }) {
  const [, words] = [...json.error.hint.matchAll(/`review-report ([^`]*)`/g)].at(-1);
  return followHint(repo, words);
}

const ofKind = (repo, ref, kind) =>
  repo
    .git("ls-tree", "-r", "--name-only", ref)
    .split("\n")
    .filter((path) => new RegExp(`${kind}(-1)?\\.md$`).test(path));
const pending = (repo) => repo.gitFiles(/pending\/.*\.md$/);

/** Gives a way to put these repositories back as they are now. */
function rewindable(...repos) {
  const saved = scratch();
  for (const [index, { dir }] of repos.entries()) copyFolder(dir, join(saved, `${index}`));
  return () => {
    for (const [index, { dir }] of repos.entries()) {
      rmSync(dir, { recursive: true });
      copyFolder(join(saved, `${index}`), dir);
    }
  };
}

test.each(Object.entries(KINDS))("each way on finishes a %s that was not retained", async (kind, arrange) => {
  const [repo, command, subject] = await arrange();
  const origin = repo.publish();
  const branches = () => origin.git("for-each-ref", "refs/heads/main", "refs/heads/feature");
  const [untouched, toStart] = [branches(), rewindable(repo, origin)];
  const expectFinished = (way) =>
    expect(
      [ofKind(origin, "audit/1", kind).length, origin.anchors().length, pending(repo), branches()],
      way,
    ).toEqual([1, 1, [], untouched]);

  const failed = await offline(origin, () => command("--push", "--ref", "audit/1"));
  expect([failed.code, failed.json.error.hint]).toEqual([
    5,
    expect.stringContaining("--ref audit/1 --push`"),
  ]);
  const toFailure = rewindable(repo, origin);
  await runHint(repo, failed);
  expectFinished("the hint of a failed push");

  toFailure();
  const { code, json } = await repo.run("resume", "--goal", subject);
  expect([code, json.retained]).toEqual([0, ofKind(origin, "audit/1", kind)]);
  expectFinished("resume");

  toFailure();
  expect((await command()).code).toBe(0);
  expectFinished("the command, without its flags");

  toStart();
  const refused = await command("--remote", "origin", "--ref", "elsewhere");
  expect(refused.code).toBe(6);
  await runHint(repo, refused);
  expect([origin.anchors().length, pending(repo)], "the hint of a refused ref").toEqual([1, []]);

  // Once a delivery is closed out, `validate` has nothing to repeat.
  if (kind === "closeout") return;
  toStart();
  await command();
  await runHint(repo, await offline(origin, () => command("--push")));
  expect(origin.anchors(), "the hint of a repeat that could not push").toHaveLength(1);
});

describe("a refusal that comes before any record keeps the destination too:", () => {
  const FLAGS = ["--ref", "audit/1", "--push"];
  const KEPT = "--ref audit/1 --push";
  const published = (reviewers) => {
    const repo = Repo.withChange({ settings: { ...SETTINGS, reviewers } });
    repo.publish();
    return repo;
  };

  test("a reviewer that fails", async () => {
    const { json } = await published({ lenses: ["false"] }).run("run", ...GOAL, ...FLAGS);
    expect(json.error.hint).toContain(`\`review-report run --goal g ${KEPT}\``);
  });

  test("a run with no verifier", async () => {
    const sarif = JSON.stringify({
      version: "2.1.0",
      runs: [{ tool: { driver: { name: "scan" } }, results: [] }],
    });
    const { json } = await published({ lenses: ["echo", sarif] }).run("run", ...GOAL, ...FLAGS);
    expect(json.next).toMatch(new RegExp(`^review-report write \\S+ --goal g ${KEPT}$`));
  });

  test("a validation of uncommitted edits", async () => {
    const repo = published({}).put({ "src/limit.js": "edited\n" });
    const { json } = await repo.run("validate", ...GOAL, ...FLAGS, "--", "true");
    expect(json.error.hint).toContain(`\`review-report validate --goal g ${KEPT} --isolated -- true\``);
  });

  test("a critic that fails", async () => {
    const contract = new ContractRepo();
    contract.repo.publish();
    contract.script("security", "exit 1");
    expect((await contract.run("verify", ...FLAGS)).json.error.hint).toContain(
      `\`review-report contract verify RL-1 ${KEPT}\``,
    );
  });

  test("but a command that takes no destination is given none", async () => {
    const { json } = await published({}).write(
      result([], { snapshot_hash: "0".repeat(64) }),
      ...GOAL,
      ...FLAGS,
    );
    expect(json.error.hint).toContain("`review-report freeze --goal g`");
  });
});

describe("deal reviews", () => {
  const write = (repo, version, ...flags) => repo.write(deal(version), "--gate", "deal", ...flags);

  test("repeating an earlier one gives its envelope, while a new one of that state is refused", async () => {
    const repo = Repo.withChange();
    const first = await write(repo, 1);
    await write(repo, 2);
    expect(await write(repo, 1)).toMatchObject({ code: 0, json: { ...first.json, reused: true } });
    expect((await write(repo, 1, "--bounds", "other", "--locator", "other")).code).toBe(2);
  });

  test("a pending one that a later state has overtaken is set aside, once", async () => {
    const repo = Repo.withChange();
    await write(repo, 1, "--no-retain");
    await write(repo, 2);
    expect((await write(repo, 1)).code).toBe(2);

    const { code, json } = await repo.run("resume", "--goal", "warehouse-lease");
    expect([code, json.error.message]).toEqual([4, expect.stringContaining("set-aside")]);
    expect([pending(repo), repo.anchors().length]).toEqual([[], 1]);
  });
});

test("a repeat without flags forgets a refused ref, and the push that went with it", async () => {
  const [repo, command] = await KINDS["review-report"]();
  const origin = repo.publish();
  await command("--push", "--ref", "elsewhere");
  expect((await command()).json).toMatchObject({ verified_ref: "refs/heads/feature", pushed_to: null });
  expect(origin.anchors()).toEqual([]);
});

test("a repeated closeout that is asked to push names the command that does", async () => {
  const [repo, command] = await KINDS.closeout();
  const origin = repo.publish();
  await command();
  await runHint(repo, { json: { error: { hint: (await command("--push")).json.warnings.at(-1) } } });
  expect(ofKind(origin, "feature", "closeout")).toHaveLength(1);
});

test("a pending record whose twin another clone has pushed does not wait for ever", async () => {
  const [repo, command] = await KINDS["deal-report"]();
  const origin = repo.publish();
  await writeReview({ cwd: repo.dir, gate: "deal", result: deal(), retain: false, now: new Date(0) }).catch(
    () => {},
  );
  expect(pending(repo)).toHaveLength(1);
  await origin.clone().retain(deal(), "--gate", "deal", "--push");

  expect([(await command("--push")).json.reused, pending(repo)]).toEqual([true, []]);
});

describe("resume", () => {
  test.each(["override", "review-cycle"])(
    "on another branch sends a pending %s to its own, and pushes no other",
    async (kind) => {
      const [repo, command] = await KINDS[kind]();
      const origin = repo.publish();
      await offline(origin, () => command("--push"));
      repo.git("switch", "-q", "main");
      const published = repo.head();
      repo.commit({ "unpublished.txt": "Not yet.\n" });

      expect((await repo.run("resume")).json).toMatchObject({
        verified_ref: "refs/heads/feature",
        pushed_to: "origin",
      });
      expect([ofKind(origin, "feature", kind).length, origin.head("main")]).toEqual([1, published]);
    },
  );

  test("with no target finishes every pending record that follows none, and needs no base", async () => {
    const repo = Repo.withChange();
    await repo.write(result(), ...GOAL, "--no-retain");
    repo.git("branch", "-m", "main", "trunk");
    await repo.write(deal(), "--gate", "deal", "--no-retain");
    await repo.write(example("kinds/product.md", "yaml"), "--gate", "product", "--no-retain");

    const { json } = await repo.run("resume");
    expect(json).toMatchObject({
      state: "review_complete",
      goal: null,
      review_count: 1,
      retained: { length: 2 },
    });
    expect([pending(repo).length, (await repo.run("resume")).code]).toEqual([1, 2]);
  });

  test("of a name that is a deal's and a delivery's finishes the deal, and speaks of the delivery", async () => {
    const repo = Repo.withChange();
    await repo.run("freeze", "--goal", "warehouse-lease");
    await repo.write(deal(), "--gate", "deal", "--no-retain");
    expect((await repo.run("resume", "--goal", "warehouse-lease")).json).toMatchObject({
      state: "review_running",
      retained: [expect.stringContaining("-deal-report.md")],
    });
  });

  test("finishes the pending override that ends a fork", async () => {
    const repo = Repo.withChange();
    const other = repo.clone();
    await repo.retain(result([finding()]), ...GOAL);
    const { report_sha256 } = await other.retain(result(), ...GOAL, "--base", "origin/main");
    await other.run("sync", "--no-push");
    other.put({ ".git/index.lock": "" });
    expect((await other.run("override", report_sha256, "--stands", ...DECISION)).code).toBe(5);
    other.put({ ".git/index.lock": null });

    expect(await other.run("resume", ...GOAL)).toMatchObject({ code: 0, json: { verdict: "clean" } });
  });

  test("--record sends a report to its target's command, and refuses what names nothing", async () => {
    const repo = Repo.withChange();
    const { json } = await repo.write(result(), "--file", "src", "--no-retain");
    const [hash] = /[0-9a-f]{64}/.exec(json.error.message);
    await runHint(repo, await repo.run("resume", "--record", hash.slice(0, 12)));
    expect(pending(repo)).toEqual([]);

    expect((await repo.run("resume", "--record", "0123abcd")).json.error.code).toBe("record_not_found");
    expect((await repo.run("resume", "--record", hash, ...GOAL)).json.error.code).toBe("invalid_input");
  });
});
