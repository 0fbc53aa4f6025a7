import { expect, test } from "vitest";
import { blameFile, decideFinding, listFindings, writeReview } from "../../../dist/library/index.js";
import { deliver, edited, released, textOf } from "../../support/history.js";
import { finding, result } from "../../support/repo.js";

const [A, MOVED] = ["src/a.js", "lib/moved.js"];
const debt = (id, location) =>
  finding({ id, location, impact: `About ${id}.`, return_route: "debt_follow_up" });

const runsOf = async (repo, options) =>
  (await blameFile({ cwd: repo.dir, path: A, since: "v1", ...options })).lines.map(
    ({ start, end, status, late, reviewer, findings }) =>
      [`${start}-${end}`, status, late && "late", reviewer, ...findings.map(({ id }) => id)]
        .filter(Boolean)
        .join(" "),
  );

/** Debt on lines 10 to 25, which later changes shift, rename, edit and delete. */
async function withOldDebt() {
  const origin = released();
  const findings = [
    debt("shifted", `${A}:10-11`),
    debt("accepted", `${A}:11`),
    debt("wrong", `${A}:11`),
    debt("edited", `${A}:20`),
    debt("gone", `${A}:25`),
    debt("whole", A),
  ];
  const reviewed = await deliver(origin, "one", edited(origin, A, { 10: "ten", 11: "eleven" }), { findings });
  for (const [id, decision] of [
    ["accepted", "accepted"],
    ["wrong", "false_positive"],
  ])
    await decideFinding({ cwd: origin.dir, id, decision, owner: "Lead", reason: "So be it." });
  origin.git("tag", "v2");
  const missed = origin.commit(
    edited(origin, A, { 1: "new\n\u001b[2Jnew\na line 1", 20: "twenty", 25: null }),
  );
  await deliver(origin, "move", { [A]: null, [MOVED]: origin.read(A) }, { way: "merge" });
  return { repo: origin.clone(), reviewed, missed };
}

test("each run of lines has its commit, review and findings, through a squash and a rename", async () => {
  const { repo, reviewed, missed } = await withOldDebt();
  expect(await runsOf(repo, { path: MOVED })).toEqual([
    "1-2 unreviewed",
    "3-11 unchanged",
    "12-13 reviewed of one shifted accepted",
    "14-21 unchanged",
    "22-22 unreviewed edited",
    "23-31 unchanged",
  ]);
  expect(await runsOf(repo, { at: "v2", lines: "11,+2" })).toEqual([
    "11-11 reviewed of one shifted accepted",
    "12-12 unchanged",
  ]);

  expect(await runsOf(repo, { at: "v2", lines: ["5,6", "1,2"] })).toEqual(["1-2 unchanged", "5-6 unchanged"]);

  const record = repo.reports().find((path) => path.includes("/one-"));
  const { code, json } = await repo.run("blame", MOVED, "-L", "2,12");
  expect([code, json.since_source, json.findings.map(({ id }) => id)]).toEqual([
    0,
    "first_record",
    ["gone", "whole"],
  ]);
  expect(json.lines).toMatchObject([
    { start: 2, end: 2, commit: missed, status: "unreviewed", record: null, reviewer: null, findings: [] },
    { start: 3, end: 11, commit: repo.head("v1"), status: "unchanged", record: null },
    { start: 12, end: 12, commit: reviewed, status: "reviewed", record, reviewer: "of one" },
  ]);
  const { stdout } = await repo.runText("blame", MOVED);
  expect(stdout).toMatch(
    new RegExp(
      `^${reviewed.slice(0, 12)} \\(reviewed +of one +[\\d-]{10} 12\\) ten\n +\\^ shifted \\(high, open\\): About shifted`,
      "m",
    ),
  );
  expect(stdout).not.toContain("\u001b");
});

