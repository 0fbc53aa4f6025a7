// The built command, and the parts of the source that make a record.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

const MODULES = [
  "records/five-lens/page",
  "ledger/anchors",
  "ledger/write/commit-edits",
  "ledger/write/pending",
  "settings/layout",
  "settings/settings",
  "records/encode",
  "records/findings",
  "records/identity",
  "records/record",
  "records/schema",
  "records/snapshot",
];

// The library does not export its encoder, so those modules are bundled here.
const { outputFiles } = await build({
  stdin: {
    contents: MODULES.map((name) => `export * from "./${name}.ts";`).join("\n"),
    resolveDir: fileURLToPath(new URL("../../src", import.meta.url)),
  },
  write: false,
  bundle: true,
  format: "esm",
  platform: "node",
  loader: { ".md": "text" },
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  banner: {
    js: `const require = process.getBuiltinModule("node:module").createRequire(${JSON.stringify(CLI)});`,
  },
});

export const product = await import(
  `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`
);
