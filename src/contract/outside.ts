import type { Ledger } from "../ledger/ledger.js";
import { commandLimits, withLastWords } from "../runner/answer.js";
import { type CommandRequest, runCommand } from "../runner/command.js";

/**
 * Runs a critic or the fixer at the top of the repository, with its request on standard input. Each of
 * `values` fills `{name}` in the arguments, and is in the environment as `REVIEW_REPORT_<NAME>`.
 */
export async function runOutside(
  { repo, settings }: Ledger,
  argv: readonly string[],
  request: object,
  values: Record<string, string>,
  handling: Pick<CommandRequest, "overflow"> = {},
): Promise<{ stdout: Buffer } | { failure: string }> {
  const { status, failure, stdout, stderr } = await runCommand({
    argv: argv.map((word) =>
      word.replace(
        /\{(\w+)\}/g,
        (match, name: string) => (Object.hasOwn(values, name) && values[name]) || match,
      ),
    ),
    cwd: repo.root,
    input: `${JSON.stringify(request)}\n`,
    env: Object.fromEntries(
      Object.entries(values).map(([name, value]) => [`REVIEW_REPORT_${name.toUpperCase()}`, value]),
    ),
    ...commandLimits(settings.reviewers),
    ...handling,
  });
  if (status === 0) return { stdout };
  return { failure: withLastWords(failure ?? `exited with ${status}`, stderr) };
}
