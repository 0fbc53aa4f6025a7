import { expect, test } from "vitest";
import { finding, Repo, result, withLists } from "../../support/repo.js";

const SIXTEEN = Array.from({ length: 16 }, (_, index) => index);

test.each([
  ["feature", {}],
  ["ledger", { ref: "ledger" }],
])("16 processes write 16 goals to %s: all are retained and indexed", async (ref, settings) => {
  const repo = withLists({ settings });
  const envelopes = await Promise.all(
    SIXTEEN.map((index) => repo.spawning.retain(result(), "--goal", `goal-${index}`)),
  );
  const paths = envelopes.map((envelope) => envelope.report_path).sort();
  expect([repo.reports(ref).sort(), repo.anchors().length]).toEqual([paths, 16]);
  const [index, log] = [envelopes[0].changed_paths[1], "wiki-log.md"].map((path) =>
    repo.git("show", `${ref}:${path}`),
  );
  expect(paths.filter((path) => !index.includes(path.split("/").at(-1)) || !log.includes(path))).toEqual([]);
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("16 race for one ordinal with different results: one wins, and the rest exit 7", async () => {
  const repo = Repo.withChange();
  const outcomes = await Promise.all(
    SIXTEEN.map((index) =>
      repo.spawning.write(result([finding({ evidence: `Racer ${index}.` })]), "--goal", "g"),
    ),
  );
  expect(outcomes.map(({ code }) => code).sort()).toEqual([0, ...Array(15).fill(7)]);
  expect(repo.reports()).toEqual([outcomes.find(({ code }) => code === 0).json.report_path]);
  expect(await repo.status("--goal", "g")).toMatchObject({
    state: "review_routed",
    review_count: 1,
    warnings: [],
  });
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("the same write from several processes at once is one record", async () => {
  const repo = Repo.withChange();
  const envelopes = await Promise.all(
    SIXTEEN.slice(0, 6).map(() => repo.spawning.retain(result([finding()]), "--goal", "g")),
  );
  expect([...new Set(envelopes.map((envelope) => envelope.report_path))]).toEqual(repo.reports());
  expect(repo.git("rev-list", "--count", "main..feature")).toBe("2");
});

test("worktrees that race for one ordinal on different content: one wins", async () => {
  const repo = Repo.withChange();
  const places = [0, 1, 2, 3].map((index) => repo.worktree("-b", `branch-${index}`));
  for (const place of places) place.commit({ "src/limit.js": place.dir });
  const outcomes = await Promise.all(
    places.map((place) =>
      place.spawning.write(result([finding({ evidence: place.dir })]), "--goal", "g", "--ordinal", "1"),
    ),
  );
  expect(outcomes.map(({ code }) => code).sort()).toEqual([0, 7, 7, 7]);
  expect(
    places.flatMap((place) => [...place.reports(), place.git("status", "--porcelain")]).filter(Boolean),
  ).toHaveLength(1);
});
