/**
 * For each name, the widest pattern below `folder` that matches it and none of `others`. A name that is
 * the start of another has none, and is given as it is.
 */
export function wildcardsFor(folder: string, names: readonly string[], others: readonly string[]): string[] {
  const taken = new Set<string>();
  for (const other of others)
    for (let end = folder.length; end <= other.length; end++) taken.add(other.slice(0, end));
  const patternOf = (name: string): string => {
    for (let end = folder.length; end <= name.length; end++)
      if (!taken.has(name.slice(0, end))) return `${name.slice(0, end)}*`;
    return name;
  };
  return [...new Set(names.map(patternOf))];
}
