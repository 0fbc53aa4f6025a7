// Checks that nothing but a fault or a forger ever trips.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { decodeRecord } from "../../../src/records/decode.js";
import { encodeRecord, resultAuthority } from "../../../src/records/encode.js";
import { parseRecordName, recordName } from "../../../src/records/name.js";
import { snapshotOf } from "../../../src/records/record.js";
import { DECISION, finding, Repo, result, scratch, setHook } from "../../support/repo.js";

const GOAL = ["--goal", "g"];
const statusOfFile = async (repo) =>
  (await repo.run("check")).json.files.find(({ path }) => path === "src/limit.js").status;

test("a write whose commit cannot be read back from its branch gives no envelope", async () => {
  const repo = Repo.withChange();
  const takeBack = `git -c core.hooksPath=/dev/null update-ref refs/heads/feature ${repo.head()}`;
  setHook(repo, "reference-transaction", `if [ "$1" = committed ]; then ${takeBack}; fi`);
  const { code, json } = await repo.write(result(), ...GOAL);
  expect([code, json.error?.message]).toEqual([
    5,
    expect.stringContaining("Git does not hold what was just written"),
  ]);
});

test("a change that is committed while the report waits for the remote makes it stale", async () => {
  const repo = Repo.withChange();
  repo.publish();
  // The remote is asked once more after the report is saved, and before it is committed.
  const server = join(scratch(), "upload-pack");
  const commit = `cd '${repo.dir}' && [ -d .git/review-report/pending ] && echo late > late.js && git add late.js && git commit -qm Late`;
  writeFileSync(server, `#!/bin/sh\n(${commit}) >/dev/null 2>&1\nexec git upload-pack "$@"\n`, {
    mode: 0o755,
  });
  repo.git("config", "remote.origin.uploadpack", server);

  const { code, json } = await repo.write(result(), ...GOAL, "--push");
  expect([code, json.error?.message]).toEqual([4, expect.stringContaining("late.js")]);
  expect([repo.anchors(), repo.reports()]).toEqual([[], []]);
});

test("an object whose content was swapped under its id is no evidence", async () => {
  const [blocked, clean] = [Repo.withChange(), Repo.withChange()];
  const { report_path } = await blocked.retain(result([finding()]), ...GOAL);
  const path = join(clean.dir, (await clean.retain(result(), ...GOAL)).report_path);
  // The same record, but for what it found.
  const { record } = decodeRecord(report_path, Buffer.from(blocked.read(report_path)));
  const { lens_outcomes, routing } = decodeRecord(path, readFileSync(path)).record.authority;
  const forged = Buffer.from(
    blocked
      .read(report_path)
      .replace(/(?<=```review-report-json\n).*/, () =>
        JSON.stringify({ ...record.authority, findings: [], lens_outcomes, routing }),
      ),
  );
  expect(decodeRecord(report_path, forged).fault).toBeNull();

  for (const pack of blocked.gitFiles(/\.pack$/)) {
    const input = readFileSync(blocked.path(`.git/${pack}`));
    for (const file of blocked.gitFiles(new RegExp(pack.replace(/pack$/, ""))))
      rmSync(blocked.path(`.git/${file}`));
    execFileSync("git", ["unpack-objects", "-q"], { cwd: blocked.dir, input });
  }
  const loose = `.git/objects/${blocked.head(`HEAD:${report_path}`).replace(/^../, "$&/")}`;
  blocked.put({ [loose]: null });
  blocked.put({ [loose]: deflateSync(Buffer.concat([Buffer.from(`blob ${forged.length}\0`), forged])) });

  expect(await statusOfFile(blocked)).toBe("unreviewed");
  expect((await blocked.run("audit")).json.problems).toContainEqual(
    expect.objectContaining({ code: "record_unreadable", path: report_path }),
  );
});

test("a clean report does not pass once it is withdrawn, or while it is one side of a fork", async () => {
  const repo = Repo.withChange();
  const other = repo.clone();
  const { report_path } = await repo.retain(result(), ...GOAL);
  await other.retain(result([], { summary: "Another." }), ...GOAL, "--base", "origin/main");
  const standings = async (place) =>
    (await place.run("list", "--gate", "five-lens")).json.records.map(({ standing, passes }) => [
      standing,
      passes,
    ]);

  await other.run("sync", "--no-push");
  expect(await standings(other)).toEqual([
    ["forked", false],
    ["forked", false],
  ]);
  await repo.run("override", report_path, "--withdraw", ...DECISION);
  expect([await standings(repo), await statusOfFile(repo)]).toEqual([[["withdrawn", false]], "unreviewed"]);
});

test("a closeout that does not follow review 3 covers nothing", async () => {
  const repo = Repo.withChange();
  const first = await repo.retain(result([finding()]), ...GOAL);
  repo.commit({ "src/limit.js": "export const tries = 5;\n" });
  // An approval of the fix lends its snapshot to the forgery, and is then taken away.
  const { report_path } = (await repo.run("approve", ...GOAL, "--owner", "A", "--rationale", "B")).json;
  const { record } = decodeRecord(report_path, Buffer.from(repo.read(report_path)));
  repo.git("reset", "-q", "--hard", "HEAD~");
  repo.git(
    "update-ref",
    "-d",
    repo.anchors().find((anchor) => !anchor.endsWith("/1")),
  );

  const { snapshot_hash: hash, reviewed_at: reviewedAt } = record.authority;
  const validation = {
    command: "true",
    isolation: "proven-no-write",
    before_hash: hash,
    after_hash: hash,
    outcome: "passed",
    evidence: "Exit 0.",
  };
  const { slug } = parseRecordName(report_path);
  const path = report_path.replace(/[^/]+$/, recordName(slug, reviewedAt, hash, "closeout"));
  const placement = { slug, domain: "project", reviewedAt, allowedPaths: [path] };
  const content = {
    kind: "closeout",
    lineage: record.lineage,
    snapshot: snapshotOf(record),
    result: { report_sha256: first.report_sha256, validation },
  };
  repo.commit({
    [path]: encodeRecord(
      "closeout",
      placement,
      resultAuthority(content, placement),
      "# Forged",
      record.annex,
    ),
  });

  expect((await repo.run("show", path)).json.verdict).toBe("validated");
  expect(await statusOfFile(repo)).toBe("changed_since_review");
});
