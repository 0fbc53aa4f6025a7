import { expect, test } from "vitest";
import { auditLedger, blameFile, getCoverage } from "../../../dist/library/index.js";
import { reviewAsPrinted } from "../../support/delivery.js";
import { blameOf, generateHistory, logOf } from "../../support/history.js";

// `HISTORY_SEEDS=20 HISTORY_DELIVERIES=36` tries more.
const SEEDS = Array.from({ length: Number(process.env.HISTORY_SEEDS ?? 1) }, (_, at) => at + 1);
const DELIVERIES = Number(process.env.HISTORY_DELIVERIES ?? 12);

test.each(SEEDS)(
  "a plain clone names what plain Git says skipped review, and the printed commands close it (%i)",
  async (seed) => {
    const { repo: origin, skipped } = await generateHistory(seed, DELIVERIES);
    const repo = origin.clone();
    expect(repo.anchors()).toEqual([]);
    const asked = { cwd: repo.dir, at: "v2", since: "v1" };

    const { code, json, stdout } = await repo.run("coverage", "--at", "v2", "--since", "v1");
    const { commits } = (await repo.run("check", "--each", "--head", "v2", "--base", "v1")).json;
    const edit = (from, to) =>
      repo
        .git("diff", "--unified=0", from, to, "--", ":!reports")
        .match(/^[+-].*/gm)
        ?.join();
    const edits = commits.map(({ commit }) => edit(`${commit}^`, commit));
    // An exact revert needs no review, and plain Git must agree that it is one.
    for (const { commit } of commits.filter(({ status }) => status === "reverted")) {
      expect(edits).toContain(edit(commit, `${commit}^`));
      skipped.delete(commit);
    }
    const expected = logOf(repo, skipped);
    expect(
      json.files
        .filter(({ path }) => !path.startsWith("reports/"))
        .map(({ path, status, gaps }) => [
          path,
          status,
          gaps.map(({ commit, status }) => `${commit} ${status}`),
        ]),
      stdout,
    ).toEqual(
      expected.map(({ path, isTouched, gaps }) => [
        path,
        gaps.length > 0 ? "gap" : isTouched ? "covered" : "unchanged",
        gaps.map((commit) => `${commit} unreviewed`),
      ]),
    );
    expect([code, json.totals.late]).toEqual([1, 0]);
    expect(Object.entries(json.totals).filter(([, files]) => files === 0)).toEqual([["late", 0]]);

    const baseline = repo.head("v1");
    for (const { path } of expected) {
      const { lines } = await blameFile({ ...asked, path });
      const plain = ({ status, reviewer }) =>
        (/^(reviewed|carried)$/.test(status) && reviewer) || status === "reverted" ? "seen" : status;
      expect(
        lines.flatMap((run) => run.text.map(() => `${run.commit} ${plain(run)}`)),
        path,
      ).toEqual(
        blameOf(repo, path).map(
          (id) => `${id} ${id === baseline ? "unchanged" : skipped.has(id) ? "unreviewed" : "seen"}`,
        ),
      );
    }

    const printed = (await repo.runText("coverage", "--at", "v2", "--since", "v1")).stdout.match(
      /(?<=^ {2})review-report .*/gm,
    );
    expect(printed).toEqual(json.closings.map(({ command }) => command));
    for (const command of printed) await reviewAsPrinted(repo, command);
    expect((await repo.runText("coverage", "--at", "v2", "--since", "v1")).code).toBe(0);

    const auditor = repo.clone();
    const after = await getCoverage({ ...asked, cwd: auditor.dir });
    expect([after.ok, after.warnings]).toEqual([true, []]);
    expect(after.files.filter(({ late }) => late).map(({ path }) => path)).toEqual(
      expected.filter(({ gaps }) => gaps.length > 0).map(({ path }) => path),
    );
    expect((await auditLedger({ cwd: auditor.dir })).problems).toEqual([]);
  },
  900_000,
);
