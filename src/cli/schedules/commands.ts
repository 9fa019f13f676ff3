import type { Command } from 'commander'
import { checkoutRoot } from '../../config/home.ts'
import { oneLine } from '../../lib/text.ts'
import { HARNESS_NAMES } from '../../protocol/core/choices.ts'
import type { HarnessName } from '../../protocol/core/fields.ts'
import type { Schedule } from '../../protocol/features/schedules/index.ts'
import { describeWhat, describeWhen } from '../../protocol/features/schedules/wording.ts'
import { choiceOption } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { table, when } from '../shell/wording.ts'

interface AddFlags {
  send?: string
  run?: string
  if?: string
  harness?: HarnessName
  budget?: string
  timeZone?: string
}

export function addScheduleCommands(program: Command, shell: Shell): void {
  const schedules = program
    .command('schedule')
    .alias('schedules')
    .description('send a message or start a run at set times, or on an event')

  schedules
    .command('list', { isDefault: true })
    .description('list the schedules, with how each last went')
    .action(() => shell.show('schedules.list', {}, showSchedules))

  schedules
    .command('add')
    .description('add a schedule')
    .argument('<when>', 'a cron expression in quotes, with optional seconds; label:NAME; or ci-red')
    .argument('[text...]', 'with --send, the message')
    .option('--send <to>', 'send the text to this #channel or @member, as you')
    .option('--run <goal>', 'start a run in a worktree of this project')
    .option('--if <command>', 'only if this exits with 0 in the sandbox; 1 means that there is nothing to do')
    .addOption(choiceOption('--harness <harness>', "the run's harness", HARNESS_NAMES).conflicts('send'))
    .option('--budget <budget>', 'for each firing (default: $5, 5m tokens)')
    .option('--time-zone <zone>', 'such as Europe/Berlin (default: yours)')
    .action(
      async (
        when: string,
        words: string[],
        { send: to, run: goal, if: onlyIf, harness, budget, timeZone }: AddFlags,
      ) => {
        if (Boolean(to) === Boolean(goal) || Boolean(to) !== words.length > 0)
          throw new UsageError(
            'Give either --send TO TEXT or --run GOAL.',
            'A cron expression needs quotes: "0 3 * * *".',
          )
        await (await import('../hub/background.ts')).ensureHub(shell)
        const terms = {
          ...{ when, onlyIf, budget, cwd: checkoutRoot(shell.cwd) },
          timeZone: timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
          send: to ? { to, text: words.join(' ') } : undefined,
          run: goal ? { goal, harness } : undefined,
        }
        await shell.show(
          'schedules.add',
          terms,
          (added) =>
            `Added ${added.id}. ${standing(added)} Each time it may spend ${added.budget.replace(', ', ' or ')}.`,
        )
      },
    )

  for (const [verb, on, description] of [
    ['pause', false, 'stop a schedule from firing'],
    ['resume', true, 'turn a paused schedule on, or approve a proposed one'],
  ] as const) {
    schedules
      .command(verb)
      .description(description)
      .argument('<id>')
      .action((id: string) => shell.show('schedules.set', { id, on }, standing))
  }

  schedules
    .command('remove')
    .description('remove a schedule')
    .argument('<id>')
    .action((id: string) => shell.show('schedules.remove', { id }, () => `Removed ${id}.`))
}

function standing(schedule: Schedule): string {
  const { state, next } = schedule
  if (state !== 'on') return state === 'paused' ? 'It is paused.' : 'It waits for an owner to approve it.'
  return next ? `It next fires at ${when(next)}.` : `It fires ${describeWhen(schedule)}.`
}

function showSchedules(schedules: Schedule[]): string {
  const rows = schedules.map((one) => [
    one.id,
    one.state,
    one.when,
    one.next && when(one.next),
    one.history[0]?.state ?? null,
    oneLine(describeWhat(one), 80),
  ])
  const reasons = schedules.flatMap(({ id, history: [last] }) =>
    last?.state === 'failed'
      ? `${id} failed: ${last.detail}`
      : last?.state === 'idle' && last.detail
        ? `${id} was idle: ${last.detail}`
        : [],
  )
  const none = 'No schedules. Add one with `bullpen schedule add`.'
  return [table(['ID', 'STATE', 'WHEN', 'NEXT', 'LAST', 'WHAT'], rows, none), ...reasons].join('\n')
}
