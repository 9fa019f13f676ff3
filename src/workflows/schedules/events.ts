import type { Forge } from '../../forges/forge.ts'
import { clip } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { outsideBlock, outsideCheck } from '../../protocol/features/forges/outside-text.ts'
import { labelOf } from '../../protocol/features/schedules/wording.ts'
import type { Input } from '../../protocol/operations.ts'

const ISSUE_CHARACTERS = 10_000
const CHECK_CHARACTERS = 3000
const CHECKS_TOLD = 5

type News = Pick<Input<'schedules.report'>, 'found' | 'isRed'>

/** Asks the forge whether the event that a schedule waits for has come about since a time. */
export async function lookFor(forge: Forge, when: string, since: string): Promise<News> {
  const label = labelOf(when)
  if (label && forge.labelled) {
    const given = (await forge.labelled(label, since)).filter(({ trusted }) => trusted).slice(-100)
    return {
      found: given.map(({ id, number, title, body, url }) => ({
        cause: `label ${id}`,
        news: `This is about issue ${number}, ${url}\n\n${outsideBlock(clip(`${title}\n\n${body}`, ISSUE_CHARACTERS))}`,
      })),
    }
  }
  if (!label && forge.ciOfBranch) {
    const branch = await forge.baseBranch()
    const { head, ci } = await forge.ciOfBranch(branch)
    if (ci.state !== 'failed') return { found: [], isRed: ci.state === 'passed' ? false : undefined }
    const failed = ci.checks.filter(({ state }) => state === 'failed').slice(0, CHECKS_TOLD)
    const told = ((await forge.explain?.(failed)) ?? failed).map((check) => outsideCheck(check, CHECK_CHARACTERS))
    return {
      isRed: true,
      found: [{ cause: `ci ${head}`, news: [`CI has failed on ${branch} at ${head}.`, ...told].join('\n\n') }],
    }
  }
  throw new BullpenError(
    'invalid_settings',
    `The event "${when}" needs a project whose issues and CI are on GitHub or Gitea.`,
  )
}
