const WILDCARDS: Record<string, string> = { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]" };

/** `*` and `?` stay inside one folder; `**` crosses folders. Everything else is literal. */
export function matchesGlob(text: string, glob: string): boolean {
  const pattern = glob.replace(
    /\*\*\/|\*\*|[*?]|[\\^$.+()[\]{}|]/g,
    (token) => WILDCARDS[token] ?? `\\${token}`,
  );
  return new RegExp(`^${pattern}$`, "s").test(text);
}
