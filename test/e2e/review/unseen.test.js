// A file that no reviewer was shown is never called reviewed.
import { expect, test } from "vitest";
import { asPrinted, FILE, review, squash, statuses } from "../../support/delivery.js";
import { Repo } from "../../support/repo.js";
import { staffed } from "../../support/stand-ins.js";

const SMALL = { max_request_bytes: 70_000 };
const lines = (name, count) =>
  Array.from({ length: count }, (_, at) => `const ${name}${at} = ${at};\n`).join("");
const PICTURE = Buffer.from([137, 80, 78, 71, 0, 1, 2]);

test("binary, lock and generated files are unseen, which passes unless --strict", async () => {
  const files = { ".gitattributes": "api/*.js linguist-generated\n", "marked.js": "// @generated\n" };
  const staff = staffed({}, SMALL, files);
  const { repo } = staff;
  const base = repo.head("main");
  const large = lines("a", 5000);
  repo.commit({
    "logo.png": PICTURE,
    "yarn.lock": large,
    "api/client.js": large,
    "marked.js": large,
    "Cargo.lock": "small\n",
  });
  await staff.run();
  const unseen = {
    "logo.png": "unseen",
    "yarn.lock": "unseen",
    "api/client.js": "unseen",
    "marked.js": "unseen",
  };
  expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "reviewed", "Cargo.lock": "reviewed", ...unseen });
  for (const format of ["text", "github", "gitlab", "markdown", "csv"])
    expect((await repo.runText("check", "--format", format)).stdout).toMatch(
      /not shown.*logo\.png|logo\.png.*(?:not shown|,unseen)|"review-report\/unseen"/,
    );
  expect((await repo.run("check", "--strict")).json).toMatchObject({ ok: false, next_by: "person" });

  squash(repo, "feature");
  expect((await repo.runText("coverage", "--since", base)).stdout).toMatch(
    /^OK: .*no gap .*, 4 of them not shown to a reviewer$/m,
  );
  expect((await repo.run("coverage", "--since", base, "--strict")).json.totals.gap).toBe(4);
});

test("what no request can show needs a person, and a branch cannot call it generated or binary", async () => {
  const staff = staffed({}, SMALL, { "was-binary.js": PICTURE });
  const { repo } = staff;
  repo.commit({
    ".gitattributes": "huge.js linguist-generated\n",
    "huge.js": `// @generated\n${lines("a", 5000).replaceAll("\n", " ")}\n`,
    [FILE]: "allowAll(); // \0\n",
    "was-binary.js": "allowAll();\n",
  });
  repo.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
  repo.git("commit", "-q", "-m", "Add a submodule");
  await staff.run();
  const leftOut = ["huge.js", FILE, "was-binary.js", "lib"];
  expect(await statuses(repo)).toMatchObject(Object.fromEntries(leftOut.map((path) => [path, "unreviewed"])));
  const { next, next_by } = (await repo.run("check")).json;
  expect(next_by).toBe("person");
  await asPrinted(repo, next);
  expect(await statuses(repo)).toMatchObject({
    ok: true,
    "huge.js": "approved",
    ".gitattributes": "reviewed",
  });
});

test("a result that is handed in does not cover what `diff` could not show", async () => {
  const repo = Repo.withChange();
  await review(repo, { "logo.png": PICTURE });
  expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "reviewed", "logo.png": "unseen" });
});
