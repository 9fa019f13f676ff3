import { BullpenError } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Forge, MilestoneIssues, PlannedIssue, Pull } from '../forge.ts'
import { withOthers } from '../hosted/milestones.ts'
import type { ForgeMachine } from '../kind.ts'
import { linearApi } from './api.ts'
import * as linear from './queries.ts'
import { idFor, LinearTeam, OWN_PREFIX } from './team.ts'

const isClosed = ({ type }: { type: string }) => ['completed', 'canceled', 'duplicate'].includes(type)
/** A guest, an application and whoever writes in by mail or from a help desk are outsiders. */
const isMember = (person: linear.Person) => Boolean(person && !person.guest && !person.app)

/** A forge whose issues are those of a Linear team. Its pull requests stay its own. ENG-12 is issue 12. */
export function withLinear(
  forge: Forge,
  machine: Pick<ForgeMachine, 'env' | 'settings' | 'now'>,
  { linearTeam, linearApiUrl }: Settings,
): Forge {
  const team = new LinearTeam(linearTeam ?? '', linearApi(machine, linearApiUrl))
  const isOurs = ({ identifier }: { identifier: string }) => identifier.startsWith(`${team.key}-`)
  const blockersOf = (issue: linear.LinearIssue) =>
    issue.inverseRelations.flatMap(({ type, issue: other }) => (type === 'blocks' ? other : []))

  const toIssue = (issue: linear.LinearIssue): PlannedIssue => ({
    ...{ number: issue.number, title: issue.title, body: issue.description ?? '', url: issue.url },
    labels: issue.labels.map(({ name }) => name),
    // Lists come newest first.
    stamp: `${issue.updatedAt} ${issue.comments[0]?.id ?? ''}`,
    state: isClosed(issue.state) ? 'closed' : 'open',
    dependsOn: blockersOf(issue)
      .filter(isOurs)
      .map(({ number }) => number),
    trusted: isMember(issue.creator) && !issue.externalUserCreator && !issue.integrationSourceType,
  })

  const issues: Forge['issues'] = async (numbers) => {
    const found = await team.issues({ number: { in: numbers } })
    return numbers.map((number) => found.filter((one) => one.number === number).map(toIssue)[0] ?? team.missing(number))
  }

  function planned(all: linear.LinearIssue[]): Promise<MilestoneIssues> {
    const linked = (issue: linear.LinearIssue) => {
      const foreign = blockersOf(issue).filter((other) => !isOurs(other) && !isClosed(other.state))
      return { ...toIssue(issue), blockedElsewhere: foreign.map(({ identifier }) => `${identifier} of another team`) }
    }
    return withOthers(all.sort((a, b) => a.sortOrder - b.sortOrder).map(linked), issues)
  }

  const comment: Forge['comment'] = async (item, note) => {
    if (item.kind === 'pr') return forge.comment(item, note)
    const id = idFor(`${team.key}-${item.number} ${note.key}`)
    if ((await team.comments({ id: { eq: id } })).length > 0) return
    await team.ask(linear.Succeeded, linear.COMMENT, {
      input: { id, issueId: (await team.issue(item.number)).id, body: `**${note.by}**:\n\n${note.text}` },
    })
  }

  // The numbers of the forge's own issues mean nothing here.
  const apart = <T>(pull: T): T =>
    pull && !(pull instanceof BullpenError) ? { ...pull, closes: [] satisfies Pull['closes'] } : pull

  return {
    ...forge,
    backlog: null,
    labelled: undefined,
    issues,
    comment,
    async milestone(name) {
      const { kind, id } = await team.group(name)
      return planned(await team.issues({ [kind]: { id: { eq: id } } }))
    },
    issue: async (number) => planned([await team.issue(number)]),
    beginIssue: (number) => team.move(number, 'started'),
    closeIssue: (number) => team.move(number, 'completed'),
    pulls: async (numbers) => (await forge.pulls(numbers)).map(apart),

    async openPull({ closes, body, ...wanted }) {
      const pull = await forge.openPull({
        ...wanted,
        closes: null,
        body: closes ? `For ${team.key}-${closes}\n\n${body}` : body,
      })
      const text = `The work is in ${pull.url ?? `the branch ${pull.branch}`}.`
      if (closes) await comment({ kind: 'issue', number: closes }, { key: `pull ${pull.number}`, by: 'Bullpen', text })
      return apart(pull)
    },

    async fileIssue({ key, title, body, milestone }) {
      const id = idFor(`${team.key} ${key}`)
      const find = async () => (await team.issues({ id: { eq: id } }))[0]
      if (!(await find())) {
        const group = milestone === undefined ? undefined : await team.group(milestone)
        const input = {
          id,
          title,
          description: body,
          teamId: (await team.facts()).id,
          ...(group && { [`${group.kind}Id`]: group.id }),
        }
        await team.ask(linear.Succeeded, linear.CREATE, { input })
      }
      const filed = await find()
      if (!filed) throw new BullpenError('unavailable', 'Linear does not list the issue that it has just taken.')
      return { number: filed.number, url: filed.url }
    },

    async remarks(item) {
      if (item.kind === 'pr') return forge.remarks(item)
      const comments = await team.comments({ issue: team.filter({ number: { eq: item.number } }) })
      return comments
        .sort((a, b) => a.createdAt.localeCompare(b.createdAt))
        .map(({ id, body, url, user, externalUser }) => ({
          ...{ id, body, url, review: null, commit: null, place: null },
          author: (externalUser ?? user)?.displayName ?? 'an integration',
          trusted: isMember(user) && !externalUser,
          own: id.startsWith(OWN_PREFIX),
        }))
    },

    async opened(kind, after) {
      if (kind === 'pr') return forge.opened(kind, after)
      if (after === null) {
        const newest = await team.ask(linear.Latest, linear.LATEST, { filter: team.filter({}) })
        return { latest: Math.max(0, ...newest.issues.map(({ number }) => number)), items: [] }
      }
      const found = (await team.issues({ number: { gt: after } })).sort((a, b) => a.number - b.number)
      const items = found.map((issue) => {
        const { number, title, url, trusted } = toIssue(issue)
        return {
          number,
          title,
          url,
          trusted,
          author: issue.creator?.displayName ?? 'an integration',
          own: issue.id.startsWith(OWN_PREFIX),
        }
      })
      return { latest: found.at(-1)?.number ?? after, items }
    },
  }
}
