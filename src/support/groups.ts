export function addTo<K, V>(groups: Map<K, V[]>, key: K, item: V): void {
  groups.get(key)?.push(item) ?? groups.set(key, [item]);
}

/** The same for many short lists. An array that is pushed to reserves room for 16 more. */
export function appendTo<K, V>(groups: Map<K, V[]>, key: K, item: V): void {
  const known = groups.get(key);
  if (known && known.length > 8) known.push(item);
  else groups.set(key, known ? known.concat([item]) : [item]);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<K, V>(items: Iterable<V>, keyOf: (item: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}
