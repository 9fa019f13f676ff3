import { randomBytes } from 'node:crypto'
import { existsSync, lstatSync, renameSync, symlinkSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { kept } from '../../lib/maps.ts'
import { pause } from '../../lib/signals.ts'
import { explain } from '../../protocol/core/errors.ts'
import { askGit, commitAt } from '../git/git.ts'
import { targetOf } from '../paths.ts'
import type { Workspace } from './workspace.ts'

const GIT_PATIENCE_MS = 3000
const POLL_MS = 100

/** Shared by every sandbox, so that one which opens later does not take another's replacement for the original. */
const originals = new Map<string, { target: string; keepers: Set<KeptLinks> }>()

/** The links that a command has replaced and that have yet to be put back, each with where it led. */
export function replacedLinks(): { link: string; original: string }[] {
  const replaced = [...originals].filter(([link, { target }]) => targetOf(link) !== target)
  return replaced.map(([link, { target }]) => ({ link, original: resolve(dirname(link), target) }))
}

/**
 * Not every machine can lock a symbolic link, so one that leads to a locked path is also put back after the work. Doing
 * so at once could meet a checkout of the person's, which would then write through the link.
 */
export class KeptLinks {
  readonly #workspace: Workspace
  readonly #news: string[] = []
  /** The stamp of each link that was locked once, for a harness's whole life. */
  #locked = new Map<string, string>()
  #hasLeftOne = false

  constructor(workspace: Workspace) {
    this.#workspace = workspace
  }

  /** Whether one has been left as it is now, so that the policy no longer fits, or made anew, which ends its lock. */
  get hasChanged(): boolean {
    return this.#hasLeftOne || [...this.#locked].some(([link, stamp]) => stampOf(link) !== stamp)
  }

  noteLocked(links: string[]): void {
    this.#locked = new Map(links.map((link) => [link, stampOf(link)]))
  }

  keep(links: string[]): void {
    for (const link of links) {
      const target = targetOf(link)
      if (target !== undefined) kept(originals, link, () => ({ target, keepers: new Set() })).keepers.add(this)
    }
  }

  forget(): void {
    for (const [link, { keepers }] of originals) if (keepers.delete(this) && keepers.size === 0) originals.delete(link)
  }

  async restore(): Promise<void> {
    for (const [link, { target, keepers }] of originals) {
      if (!keepers.has(this) || targetOf(link) === target) continue
      const isLeft = await this.#mayBePersons(link)
      if (targetOf(link) === target) continue
      const outcome = isLeft ? 'Your own git seems to have done that, so it is left as it is.' : putBack(link, target)
      this.#news.push(
        `${link} was a link to locked settings at ${target}, and changed while an agent could write there. ${outcome}`,
      )
      if (!isLeft) continue
      originals.delete(link)
      for (const keeper of keepers) keeper.#hasLeftOne = true
    }
  }

  /** What has happened to links since the last call, in words for a person. */
  takeNews(): string[] {
    return this.#news.splice(0)
  }

  /** Whether it is now as the person's checkout has it committed, or their git is still at work. */
  async #mayBePersons(link: string): Promise<boolean> {
    const { project, root, git } = this.#workspace
    if (!git) return false
    for (let waitedMs = 0; existsSync(join(git.admin, 'index.lock')); waitedMs += POLL_MS) {
      if (waitedMs >= GIT_PATIENCE_MS) return true
      await pause(POLL_MS)
    }
    const head = await commitAt(project, 'HEAD')
    const isEmpty = async (...args: string[]) => (await askGit(root, ...args, '--', `:(literal)${link}`)) === ''
    if (head === null || !(await isEmpty('diff', '--name-only', head))) return false
    // A link that git never had is missing from their commit too.
    return (await isEmpty('ls-files', '--others')) && !(await isEmpty('rev-list', '-1', '--all'))
  }
}

/** A file system may give a new link the number of the one that it replaces. */
function stampOf(link: string): string {
  const stats = targetOf(link) === undefined ? undefined : lstatSync(link, { throwIfNoEntry: false })
  return `${stats?.ino} ${stats?.ctimeMs}`
}

function putBack(link: string, target: string): string {
  try {
    // The person may have done it by hand, so nothing is deleted.
    const aside = lstatSync(link, { throwIfNoEntry: false }) && `${link}.set-aside-${randomBytes(3).toString('hex')}`
    if (aside) renameSync(link, aside)
    symlinkSync(target, link)
    return `It has been put back.${aside ? ` What took its place is now ${aside}.` : ''}`
  } catch (error) {
    return `It could not be put back: ${explain(error)}`
  }
}
