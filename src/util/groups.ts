export function addTo<K, V>(groups: Map<K, V[]>, key: K, item: V): void {
  groups.get(key)?.push(item) ?? groups.set(key, [item]);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<K, V>(items: Iterable<V>, keyOf: (item: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}
