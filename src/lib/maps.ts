/** What a map has for a key, which is made and put there if it has nothing. */
export function kept<K, V>(
  all: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  const value = all.get(key) ?? make()
  all.set(key, value)
  return value
}
