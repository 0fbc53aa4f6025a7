import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { finding, Repo, result, setHook } from "../../support/repo.js";

const GOAL = ["--goal", "g"];

function withoutAtomicPush(settings) {
  const repo = Repo.withChange({ settings });
  const origin = repo.publish();
  origin.git("config", "receive.advertiseAtomic", "false");
  return { repo, origin };
}

describe("on a host with no atomic push", () => {
  test("--push and sync both deliver the anchor and the branch", async () => {
    const { repo, origin } = withoutAtomicPush({ ref: "ledger" });
    await repo.retain(result(), ...GOAL, "--push");
    await repo.retain(result(), "--goal", "other");
    expect((await repo.run("sync")).code).toBe(0);
    expect([origin.anchors(), origin.head("ledger")]).toEqual([repo.anchors(), repo.head("ledger")]);
    expect(origin.anchors()).toHaveLength(2);
  });

  test("whoever loses the anchor moves no branch", async () => {
    const { repo, origin } = withoutAtomicPush();
    const rival = origin.clone("--branch", "feature");
    const winner = await rival.retain(result([finding()]), ...GOAL);
    // The rival's anchor arrives after we have looked, and before our push does.
    setHook(repo, "pre-push", `unset GIT_DIR; git -C '${rival.dir}' push -q origin '${rival.anchors()[0]}'`);
    const before = repo.head();
    expect((await repo.write(result(), ...GOAL, "--push")).code).toBe(7);
    expect([origin.head("feature"), repo.head(), origin.reports(origin.anchors()[0])]).toEqual([
      before,
      before,
      [winner.report_path],
    ]);
  });

  test("a branch that is refused after its anchor has landed is said to count, and resume finishes it", async () => {
    const { repo, origin } = withoutAtomicPush();
    setHook(origin, "update", 'case "$1" in refs/heads/*) echo "Frozen for a release." >&2; exit 1; esac');
    const { code, json } = await repo.write(result(), ...GOAL, "--push");
    expect([code, json.error.message]).toEqual([
      5,
      expect.stringMatching(/Frozen for a release.*counts already/),
    ]);
    setHook(origin, "update", null);
    expect((await repo.run("resume", ...GOAL)).json).toMatchObject({
      state: "review_routed",
      review_count: 1,
    });
    expect([origin.head("feature"), origin.reports("feature").length]).toEqual([repo.head(), 1]);
  });
});

test("writers of one clone that push the checked-out branch at once are all retained", async () => {
  const repo = Repo.withChange();
  const origin = repo.publish();
  const runs = await Promise.all(
    ["a", "b", "c", "d", "e"].map((goal) => repo.spawning.write(result(), "--goal", goal, "--push")),
  );
  expect(runs.map(({ json }) => json.error?.message ?? json.pushed_to)).toEqual(Array(5).fill("origin"));
  expect([
    origin.head("feature"),
    origin.reports("feature").length,
    repo.git("status", "--porcelain"),
  ]).toEqual([repo.head(), 5, ""]);
});

test("after a rebase, the hint's forced push works with no upstream set", async () => {
  const repo = Repo.withChange();
  const origin = repo.publish();
  repo.git("branch", "--unset-upstream");
  repo.git("commit", "-q", "--amend", "-m", "Reworded");
  const { hint } = (await repo.write(result(), ...GOAL, "--push")).json.error;
  repo.git(.../`git (push .*?)`/.exec(hint)[1].split(" "));
  expect([(await repo.run("resume", ...GOAL)).code, origin.reports("feature").length]).toEqual([0, 1]);
});

test("a hook that lets the tool's own pushes through has a blocked report counted", async () => {
  const repo = Repo.withChange();
  repo.publish();
  setHook(repo, "pre-push", '[ -n "$REVIEW_REPORT_PUSHING" ]');
  expect(await repo.retain(result([finding()]), ...GOAL, "--push")).toMatchObject({
    verdict: "blocked",
    pushed_to: "origin",
  });
  expect(() => repo.git("push", "origin", "feature:copy")).toThrow();
});

async function askingForPassword(repo) {
  const server = createServer((_request, response) =>
    response.writeHead(401, { "WWW-Authenticate": "Basic" }).end(),
  );
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => server.close());
  repo.git("config", "http.proxy", "");
  repo.git("remote", "set-url", "origin", `http://127.0.0.1:${server.address().port}/r.git`);
}

test.each([
  [
    "your own hook",
    (repo) => setHook(repo, "pre-push", "echo 'Authentication failed in 2 tests'; exit 1"),
    /in 2 tests.*Your pre-push hook refused/,
  ],
  [
    "the host's hook",
    (_repo, origin) => setHook(origin, "pre-receive", "echo Not today >&2; exit 1"),
    /Not today.*A hook or a branch rule on origin/,
  ],
  [
    "a host that hides our refs",
    (_repo, origin) => origin.git("config", "receive.hideRefs", "refs/review-report"),
    /does not take refs under/,
  ],
  [
    "a wrong address",
    (repo) => repo.git("remote", "set-url", "origin", repo.path("nowhere")),
    /the remote's address/,
  ],
  ["a password", askingForPassword, /did not accept your credentials/],
])("a push that fails on %s gets a hint about that", async (cause, arrange, expected) => {
  const repo = Repo.withChange();
  await arrange(repo, repo.publish());
  const { message, hint } = (await repo.write(result(), ...GOAL, "--push")).json.error;
  expect(`${message} ${hint}`).toMatch(expected);
  expect(/password/.test(hint)).toBe(cause === "a password");
});
