import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import * as library from "../../../dist/library/index.js";
import { messages } from "../../../scripts/messages.mjs";
import { CONTRACT, ContractRepo, criticFinding } from "../../support/contract.js";
import { example } from "../../support/examples.js";
import { finding, PROJECT, Repo, result, scratch } from "../../support/repo.js";

const MANUAL = [
  "README.md",
  ...readdirSync(join(PROJECT, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

test("the manual has at most 28,000 words", () => {
  const words = MANUAL.flatMap((page) => readFileSync(join(PROJECT, page), "utf8").match(/\S+/g));
  expect(words.length).toBeLessThanOrEqual(28_000);
});

test("every page that a message names is there", () => {
  const named = messages().flatMap(({ text }) => text.match(/(?<!--file )\bdocs\/[\w/-]+\.md/g) ?? []);
  expect(named).not.toEqual([]);
  expect(named.filter((page) => !MANUAL.includes(page))).toEqual([]);
});

test("every link between the pages leads to a page, and to a heading in it", () => {
  const pages = [...MANUAL, "CHANGELOG.md"];
  const headings = (file) =>
    [...readFileSync(file, "utf8").matchAll(/^#+ (.*)$/gm)].map(([, text]) =>
      text
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [...readFileSync(join(PROJECT, page), "utf8").matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)]
      .filter(([, path, heading]) => {
        const file = join(PROJECT, path ? join(dirname(page), path) : page);
        return !existsSync(file) || (heading && !headings(file).includes(heading));
      })
      .map(([link]) => `${page} ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the library page's first example runs", () => {
  const repo = Repo.withChange().put({ "use.mjs": example("reference/library.md", "js") });
  mkdirSync(repo.path("node_modules"));
  symlinkSync(PROJECT, repo.path("node_modules/review-report"));
  expect(execFileSync(process.execPath, ["use.mjs"], { cwd: repo.dir, encoding: "utf8" }).trim()).toBe(
    repo.reports()[0],
  );
});

test("the contract page's example has no finding", async () => {
  const repo = Repo.init().put({ "contract.md": example("kinds/contracts.md", "markdown") });
  expect((await repo.run("contract", "check", "contract.md")).json.deterministicFindings).toEqual([]);
});

test("the architecture page names every folder, and only files that exist", () => {
  const [page] = readFileSync(join(PROJECT, "docs/contributing/architecture.md"), "utf8").split(
    "## Adding a review kind",
  );
  const folders = readdirSync(join(PROJECT, "src")).filter((name) => !name.includes("."));
  expect(folders.filter((name) => !page.includes(`\`${name}/\``))).toEqual([]);
  const files = [...page.matchAll(/`([\w/-]+\.ts)`/g)].map(([, path]) => path);
  expect(files.length).toBeGreaterThan(20);
  expect(files.filter((path) => !existsSync(join(PROJECT, "src", path)))).toEqual([]);
});

test("every export of the library has a line and an example, and the examples run", () => {
  const page = readFileSync(join(PROJECT, "docs/reference/library.md"), "utf8");
  const program = [...page.matchAll(/^```js\n([\s\S]*?)^```$/gm)]
    .slice(1)
    .map(([, code]) => code)
    .join("\n");
  const prose = page.replace(/^```[\s\S]*?^```$/gm, "");
  const isShown = (name) => prose.includes(`\`${name}\``) && new RegExp(`\\brr\\.${name}\\b`).test(program);
  expect(Object.keys(library).filter((name) => !isShown(name))).toEqual([]);

  const stage = scratch();
  writeFileSync(join(stage, "plan.json"), "{}");
  const reviewer = [process.execPath, join(PROJECT, "test/support/reviewer.cjs"), stage];
  const contract = new ContractRepo(CONTRACT, { lenses: reviewer, verifier: reviewer });
  contract.answer("security", [criticFinding("security")]);
  const { repo } = contract;
  repo.commit({ "SPEC.md": "At most five tries a minute.\n" });
  repo.git("switch", "-q", "-c", "feature");
  repo.commit({ "src/limit.js": "export const tries = 6;\n" });
  repo.publish();
  repo.put({
    "use.mjs": `${program}\nconsole.log(ok, audited.ok, change.ok, weakest_flow, ids.length, promoted);`,
    "result.json": JSON.stringify(result([finding()])),
    "product.yaml": example("kinds/product.md", "yaml"),
    "offer.yaml": example("kinds/deal.md", "yaml"),
    "feedback.md": "Mend it.",
  });
  mkdirSync(repo.path("node_modules"));
  symlinkSync(PROJECT, repo.path("node_modules/review-report"));
  const output = execFileSync(process.execPath, ["use.mjs"], {
    cwd: repo.dir,
    encoding: "utf8",
    stdio: "pipe",
  });
  expect(output).toBe("invalid_input\ntrue true true user 1 true\n");
});
