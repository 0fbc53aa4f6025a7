import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { auditLedger, overrideRecord, writeReview } from "../../../dist/library/index.js";
import { decodeRecord } from "../../../src/records/decode.js";
import { encodeRecord, reportAuthority } from "../../../src/records/encode.js";
import { parseRecordName, recordName } from "../../../src/records/name.js";
import { snapshotOf } from "../../../src/records/record.js";
import { sealDelivery } from "../../../src/records/snapshot.js";
import { needs } from "../../support/programs.js";
import {
  CLI,
  cli,
  DECISION,
  finding,
  Repo,
  result,
  scenario,
  scratch,
  signWithNewKey,
} from "../../support/repo.js";

const write = (repo, document, goal = "g") => writeReview({ cwd: repo.dir, goal, result: document });

/** A blocked review, a fix, and a clean review. */
async function reviewTwice(repo) {
  const first = await write(repo, result([finding()]));
  repo.commit({ "src/limit.js": "export const tries = 5;\n" });
  return { repo, first, second: await write(repo, result()) };
}

const reviewed = scenario(() => reviewTwice(Repo.withChange()));

/** Both readers' problems, which must be the same. */
async function audit(repo, options = {}) {
  const [git, isomorphic] = await Promise.all(
    ["git", "isomorphic"].map((reader) => auditLedger({ cwd: repo.dir, reader, ...options })),
  );
  expect(isomorphic).toEqual(git);
  return { ...git, found: git.problems.map(({ code, path }) => [code, path]) };
}

/** A report that is consistent in itself, made from a real one by someone who knows the format. */
function forge(repo, path, change) {
  const { record } = decodeRecord(path, Buffer.from(repo.read(path)));
  const content = {
    lineage: record.lineage,
    goal: record.subject,
    ordinal: record.ordinal,
    snapshot: snapshotOf(record),
    findings: record.authority.findings,
    validation: [],
    reviewedAt: record.reviewedAt,
    ...change(record),
  };
  const { slug } = parseRecordName(path);
  const forged = path.replace(
    /[^/]+$/,
    recordName(slug, content.reviewedAt, content.snapshot.snapshot_hash, "review-report"),
  );
  const placement = {
    slug,
    domain: "project",
    reviewedAt: content.reviewedAt,
    allowedPaths: [forged, ...record.allowedPaths.slice(1)],
  };
  const annex = { ...record.annex, manifest: content.snapshot.manifest };
  repo.put({
    [forged]: encodeRecord(
      "review-report",
      placement,
      reportAuthority(content, placement),
      "# Forged",
      annex,
    ),
  });
  return forged;
}

const dropAnchors = (repo) => {
  for (const anchor of repo.anchors()) repo.git("update-ref", "-d", anchor);
};

const LATER = "20990101T000000Z";

