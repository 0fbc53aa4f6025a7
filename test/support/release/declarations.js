// The library's declarations as one fact to a line, so that an addition only ever adds lines.
import { join } from "node:path";
import { API, SignatureKind, SymbolFlags } from "typescript/sync";

const isOurs = (symbol) => symbol?.declarations.some(({ path }) => !path.includes("/node_modules/"));

/** Opens a built checkout's types, and hands `read` the checker and each export's symbol by name. */
export function withExports(checkout, read) {
  const api = new API({ cwd: checkout });
  try {
    const entry = join(checkout, "dist/types/index.d.ts");
    const options = { strict: true, skipLibCheck: true, types: ["node"] };
    const [project] = api.createSnapshot({ createPrograms: [{ rootFiles: [entry], options }] }).getProjects();
    const { checker, program } = project;
    const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)));
    return read(checker, new Map(symbols.map((symbol) => [symbol.name, checker.getAliasedSymbol(symbol)])));
  } finally {
    api.close();
  }
}

/** `names` are the types to refer to by name. Any other is spelled out, so that naming it later changes no line. */
export function declarationLines(checkout, names) {
  return withExports(checkout, (checker, exported) => {
    const isType = (symbol) => !(symbol.flags & (SymbolFlags.Function | SymbolFlags.Variable));
    const typeOf = (symbol) =>
      isType(symbol) ? checker.getDeclaredTypeOfSymbol(symbol) : checker.getTypeOfSymbol(symbol);
    const named = new Map(
      [...exported]
        .filter(([name, symbol]) => isType(symbol) && (names?.has(name) ?? true))
        .map(([name, symbol]) => [typeOf(symbol).id, name]),
    );
    const lines = new Set();
    const isOptional = (symbol) => Boolean(symbol.flags & SymbolFlags.Optional);

    const describeCall = (path, signature) => {
      for (const [index, parameter] of signature.getParameters().entries()) {
        const type = checker.getTypeOfSymbol(parameter);
        // Spelled out, since a parameter may come to take a wider type.
        describe(`${path}(${index})`, type.getNonNullableType(), true);
        // A new field is an addition, unless callers must give it.
        const fields = type.getNonNullableType();
        if (!fields.isObjectType() && !fields.isIntersectionType()) continue;
        const required = fields.getProperties().filter((field) => isOurs(field) && !isOptional(field));
        lines.add(`${path}(${index}) requires: ${required.map(({ name }) => name).sort()}`.trim());
      }
      describe(`${path}()`, checker.getReturnTypeOfSignature(signature));
    };

    const describe = (path, type, isDefinition = false) => {
      const symbol = type.getSymbol();
      if (named.has(type.id) && !isDefinition && !type.isUnionType())
        lines.add(`${path}: ${named.get(type.id)}`);
      else if (type.isUnionType()) for (const member of type.getTypes()) describe(path, member);
      else if (!type.isObjectType() && !type.isIntersectionType())
        lines.add(`${path}: ${checker.typeToString(type)}`);
      else if (checker.isArrayType(type) || checker.isTupleType(type) || symbol?.name === "Promise")
        for (const item of checker.getTypeArguments(type))
          describe(`${path}${symbol?.name === "Promise" ? " awaited" : "[]"}`, item);
      else if (symbol && !symbol.name.startsWith("__") && !isOurs(symbol))
        lines.add(`${path}: ${symbol.name}`);
      else {
        for (const call of checker.getSignaturesOfType(type, SignatureKind.Call)) describeCall(path, call);
        for (const { valueType } of type.getIndexInfos()) describe(`${path}[key]`, valueType);
        for (const field of type.getProperties())
          describe(`${path}.${field.name}${isOptional(field) ? "?" : ""}`, checker.getTypeOfSymbol(field));
      }
    };

    for (const [name, symbol] of exported) {
      lines.add(`export ${name}`);
      describe(name, typeOf(symbol), true);
      if (symbol.flags & SymbolFlags.Class)
        for (const call of checker.getSignaturesOfType(
          checker.getTypeOfSymbol(symbol),
          SignatureKind.Construct,
        ))
          describeCall(`new ${name}`, call);
    }
    return [...lines].filter((line) => !line.endsWith(": undefined"));
  });
}
