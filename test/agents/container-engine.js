// Stands in for the container engine of Gemini's sandbox. It notes whether the policy is mounted, and starts Gemini.
import { spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { dirname } from "node:path";

const [log, verb, ...args] = process.argv.slice(2);
if (verb === "run") {
  // The rest of that script adds a user and a group, so it must never run outside a container.
  const [, quoted] = /su -p "\$USER_NAME" -c '(gemini .*)';\n {2}else\n/s.exec(args.at(-1));
  const command = quoted.replaceAll("'\\''", "'");
  const folder = dirname([...command.matchAll(/--policy (\S+)/g)].at(-1)[1]);
  appendFileSync(log, `${args.includes(`${folder}:${folder}:ro`)}\n`);
  const env = { ...process.env, SANDBOX: "stand-in" };
  process.exitCode = spawnSync("bash", ["-c", command], { env, stdio: "inherit" }).status ?? 1;
} else console.log("an-image");
