import { z } from 'zod'
import { sha256 } from '../../lib/sha256.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { milestoneNamed } from '../hosted/milestones.ts'
import type { Ask } from './api.ts'
import * as linear from './queries.ts'

/** Of the ids that we choose, by which our own comments and issues are known. */
export const OWN_PREFIX = 'b011be00'

/** The same key always gives the same id, so a repeat finds what the first try made. Linear asks for version 4. */
export function idFor(key: string): string {
  const hex = sha256(key)
  return [OWN_PREFIX, hex.slice(0, 4), `4${hex.slice(4, 7)}`, `8${hex.slice(7, 10)}`, hex.slice(10, 22)].join('-')
}

/** One team of a Linear workspace. */
export class LinearTeam {
  readonly key: string
  readonly ask: Ask

  constructor(key: string, ask: Ask) {
    this.key = key.toUpperCase()
    this.ask = ask
  }

  async facts() {
    const [team] = (await this.ask(linear.Teams, linear.TEAM, { key: this.key })).teams
    if (team) return team
    throw new BullpenError(
      'invalid_settings',
      `Linear has no team "${this.key}" that the key can see.`,
      "`linear_team` is the start of its issues' ids, such as ENG.",
    )
  }

  filter(more: object) {
    return { team: { key: { eq: this.key } }, ...more }
  }

  issues(filter: object): Promise<linear.LinearIssue[]> {
    return this.#all(linear.LinearIssue, linear.ISSUES, { filter: this.filter(filter) })
  }

  async issue(number: number): Promise<linear.LinearIssue> {
    const [found] = await this.issues({ number: { eq: number } })
    if (!found) throw this.missing(number)
    return found
  }

  missing(number: number): BullpenError {
    return new BullpenError('not_found', `Linear has no issue ${this.key}-${number}.`)
  }

  comments(filter: object) {
    return this.#all(linear.LinearComment, linear.COMMENTS, { filter })
  }

  /** The project or the cycle of that name. A cycle is also "Cycle 12", and the active one "current cycle". */
  async group(name: string): Promise<{ kind: 'project' | 'cycle'; id: string }> {
    const { id, activeCycle } = await this.facts()
    const [projects, cycles] = [
      await this.#all(linear.Group, linear.groups('projects'), { id }),
      await this.#all(linear.Group, linear.groups('cycles'), { id }),
    ]
    const all = [
      ...projects.map((one) => ({ kind: 'project' as const, id: one.id, title: one.name ?? '' })),
      ...cycles.flatMap((one) =>
        [one.name, `Cycle ${one.number}`, one.id === activeCycle?.id && 'current cycle'].flatMap((title) =>
          title ? { kind: 'cycle' as const, id: one.id, title } : [],
        ),
      ),
    ]
    const found = milestoneNamed(all, name, `The Linear team ${this.key}`)
    if (all.some((one) => one.title === found.title && one.id !== found.id))
      throw new BullpenError(
        'invalid_input',
        `The Linear team ${this.key} has several projects or cycles called "${found.title}".`,
        'Rename one, or name a cycle by its number.',
      )
    return found
  }

  /** Moves an issue to the team's first state of a type, unless it is in one of those that count as that far. */
  async move(number: number, type: 'started' | 'completed'): Promise<void> {
    const { id, state } = await this.issue(number)
    if ([type, 'completed', 'canceled', 'duplicate'].includes(state.type)) return
    const [target] = (await this.facts()).states
      .filter((one) => one.type === type)
      .sort((a, b) => a.position - b.position)
    if (target) await this.ask(linear.Succeeded, linear.UPDATE, { id, input: { stateId: target.id } })
  }

  async #all<T>(node: z.ZodType<T>, query: string, variables: Record<string, unknown>): Promise<T[]> {
    const page = z.object({ found: linear.pageOf(node) })
    const shape = z.union([page, z.object({ team: page }).transform(({ team }) => team)])
    const all: T[] = []
    for (let after: string | null | undefined; ; ) {
      const { nodes, pageInfo } = (await this.ask(shape, query, { ...variables, after })).found
      all.push(...nodes)
      if (!pageInfo.hasNextPage) return all
      after = pageInfo.endCursor
    }
  }
}
