import { flagName } from '../../protocol/core/names.ts'
import type { Milestone } from '../../protocol/features/milestones/milestone.ts'
import { ensureHub } from '../hub/background.ts'
import { boards } from '../milestones/status.ts'
import { showBoard } from '../milestones/wording.ts'
import { interruption } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { assertBudget } from '../spend/budget.ts'
import type { StartFlags } from './start.ts'

/** One issue takes the road of a milestone's issues. This returns when it needs a person, or is over. */
export async function runIssue(shell: Shell, number: number, flags: StartFlags): Promise<void> {
  const { cwd = '.', harness, budget, mode, on, detach, ...others } = flags
  const [unknown] = Object.keys(others)
  if (unknown) {
    const hint = "An issue takes its checks from the project's settings, and its models from the roles."
    throw new UsageError(`--${flagName(unknown)} does not go with --issue.`, hint)
  }
  assertBudget(budget)
  await ensureHub(shell)
  const request = { name: `issue ${number}`, cwd: shell.path(cwd), harness, budget: budget ?? undefined, on }
  const single = { number, needsPlan: mode === 'plan' }
  let milestone = await shell.during('Reading the issue', shell.call('milestones.start', { ...request, single }))
  shell.warn(milestone.warnings)
  shell.say(`Started on #${number}. It goes on without this terminal: \`bullpen milestone status ${milestone.id}\`.`)
  if (detach) return shell.result(milestone, showBoard)

  let shown = ''
  for await (milestone of boards(await shell.client(), milestone.id, interruption())) {
    if (!milestone.active || milestone.needs.length > 0) break
    const detail = milestone.issues[0]?.detail ?? ''
    if (detail && detail !== shown) shell.say(`  ${detail}`)
    shown = detail
  }
  shell.result(milestone, showBoard)
  if (!isReviewed(milestone)) process.exitCode = 1
}

function isReviewed({ issues }: Milestone): boolean {
  return issues.every(({ stage }) => stage === 'approval' || stage === 'merged')
}
