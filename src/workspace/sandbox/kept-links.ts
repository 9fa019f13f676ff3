import { randomBytes } from 'node:crypto'
import { type FSWatcher, lstatSync, renameSync, symlinkSync, watch } from 'node:fs'
import { dirname } from 'node:path'
import { explain } from '../../protocol/core/errors.ts'
import { targetOf } from '../paths.ts'

/** No sandbox can lock a symbolic link. So while commands may write, one that leads to a locked path is put back at once. */
export class KeptLinks {
  readonly #targets = new Map<string, string>()
  readonly #news = new Map<string, string>()
  #watchers: FSWatcher[] = []

  keep(links: string[]): void {
    for (const link of links) {
      const target = this.#targets.has(link) ? undefined : targetOf(link)
      if (target === undefined) continue
      this.#targets.set(link, target)
      try {
        const watcher = watch(dirname(link), { persistent: false }, () => this.#restore(link, target))
        this.#watchers.push(watcher.on('error', () => undefined))
      } catch {
        // The system has run out of watches. The link is still put back when the work ends.
      }
    }
  }

  /** Says what has been put back since the last call. */
  check(): string[] {
    for (const [link, target] of this.#targets) this.#restore(link, target)
    const news = [...this.#news.values()]
    this.#news.clear()
    return news
  }

  release(): void {
    for (const [link, target] of this.#targets) this.#restore(link, target)
    for (const watcher of this.#watchers) watcher.close()
    this.#watchers = []
    this.#targets.clear()
  }

  #restore(link: string, target: string): void {
    if (targetOf(link) === target) return
    const changed = `${link} is a link to locked settings, and was changed while an agent could write there.`
    try {
      // It may have been the person's doing, so nothing is deleted.
      const aside = lstatSync(link, { throwIfNoEntry: false }) && `${link}.set-aside-${randomBytes(3).toString('hex')}`
      if (aside) renameSync(link, aside)
      symlinkSync(target, link)
      this.#news.set(link, `${changed} It has been put back.${aside ? ` What took its place is now ${aside}.` : ''}`)
    } catch (error) {
      this.#news.set(link, `${changed} It led to ${target}, and could not be put back: ${explain(error)}`)
    }
  }
}