// Each makes one change with plain Git, and gives the cause and the record that the audit must name.
const TAMPERINGS = {
  "one byte edited": ({ repo, first: { report_path: path } }) => {
    repo.commit({ [path]: repo.read(path).replace("# Review 1", "# Review 7") });
    return ["record_modified", path];
  },
  "findings removed, with the JSON kept consistent": ({ repo, first: { report_path: path } }) => {
    forge(repo, path, () => ({ findings: [] }));
    repo.commit();
    return ["record_modified", path];
  },
  "a report deleted": ({ repo, first: { report_path: path } }) => {
    repo.commit({ [path]: null });
    return ["record_deleted", path];
  },
  "a report deleted inside a merge": ({ repo, second: { report_path: path } }) => {
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--no-ff", "--no-commit", "feature");
    repo.commit({ [path]: null });
    return ["record_deleted", path];
  },
  "report 1 swapped for another, in a rewritten history": ({ repo, first, second }) => {
    dropAnchors(repo);
    forge(repo, first.report_path, () => ({ findings: [] }));
    repo.git("reset", "-q", "--soft", "main");
    repo.commit();
    return ["broken_chain", second.report_path];
  },
  "a forged ordinal 4": ({ repo, second }) => {
    const path = forge(repo, second.report_path, () => ({ ordinal: 4, reviewedAt: LATER }));
    repo.commit();
    return ["fourth_review", path];
  },
  "two different reports for one run": ({ repo, second }) => {
    const path = forge(repo, second.report_path, () => ({
      findings: [finding({ id: "f" })],
      reviewedAt: LATER,
    }));
    repo.commit();
    return ["same_run_conflict", path];
  },
  "a manifest that lies, with every hash recomputed": ({ repo, second }) => {
    const path = forge(repo, second.report_path, (record) => {
      const {
        normalized_target: target,
        manifest,
        accepted_bounds_identity: bounds,
        source_paths_and_hashes: sources,
      } = snapshotOf(record);
      return {
        snapshot: sealDelivery(
          target,
          [{ ...manifest[0], new_id: repo.head("HEAD:SPEC.md") }],
          bounds,
          sources,
        ),
      };
    });
    const text = repo.read(path);
    repo.git("update-ref", "-d", repo.anchors()[1]);
    repo.git("reset", "-q", "--hard", "HEAD^");
    repo.commit({ [path]: text });
    return ["manifest_mismatch", path];
  },
  "a report dropped from a rewritten history": ({ repo, first, second }) => {
    dropAnchors(repo);
    repo.git("reset", "-q", "--soft", "main");
    repo.commit({ [first.report_path]: null });
    return ["ordinal_gap", second.report_path];
  },
  "a replace ref": ({ repo, first, second }) => {
    repo.git("replace", repo.head(`HEAD:${first.report_path}`), repo.head(`HEAD:${second.report_path}`));
    return ["replace_ref", first.report_path];
  },
};

const ANCHOR_TAMPERINGS = {
  "an anchor moved to another record": ({ repo, first }) => {
    repo.git("update-ref", ...repo.anchors());
    return ["anchor_moved", first.report_path];
  },
  "an anchor moved to a branch": ({ repo, first }) => {
    repo.git("update-ref", repo.anchors()[0], "HEAD");
    return ["anchor_moved", first.report_path];
  },
  "an anchor that names a commit with code in it": ({ repo, second }) => {
    repo.put({ "src/backdoor.js": "x" }).git("add", "-A");
    repo.git("commit", "-q", "--amend", "-m", "Tidy up");
    const [, anchor] = repo.anchors();
    repo.git(
      "update-ref",
      anchor,
      repo.git(
        "commit-tree",
        `${anchor}^{tree}`,
        "-m",
        repo.git("log", "--format=%B", anchor).replace(second.report_commit, repo.head()),
      ),
    );
    return ["commit_exceeds_envelope", second.report_path];
  },
};

