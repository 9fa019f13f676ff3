/** A value that changes by being replaced. Both functions can be passed on unbound, as `useSyncExternalStore` needs. */
export interface Readable<T> {
  subscribe: (listener: () => void) => () => void
  snapshot: () => T
}

export class Store<T> implements Readable<T> {
  readonly #listeners = new Set<() => void>()
  #value: T

  constructor(value: T) {
    this.#value = value
  }

  readonly snapshot = (): T => this.#value

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }

  update(change: (value: T) => T): void {
    const next = change(this.#value)
    if (next === this.#value) return
    this.#value = next
    for (const listener of [...this.#listeners]) listener()
  }
}
