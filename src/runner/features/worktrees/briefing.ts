import { clip, oneLine } from '../../../lib/text.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { readRecord, worktreeAround } from '../../../workspace/git/private/places.ts'
import { portsOf } from '../../../workspace/worktree/ports.ts'
import { failuresOf, type SetUp, setUpOf } from '../../../workspace/worktree/setup.ts'
import type { AgentContext, SessionHooks } from '../../core/feature.ts'

const FAILURE_CHARACTERS = 1500

/** Tells an agent what its worktree has and lacks: in a fresh context, and again when that changes. */
export function tellOfSetUp({ spec }: AgentContext): SessionHooks | undefined {
  const root = worktreeAround(spec.cwd)?.root
  if (!root) return undefined
  let told = ''
  return {
    async section({ prompts, fresh, joins }) {
      if (joins) return undefined
      const setUp = setUpOf(root)
      const ports = portsOf(root)
      const remade = readRecord(root, 'remade')
      // A command chooses what it prints, so that is quoted.
      const failures = failuresOf(setUp).map((failure) => `- ${quote(clip(failure.trim(), FAILURE_CHARACTERS))}`)
      const text = [
        prompts('worktree/set-up', { given: givenIn(setUp).join('; ') || 'nothing was needed' }),
        ports && prompts('worktree/ports', { first: String(ports.first), last: String(ports.last) }),
        remade && prompts('worktree/remade', { news: remade }),
        failures.length > 0 && prompts('worktree/failed', { failures: failures.join('\n') }),
      ]
        .filter(Boolean)
        .join('\n')
      const isNews = fresh || text !== told
      told = text
      return isNews ? text : undefined
    },
  }
}

function givenIn({ copied, submodules, steps }: SetUp): string[] {
  const list = (paths: string[]) => oneLine(paths.join(', '), 400)
  const ran = steps.filter(({ failure }) => !failure)
  return [
    ...(submodules.length > 0 ? [`checked out the submodules ${list(submodules)}`] : []),
    ...(Object.keys(copied).length > 0 ? [`copied ${list(Object.keys(copied))}`] : []),
    ...ran.map(
      ({ command, directory }) => `ran \`${oneLine(command, 200)}\`${directory && ` in ${list([directory])}`}`,
    ),
  ]
}