test("`findings` points old debt at today's code, and says when its lines are gone", async () => {
  const { repo } = await withOldDebt();
  repo.commit({ [A]: textOf("another file with the old name") });
  repo.commit({ [MOVED]: repo.read(MOVED).replaceAll("\n", "\r\n") });
  const { findings } = await listFindings({ cwd: repo.dir, file: "lib" });
  expect(Object.fromEntries(findings.map(({ id, place }) => [id, Object.values(place)]))).toEqual({
    shifted: [MOVED, 12, 13, "same"],
    edited: [MOVED, 22, 22, "edited"],
    gone: [MOVED, null, null, "gone"],
    whole: [MOVED, null, null, null],
  });
  expect(findings.find(({ id }) => id === "shifted").location).toBe(`${A}:10-11`);
  const { stdout } = await repo.runText("findings");
  expect(stdout).toContain(`shifted (high, does not block) at ${MOVED}:12-13,`);
  expect(stdout).toMatch(/^ {2}gone .* gone/m);
});

test("a finding of another branch's work, or of uncommitted work, is on no line here", async () => {
  const repo = released();
  repo.git("switch", "-q", "-c", "elsewhere");
  repo.commit(edited(repo, A, { 5: "five" }));
  await writeReview({ cwd: repo.dir, goal: "elsewhere", result: result([debt("theirs", `${A}:6`)]) });
  repo.git("switch", "-q", "main");
  repo.put({ [A]: `${repo.read(A)}not committed\n` });
  await writeReview({ cwd: repo.dir, files: [A], result: result([debt("draft", `${A}:31`)]) });

  const { findings } = await listFindings({ cwd: repo.dir });
  expect(findings.map(({ place }) => place)).toEqual([null, null]);
  expect(await runsOf(repo)).toEqual(["1-30 unchanged"]);
});

test("neither an ignore list nor an earlier review takes the blame for an unseen line", async () => {
  const repo = released();
  repo.git("switch", "-q", "-c", "topic");
  repo.commit(edited(repo, A, { 1: "seen" }));
  await writeReview({ cwd: repo.dir, goal: "topic", result: result([], { reviewer: "early" }) });
  repo.commit(edited(repo, A, { 2: "after the review" }));
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "--no-ff", "topic");
  const spaced = repo.commit(edited(repo, A, { 5: "  a line 5" }));
  const removal = repo.commit({ ...edited(repo, A, { 30: null }), ignored: `${spaced}\n` });
  repo.git("config", "blame.ignoreRevsFile", "ignored");

  expect(await runsOf(repo, { lines: ",5" })).toEqual([
    "1-2 changed_since_review",
    "3-4 unchanged",
    "5-5 unreviewed",
  ]);
  const { warnings } = await blameFile({ cwd: repo.dir, path: A });
  expect(warnings).toEqual([expect.stringContaining(`No line here comes from ${removal.slice(0, 12)}`)]);

  await writeReview({ cwd: repo.dir, files: [A], result: result([], { reviewer: "whole" }) });
  expect(await runsOf(repo, { lines: "5,5" })).toEqual(["5-5 reviewed late whole"]);
});

test("line ends make no difference, and what has no such lines is refused", async () => {
  const repo = released(
    {},
    { "crlf.txt": "one\r\ntwo", "empty.txt": "", "image.png": Buffer.from([1, 0, 2]) },
  );
  const blame = (path, lines) => blameFile({ cwd: repo.dir, since: "v1", path, lines });
  expect((await blame("crlf.txt", "1,99")).lines).toMatchObject([{ start: 1, end: 2, text: ["one", "two"] }]);
  expect((await blame("empty.txt")).lines).toEqual([]);
  for (const [path, lines, cause] of [
    ["src", undefined, "is a folder"],
    ["image.png", undefined, "is binary"],
    [A, "31,40", "starts past the end"],
    [A, "0,4", "is not a range"],
    [A, "/regex/", "is not a range"],
  ])
    await expect(blame(path, lines)).rejects.toMatchObject({
      problems: [{ message: expect.stringContaining(cause) }],
    });
});
