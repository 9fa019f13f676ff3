import { randomBytes } from 'node:crypto'
import { existsSync, lstatSync, renameSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { explain } from '../../protocol/core/errors.ts'
import { askGit, commitAt } from '../git/git.ts'
import { targetOf } from '../paths.ts'
import type { Workspace } from './workspace.ts'

/**
 * No sandbox can lock a symbolic link, so one that leads to a locked path is put back after the work. Doing so at once
 * could meet a checkout of the person's, which would then write through the link.
 */
export class KeptLinks {
  /** Whether one has been left as it is now, so that the policy no longer fits. */
  hasChanged = false
  readonly #workspace: Workspace
  readonly #targets = new Map<string, string>()
  readonly #news: string[] = []

  constructor(workspace: Workspace) {
    this.#workspace = workspace
  }

  keep(links: string[]): void {
    for (const link of links) {
      const target = this.#targets.get(link) ?? targetOf(link)
      if (target !== undefined) this.#targets.set(link, target)
    }
  }

  forget(): void {
    this.#targets.clear()
  }

  async restore(): Promise<void> {
    for (const [link, target] of this.#targets) {
      if (targetOf(link) === target) continue
      if (await this.#isPersonsDoing(link)) {
        this.hasChanged = true
        this.#targets.delete(link)
      } else this.#news.push(putBack(link, target))
    }
  }

  /** What has been put back since the last call, in words for a person. */
  takeNews(): string[] {
    return this.#news.splice(0)
  }

  /** Whether it is now as the person's checkout has it committed, or their git is at work. Commands can bring about neither. */
  async #isPersonsDoing(link: string): Promise<boolean> {
    const { project, root, git } = this.#workspace
    if (!git) return false
    if (existsSync(join(git.admin, 'index.lock'))) return true
    const head = await commitAt(project, 'HEAD')
    const isEmpty = async (...args: string[]) => (await askGit(root, ...args, '--', `:(literal)${link}`)) === ''
    if (head === null || !(await isEmpty('diff', '--name-only', head))) return false
    // A link that git never had is missing from their commit too.
    return (await isEmpty('ls-files', '--others')) && !(await isEmpty('rev-list', '-1', '--all'))
  }
}

function putBack(link: string, target: string): string {
  const changed = `${link} is a link to locked settings, and changed while an agent could write there.`
  try {
    // The person may have done it by hand, so nothing is deleted.
    const aside = lstatSync(link, { throwIfNoEntry: false }) && `${link}.set-aside-${randomBytes(3).toString('hex')}`
    if (aside) renameSync(link, aside)
    symlinkSync(target, link)
    return `${changed} It has been put back.${aside ? ` What took its place is now ${aside}.` : ''}`
  } catch (error) {
    return `${changed} It led to ${target}, and could not be put back: ${explain(error)}`
  }
}
