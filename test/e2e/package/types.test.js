import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { isExpressionWithTypeArguments, isTypeReferenceNode } from "typescript/ast";
import { SymbolFlags } from "typescript/sync";
import { expect, test } from "vitest";
import { withExports } from "../../support/release/declarations.js";
import { PROJECT, Repo } from "../../support/repo.js";

test("every type that a public declaration names can be imported", () => {
  const hidden = withExports(PROJECT, (checker, exported) => {
    const reached = new Set(exported.values());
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
    return [...reached].slice(exported.size).map(({ name }) => name);
  });
  expect(hidden).toEqual([]);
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
