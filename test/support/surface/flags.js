// Every command's arguments and flags, read from its own help.
import { cli, PROJECT } from "../repo.js";

export async function flagLines(words = []) {
  const { stdout } = await cli(PROJECT, [...words, "--help", ...(words.length === 0 ? ["--all"] : [])]);
  const name = ["review-report", ...words].join(" ");
  const usage = /^Usage: .*/.exec(stdout)[0];
  const positional = usage.match(/<[^>]+>|\[(?!options|command\])[^\]]+\]/g) ?? [];
  const flags = [...stdout.matchAll(/^ {2}(-\S+?(?:, -\S+)?)( <\S+>)?(?: {2}|$)/gm)];
  const groups = [...stdout.matchAll(/^(?!Arguments|Example|Exit codes)[A-Z][a-z ]+:\n((?: .*\n)+)/gm)];
  const children = groups.flatMap(([, list]) => [...list.matchAll(/^ {2}(?!help )([a-z][a-z-]*)/gm)]);
  return [
    `${name} requires ${positional.filter((word) => word.startsWith("<")).length} arguments`,
    ...positional.map(
      (word, index) => `${name} takes argument ${index + 1}${word.includes("...") ? "…" : ""}`,
    ),
    ...flags.flatMap(([, spellings, value]) =>
      spellings.split(", ").map((flag) => `${name} ${flag}${value ? " VALUE" : ""}`),
    ),
    ...(await Promise.all(children.map(([, child]) => flagLines([...words, child])))).flat(),
  ];
}