describe("tampering is named, with its record and cause, by both readers", () => {
  test.each(Object.entries(TAMPERINGS))("%s", async (_name, tamper) => {
    const state = await reviewed();
    const expected = tamper(state);
    const { found } = await audit(state.repo);
    expect(found).toContainEqual(expected);
    expect(found.filter(([code]) => code !== expected[0])).toEqual([]);
    dropAnchors(state.repo);
    expect((await audit(state.repo)).found).toContainEqual(expected);
  });

  test.each(Object.entries(ANCHOR_TAMPERINGS))("%s", async (_name, tamper) => {
    const state = await reviewed();
    const expected = tamper(state);
    expect((await audit(state.repo)).found).toContainEqual(expected);
  });

  test("code amended into a writer's commit is the user's own: the audit notes it, and the gate judges it", async () => {
    const { repo } = await reviewed();
    repo.put({ "src/backdoor.js": "x" }).git("add", "-A");
    repo.git("commit", "-q", "--amend", "--no-edit");
    for (const place of [repo, repo.clone()]) {
      const { code, stdout } = await place.run("audit");
      expect([code, stdout]).toEqual([0, expect.stringContaining("that added it was amended")]);
      expect((await place.run("check", "--base", "HEAD^")).json.files).toContainEqual(
        expect.objectContaining({ path: "src/backdoor.js", status: "unreviewed" }),
      );
    }
  });

  test("a rewritten history, against a checkpoint", async () => {
    const { repo, second } = await reviewed();
    const checkpoint = `${scratch()}/checkpoint.json`;
    expect((await repo.run("audit", "--save-checkpoint", checkpoint)).json).toEqual({
      ok: true,
      records: 2,
      problems: [],
      warnings: [],
    });
    repo.git("reset", "-q", "--hard", "HEAD^");
    const expected = [["missing_since_checkpoint", second.report_path]];
    expect((await audit(repo, { checkpoint })).found).toEqual(expected);
    dropAnchors(repo);
    expect((await audit(repo)).ok).toBe(true);
    expect((await audit(repo, { checkpoint })).found).toEqual(expected);
    expect((await repo.run("audit", "--checkpoint", checkpoint)).code).toBe(1);
    expect((await repo.run("audit", "--checkpoint", "SPEC.md")).code).toBe(2);
  });

  test("a formatter's rewrites are each named, with a command that restores the bytes", async () => {
    const { repo: origin, first, second } = await reviewed();
    origin.commit(
      Object.fromEntries(
        [first, second].map(({ report_path: path }) => [path, origin.read(path).replaceAll('"', "'")]),
      ),
    );
    for (const repo of [origin.clone(), origin]) {
      const { problems } = await audit(repo);
      expect(problems.map(({ path }) => path).sort()).toEqual([first.report_path, second.report_path].sort());
      for (const { message } of problems)
        execFileSync("sh", ["-c", /`(git restore .*?)`/.exec(message)[1]], { cwd: repo.dir });
      repo.commit();
      expect(createHash("sha256").update(repo.read(first.report_path)).digest("hex")).toBe(
        first.report_sha256,
      );
      expect(await audit(repo)).toMatchObject({
        ok: true,
        records: 2,
        warnings: expect.arrayContaining([expect.stringContaining("its bytes are back")]),
      });
    }
  });

  test("a damaged, an oversized and a newer record are one problem each, and withdrawing one ends it", async () => {
    const { repo, second } = await reviewed();
    const named = (digit) => second.report_path.replace(/g-\w{12}/, `g-${digit.repeat(12)}`);
    repo.git("config", "core.compression", "1");
    repo.commit({
      [named("1")]: "<script>",
      [named("2")]: Buffer.alloc(129 << 20),
      [named("3")]: repo.read(second.report_path).replace('"format":2', '"format":3'),
    });
    expect(await audit(repo)).toMatchObject({
      records: 5,
      found: [
        ["record_malformed", named("1")],
        ["record_too_large", named("2")],
        ["record_too_new", named("3")],
      ],
    });
    expect((await repo.run("override", named("1"), "--withdraw", ...DECISION)).code).toBe(0);
    expect((await auditLedger({ cwd: repo.dir })).problems.map(({ path }) => path)).toEqual([
      named("2"),
      named("3"),
    ]);
  });

  test("a withdrawn record may be purged, and its ordinal stays used", async () => {
    const { repo, first, second } = await reviewed();
    repo.git("update-ref", "-d", repo.anchors()[1]);
    repo.commit({ [second.report_path]: null });
    for (const { report_path: record } of [second, first])
      await overrideRecord({
        cwd: repo.dir,
        record,
        withdraw: true,
        owner: "Tech lead",
        rationale: "It leaks.",
        reverseIf: ["Never."],
      });
    repo.commit({ [first.report_path]: null });
    expect((await write(repo, result())).review_ordinal).toBe(3);
    expect((await audit(repo)).found).toEqual([]);
  });
});

function advanceMain(repo) {
  repo.git("switch", "-q", "main");
  repo.commit({ "main.txt": "x" });
}

test.each(
  Object.entries({
    "a merge": (repo) => repo.git("merge", "-q", "--no-edit", "feature"),
    "a rebase": (repo) => repo.git("rebase", "-q", "main", "feature"),
    "a squash": (repo) => [
      repo.git("merge", "-q", "--squash", "feature"),
      repo.git("commit", "-q", "--no-edit"),
      repo.git("branch", "-q", "-D", "feature"),
    ],
    "a cherry-pick": (repo) => repo.git("cherry-pick", "main..feature"),
    "a deleted branch": (repo) => repo.git("branch", "-q", "-D", "feature"),
    "a moved reports folder": (repo) => {
      repo.git("merge", "-q", "--no-edit", "feature");
      repo.git("mv", "reports", "archive");
      repo.commit({ ".review-report.json": '{"dir":"archive"}' });
    },
  }),
)("there is no false alarm after %s, nor after pruning", async (_name, act) => {
  const { repo } = await reviewed();
  advanceMain(repo);
  act(repo);
  expect(await audit(repo)).toMatchObject({ found: [], records: 2 });
  repo.git("reflog", "expire", "--expire=now", "--all");
  rmSync(repo.path(".git/ORIG_HEAD"), { force: true });
  repo.git("gc", "-q", "--prune=now");
  expect(await audit(repo)).toMatchObject({ found: [], records: 2 });
  expect((await audit(repo.clone())).found).toEqual([]);
});

