// Builds the bundled command, the library and its types, and the plugin's manifests.
// With --for-tests, no types, but the command as a function for the tests to call, which is not shipped.

import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import "./dependencies.mjs";
import { writePlugin } from "./plugin.mjs";

const { build } = await import("esbuild");
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const { version } = manifest;
const sources = readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"));
const buildId = hash("sha256", Buffer.concat(sources.sort().map((name) => readFileSync(`src/${name}`))));
// The site's own script is shipped as text, like the other templates, rather than bundled as code.
const rawScripts = {
  name: "raw-scripts",
  setup: (bundler) =>
    bundler.onLoad({ filter: /templates.site.*\.js$/ }, ({ path }) => ({
      contents: readFileSync(path),
      loader: "text",
    })),
};
const shared = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  define: { PACKAGE_VERSION: JSON.stringify(version), BUILD_ID: JSON.stringify(buildId) },
  loader: { ".md": "text", ".yml": "text", ".html": "text", ".css": "text", ".sh": "text" },
  plugins: [rawScripts],
  logLevel: "warning",
};

// Few commands need these, so each is a file of its own that is read only on first use.
const LIBRARIES = ["yaml", "simple-git", "isomorphic-git", "cross-spawn", "gray-matter"];
const OCCASIONAL = [
  ...LIBRARIES.map((name) => ({
    importedAs: name,
    out: name,
    in: createRequire(import.meta.url).resolve(name),
  })),
  { importedAs: "#secretlint", out: "secretlint", in: createRequire(import.meta.url).resolve("#secretlint") },
  { importedAs: "./sdk.js", out: "mcp-sdk", in: "src/cli/mcp/sdk.ts" },
  { importedAs: "./octokit.js", out: "octokit", in: "src/ci/hosts/octokit.ts" },
  { importedAs: "./screen-libraries.js", out: "screen", in: "src/cli/views/screen-libraries.ts" },
];
const occasionalFiles = {
  name: "occasional-files",
  setup(bundler) {
    for (const { importedAs, out } of OCCASIONAL)
      bundler.onResolve({ filter: new RegExp(`^${importedAs}$`) }, () => ({
        path: `./${out}.js`,
        external: true,
      }));
  },
};

// CommonJS, because Node takes far longer to load the same code as ES modules.
const command = {
  ...shared,
  format: "cjs",
  minify: true,
  outdir: "dist/cli",
  // Its default entry loads its parts in a way that a bundler cannot follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
};
const program = {
  ...command,
  plugins: [rawScripts, occasionalFiles],
  define: { ...shared.define, "import.meta.url": "__filename" },
  supported: { "dynamic-import": false },
};
const isForTests = process.argv.includes("--for-tests");

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  build({
    ...program,
    entryPoints: { bundle: "src/cli/main.ts" },
    legalComments: "linked",
    banner: { js: "(function (require, __filename) {" },
    footer: { js: "})" },
  }),
  build({
    ...command,
    entryPoints: OCCASIONAL.map(({ importedAs: _, ...entry }) => entry),
  }),
  build({
    ...shared,
    format: "esm",
    splitting: true,
    entryPoints: ["src/index.ts"],
    outdir: "dist/library",
    packages: "external",
  }),
  isForTests &&
    build({
      ...program,
      entryPoints: ["src/cli/program.ts"],
      outdir: ".test-build",
      outExtension: { ".js": ".cjs" },
      // It finds its other files where the command does.
      banner: {
        js: `"use strict"; __filename = ${JSON.stringify(resolve("dist/cli/bundle.js"))}; require = require("node:module").createRequire(__filename);`,
      },
    }),
]);

// The command loads nothing from outside its own folder, so a copy of that folder is a whole program.
const imports = {
  "#command": "./main.js",
  "#gray-matter": "./gray-matter.js",
  "#secretlint": "./secretlint.js",
};
writeFileSync("dist/cli/package.json", `${JSON.stringify({ type: "commonjs", imports })}\n`);
writeFileSync("dist/cli/main.js", readFileSync("scripts/launcher.cjs"), { mode: 0o755 });
writePlugin(manifest);
if (!isForTests)
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: ["ignore", 2, 2] });
