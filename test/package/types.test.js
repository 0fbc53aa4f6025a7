import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { isExpressionWithTypeArguments, isTypeReferenceNode } from "typescript/ast";
import { API, SymbolFlags } from "typescript/sync";
import { beforeAll, expect, test } from "vitest";
import { PROJECT, Repo } from "../support/repo.js";

// The tests' build leaves the types out. The install tests check that the real one has them.
beforeAll(
  () => void execFileSync(join(PROJECT, "node_modules/.bin/tsc"), { cwd: PROJECT, stdio: "inherit" }),
);

/** Opens the built types, and hands `read` the checker and the symbol of each export. */
function withExports(read) {
  const api = new API({ cwd: PROJECT });
  try {
    const entry = join(PROJECT, "dist/types/index.d.ts");
    const options = { strict: true, skipLibCheck: true, types: ["node"] };
    const [project] = api.createSnapshot({ createPrograms: [{ rootFiles: [entry], options }] }).getProjects();
    const { checker, program } = project;
    const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)));
    return read(
      checker,
      new Set(
        symbols.map((symbol) =>
          symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
        ),
      ),
    );
  } finally {
    api.close();
  }
}

/** These symbols, and every type of ours that their declarations name, directly or not. */
function withTypesNamed(checker, symbols) {
  const reached = new Set(symbols);
  const visit = (node) => {
    const name = isTypeReferenceNode(node)
      ? node.typeName
      : isExpressionWithTypeArguments(node) && node.expression;
    const named = name && checker.getSymbolAtLocation(name);
    const symbol = named && (named.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(named) : named);
    const isOurs =
      symbol?.declarations?.length > 0 &&
      symbol.declarations.every(({ path }) => path.includes("/dist/types/"));
    if (isOurs && !(symbol.flags & SymbolFlags.TypeParameter)) reached.add(symbol);
    node.forEachChild(visit);
  };
  for (const symbol of reached) for (const declaration of symbol.declarations) visit(declaration.resolve());
  return reached;
}

test("the library exports the types that its docs and its signatures name, and no others", () => {
  const { hidden, spare } = withExports((checker, exported) => {
    const docs = readFileSync(join(PROJECT, "docs/reference/library.md"), "utf8");
    const isShown = ({ flags, name }) => flags & SymbolFlags.Value || docs.includes(`\`${name}\``);
    const reached = withTypesNamed(checker, [...exported].filter(isShown));
    const namesOf = (some, others) => [...some].filter((one) => !others.has(one)).map(({ name }) => name);
    return { hidden: namesOf(reached, exported), spare: namesOf(exported, reached) };
  });
  expect({ hidden, spare }).toEqual({ hidden: [], spare: [] });
});

test("a program that imports the types compiles, unless it names an audit code that does not exist", () => {
  const repo = Repo.init();
  mkdirSync(repo.path("node_modules"));
  symlinkSync(PROJECT, repo.path("node_modules/review-report"));
  const compile = (code) => {
    repo.put({
      "use.mts": `import type { Annex, AuditProblem, DestinationOptions, DocumentInput, Fault, OverrideSummary, Standing } from "review-report";
export type Used = [Annex, DestinationOptions, DocumentInput, Fault, OverrideSummary, Standing];
export const isIt = (problem: AuditProblem): boolean => problem.code === "${code}";`,
    });
    const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "use.mts"];
    execFileSync(join(PROJECT, "node_modules/.bin/tsc"), flags, { cwd: repo.dir });
  };
  expect(() => compile("record_deleted")).not.toThrow();
  expect(() => compile("record_delted")).toThrow();
});
