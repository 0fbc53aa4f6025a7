import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { DECISION, finding, Repo, result, setHook } from "../../support/repo.js";

const GOAL = ["--goal", "g"];
const saying = (evidence) => result([finding({ evidence })]);

function team(settings) {
  const first = Repo.withChange({ settings });
  const origin = first.publish();
  return { origin, first, second: origin.clone("-b", "feature") };
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** Serves a repository with `git daemon` on loopback, and gives its URL. */
async function serve(origin) {
  const probe = createServer();
  const port = await listen(probe);
  await once(probe.close(), "close");
  const daemon = spawn(
    "git",
    [
      "daemon",
      "--listen=127.0.0.1",
      `--port=${port}`,
      "--export-all",
      "--enable=receive-pack",
      "--reuseaddr",
    ],
    { stdio: "ignore", detached: true },
  );
  onTestFinished(() => void process.kill(-daemon.pid));
  for (let tries = 0; tries < 200; tries++) {
    const socket = connect(port, "127.0.0.1");
    if (
      await once(socket, "connect").then(
        () => socket.destroy(),
        () => null,
      )
    )
      break;
    await sleep(50);
  }
  return `git://127.0.0.1:${port}${origin.dir}`;
}

describe("write --push", () => {
  test.each([
    ["feature", {}],
    ["ledger", { ref: "ledger" }],
  ])("two clones race for one ordinal on %s through git daemon: one wins", async (ref, settings) => {
    const { origin, first, second } = team(settings);
    const url = await serve(origin);
    for (const clone of [first, second]) clone.git("remote", "set-url", "origin", url);
    // Holds each push until both clones have seen the slot free.
    setHook(
      origin,
      "pre-receive",
      "touch waiting-$$; for i in $(seq 100); do [ $(ls waiting-* | wc -l) -ge 2 ] && break; sleep 0.1; done",
    );
    const outcomes = await Promise.all(
      [first, second].map((clone) => clone.spawning.write(saying(clone.dir), ...GOAL, "--push")),
    );
    expect(outcomes.map(({ code }) => code).sort()).toEqual([0, 7]);
    const winner = outcomes.findIndex(({ code }) => code === 0);
    expect(outcomes[winner].json.pushed_to).toBe("origin");
    expect([origin.reports(ref), origin.anchors().length]).toEqual([[outcomes[winner].json.report_path], 1]);
    const loser = [first, second][1 - winner];
    expect([
      loser.reports(),
      loser.git("status", "--porcelain"),
      (await loser.status(...GOAL)).review_count,
    ]).toEqual([[], "", 1]);
  });

  test("a push whose reply is lost is recognised on retry", async () => {
    const { origin, first } = team({ remote: "origin" });
    // The refs move, then the server dies and stays away.
    setHook(
      origin,
      "reference-transaction",
      `[ "$1" = committed ] && mv HEAD HEAD.away && kill -9 $PPID; exit 0`,
    );
    expect((await first.write(saying("One."), ...GOAL)).code).toBe(5);
    expect(first.anchors()).toEqual([]);
    origin.put({ HEAD: origin.read("HEAD.away"), "hooks/reference-transaction": null });
    const landed = origin.head("feature");
    expect(await first.retain(saying("One."), ...GOAL)).toMatchObject({
      report_commit: landed,
      review_ordinal: 1,
      pushed_to: "origin",
    });
    expect([
      first.head(),
      origin.head("feature"),
      origin.reports("feature").length,
      first.git("status", "--porcelain"),
    ]).toEqual([landed, landed, 1, ""]);
  });

  test.each([
    [
      "an unreachable remote",
      /does not appear to be a git repository/,
      async ({ first }) => first.git("remote", "set-url", "origin", first.path("nowhere")),
    ],
    [
      "a rejecting hook",
      /Frozen until Monday/,
      async ({ origin }) => setHook(origin, "pre-receive", "echo Frozen until Monday; exit 1"),
    ],
    [
      "a remote that wants a password",
      /could not read Username/,
      async ({ first }) => {
        const server = createHttpServer((_request, response) =>
          response.writeHead(401, { "WWW-Authenticate": "Basic" }).end(),
        );
        onTestFinished(() => void server.close());
        first.git("config", "http.proxy", "");
        first.git("remote", "set-url", "origin", `http://127.0.0.1:${await listen(server)}/project.git`);
      },
    ],
  ])("%s leaves the report pending, and resume pushes it later", async (_fault, cause, arrange) => {
    const { origin, first } = team();
    await arrange({ origin, first });
    const head = first.head();
    expect(await first.write(saying("One."), ...GOAL, "--push")).toMatchObject({
      code: 5,
      json: { state: "report_retention_pending", error: { message: expect.stringMatching(cause) } },
    });
    expect([first.head(), first.anchors(), origin.anchors()]).toEqual([head, [], []]);
    first.git("remote", "set-url", "origin", origin.dir);
    setHook(origin, "pre-receive", "exit 0");
    expect((await first.run("resume", ...GOAL)).json).toMatchObject({ review_count: 1, pushed_to: "origin" });
    expect(origin.head("feature")).toBe(first.head());
  });

  test("a branch that is behind is never forced, and a ledger branch that moved is built on", async () => {
    const { origin, first, second } = team({ approved_refs: ["ledger"], log: "wiki-log.md" });
    const theirs = second.commit({ "theirs.txt": "x" });
    second.git("push", "-q");
    expect((await first.write(result(), ...GOAL, "--push")).json.error.hint).toContain("git pull");
    expect(origin.head("feature")).toBe(theirs);

    await first.retain(result(), "--goal", "unpushed", "--ref", "ledger");
    await second.retain(result(), "--goal", "theirs", "--ref", "ledger", "--push");
    await first.retain(result(), "--goal", "ours", "--ref", "ledger", "--push");
    expect(origin.reports("ledger")).toHaveLength(3);
    expect(origin.git("show", "ledger:wiki-log.md").match(/review 1/g)).toHaveLength(3);
  });
});

describe("sync", () => {
  test("it carries anchors and review branches, but no commit that the user did not push", async () => {
    const { origin, first, second } = team();
    const unpushed = first.commit({ "src/secret.js": "unpushed\n" });
    await first.exhaust();
    const standalone = await first.retain(result(), "--file", "SPEC.md");
    first.git("branch", "review/lookalike-0123456789ab");
    const own = await second.retain(result(), "--goal", "second");

    expect((await first.run("sync", ...GOAL)).json.warnings).toEqual([expect.stringContaining("lookalike")]);
    expect([origin.anchors().length, origin.head(standalone.verified_ref)]).toEqual([
      4,
      standalone.report_commit,
    ]);
    expect(() => origin.git("cat-file", "-e", unpushed)).toThrow();

    expect(await second.status(...GOAL)).toMatchObject({
      review_count: 0,
      warnings: [expect.stringMatching(/may be missing.*review-report sync/)],
    });
    second.git("config", "fetch.prune", "true");
    expect((await second.run("sync", "--no-push")).json).toMatchObject({
      pushed: [],
      fetched: origin.anchors(),
    });
    expect(second.anchors()).toContain(`refs/review-report/${own.review_lineage_id.slice(0, 20)}/1`);
    expect((await second.write(result(), ...GOAL)).code).toBe(3);

    for (const anchor of origin.anchors()) origin.git("update-ref", "-d", anchor);
    await second.run("sync");
    expect(origin.anchors()).toHaveLength(5);
  });

  test("a depth-1 clone says that it is incomplete, with the command", async () => {
    const { origin, first } = team();
    await first.retain(result(), ...GOAL, "--push");
    const { json } = await origin.clone("--depth", "1", "-b", "feature").run("status", ...GOAL);
    expect(JSON.stringify(json)).toMatch(/incomplete.*git fetch --unshallow/);
  });

  test("it keeps and reports both sides of a fork, until a person says which stands", async () => {
    const { origin, first, second } = team({ ref: "ledger" });
    const envelopes = [
      await first.retain(saying("Ours."), ...GOAL),
      await second.retain(saying("Theirs."), ...GOAL, "--scope", "src"),
    ];
    await first.run("sync");
    const fork = await second.run("sync");
    expect(fork).toMatchObject({ code: 7, json: { state: "same_run_conflict" } });
    for (const { report_sha256 } of envelopes)
      expect(JSON.stringify(fork.json.error.problems)).toContain(report_sha256.slice(0, 12));
    expect((await second.run("freeze", ...GOAL)).code).toBe(7);

    expect((await second.run("override", envelopes[1].report_sha256, "--stands", ...DECISION)).code).toBe(0);
    for (const clone of [second, first]) {
      expect((await clone.run("sync")).code).toBe(0);
      expect(await clone.status(...GOAL)).toMatchObject({
        state: "review_routed",
        review_count: 1,
        open_findings: [{ evidence: "Theirs." }],
      });
    }
    expect(origin.anchors()).toHaveLength(3);
  });

  test("it does not spread a withdrawn record", async () => {
    const { origin, first } = team({ ref: "ledger" });
    const leaking = await first.retain(saying("A leak."), ...GOAL);
    await first.run("override", leaking.report_path, "--withdraw", ...DECISION);
    expect((await first.run("sync")).json.warnings).toEqual([]);
    expect(() => origin.git("cat-file", "-e", first.head(`ledger:${leaking.report_path}`))).toThrow();
    expect(origin.anchors()).toHaveLength(1);
  });
});