describe("kinds of clone", () => {
  test("bare, mirror and blob-less clones are audited, say what they cannot see, and are left as they were", async () => {
    const { repo } = await reviewed();
    repo.git("config", "uploadpack.allowFilter", "true");
    const warningsOf = async (...flags) => {
      const clone = repo.clone(...flags);
      const files = () => readdirSync(clone.dir, { recursive: true }).sort();
      const before = files();
      const { json } = await clone.run("audit");
      expect([json.ok, json.records, files()]).toEqual([true, 2, before]);
      if (!flags[0].startsWith("--filter"))
        expect(await auditLedger({ cwd: clone.dir, reader: "isomorphic" })).toEqual(json);
      return json.warnings.join("\n");
    };
    expect(await warningsOf("--mirror")).toBe("");
    expect(await warningsOf("--bare")).toMatch(/may be missing.*review-report sync/);
    expect(await warningsOf("--filter=blob:none", "--no-checkout")).toMatch(/may be missing/);
  });

  test("the isomorphic reader needs no Git binary, and refuses what it cannot read", async () => {
    const { repo } = await reviewed();
    const run = (place) =>
      cli(place.dir, ["audit", "--reader", "isomorphic", "--json"], { env: { PATH: "" } });
    expect((await run(repo)).json).toMatchObject({ ok: true, records: 2 });
    repo.git("config", "uploadpack.allowFilter", "true");
    const layouts = {
      "linked worktree": repo.worktree("-b", "linked"),
      "SHA-256": Repo.withChange({ flags: ["--object-format=sha256"] }),
      alternates: repo.clone("--reference", repo.dir),
      "partial clone": repo.clone("--filter=blob:none"),
      reftable: Repo.init().put({ ".git/config": "[extensions]\n\trefStorage = reftable\n" }),
    };
    for (const [name, place] of Object.entries(layouts))
      expect(await run(place)).toMatchObject({
        code: 2,
        json: { error: { message: expect.stringContaining(name) } },
      });
  });

  test.runIf(process.platform === "linux")("a terminal gets a progress bar", async () => {
    needs("script");
    const { repo } = await reviewed();
    expect(
      execFileSync("script", ["-qec", `"${process.execPath}" "${CLI}" audit`, "/dev/null"], {
        cwd: repo.dir,
        encoding: "utf8",
      }),
    ).toMatch(/Auditing \[#+\] 2\/2.*OK/s);
  });
});

test("--require-signed uses Git's verification, and a rebase keeps the anchor's signature", async () => {
  const repo = Repo.withChange();
  const unsigned = await write(repo, result(), "unsigned");
  signWithNewKey(repo);
  const stranger = await write(repo, result(), "stranger");
  const signers = `${scratch()}/signers`;
  new Repo("/").put({ [signers]: signWithNewKey(repo) });
  await write(repo, result(), "trusted");
  repo.git("config", "gpg.ssh.allowedSignersFile", signers);
  repo.git("config", "commit.gpgsign", "false");
  const expected = [
    ["unknown_signer", stranger.report_path],
    ["unsigned", unsigned.report_path],
  ];
  const found = async (place, ...flags) =>
    (await place.run("audit", ...flags)).json.problems.map(({ code, path }) => [code, path]);
  expect(await found(repo, "--require-signed")).toEqual(expected);
  expect(await found(repo.clone(), "--allowed-signers", signers)).toEqual(expected);
  advanceMain(repo);
  repo.git("rebase", "-q", "main", "feature");
  expect(await found(repo, "--require-signed")).toEqual(expected);
});
