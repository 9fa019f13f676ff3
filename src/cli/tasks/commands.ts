import { type Command, Option } from 'commander'
import { TASK_STATES, UNFINISHED } from '../../protocol/features/tasks/states.ts'
import type { Task, TaskState } from '../../protocol/features/tasks/task.ts'
import type { Input } from '../../protocol/operations.ts'
import { channelName, choiceOption, commaSeparated, limitOption, textOrStdin } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { indent, table, when } from '../shell/wording.ts'

type Wording = Pick<Input<'tasks.update'>, 'title' | 'body' | 'needs'>
type Filter = Pick<Input<'tasks.list'>, 'channel' | 'owner' | 'after' | 'limit'>

const MOVES = [
  ['release', 'give a task up, so that it is open again'],
  ['submit', 'hand a task to its author for checking'],
  ['reject', 'send a submitted task back to its owner'],
  ['finish', 'mark a task as done, and tell whoever that unblocks'],
  ['cancel', 'drop a task; what needs it stays blocked'],
] as const

export function addTaskCommands(program: Command, shell: Shell): void {
  const tasks = program.command('task').alias('tasks').description('list, add, claim and finish tasks')
  const inChannel = (description: string) => new Option('-c, --channel <channel>', description).argParser(channelName)
  const filtered = (command: Command) =>
    command
      .addOption(inChannel('only in this channel'))
      .option('--after <task>', 'start after this task')
      .addOption(limitOption('tasks', 200))
  const worded = (command: Command) =>
    command
      .option('--body <text>', 'the long part, or - to read it from stdin')
      .option('--needs <tasks>', 'all that must be done first, comma-separated', commaSeparated)
  const withBody = async <T extends Wording>(flags: T) => ({
    ...flags,
    body: flags.body && (await textOrStdin(flags.body)),
  })

  filtered(tasks.command('list', { isDefault: true }))
    .description('list unfinished tasks, oldest first')
    .option('--owner <name>', "only this member's")
    .addOption(choiceOption('--state <state>', 'only in this state', TASK_STATES))
    .option('--all', 'also those that are done or cancelled')
    .action(async ({ state, all, ...filter }: Filter & { state?: TaskState; all?: boolean }) => {
      const found = await shell.call('tasks.list', {
        ...filter,
        states: state ? [state] : all ? undefined : UNFINISHED,
      })
      shell.result(found, () => showTasks(found, 'No tasks. `bullpen task add TITLE` adds one.'))
    })

  filtered(tasks.command('ready'))
    .description('list the open tasks that nothing blocks')
    .action((filter: Filter) =>
      shell.show('tasks.list', { ...filter, ready: true }, (all) => showTasks(all, 'No task is ready.')),
    )

  worded(tasks.command('add').description('add a task').argument('<title>'))
    .addOption(inChannel('its channel (default: #team)'))
    .option('--owner <name>', 'assign it; an agent is woken to do it once nothing blocks it')
    .action(async (title: string, flags: Wording & Pick<Filter, 'channel' | 'owner'>) =>
      shell.show('tasks.create', { ...(await withBody(flags)), title }, summary),
    )

  const about = (name: string, description: string) => tasks.command(name).description(description).argument('<task>')
  about('show', 'show a task in full').action((id: string) => shell.show('tasks.get', { id }, showTask))

  worded(about('update', "change a task's wording or what it needs"))
    .option('--title <title>')
    .action(async (id: string, flags: Wording) =>
      shell.show('tasks.update', { id, ...(await withBody(flags)) }, summary),
    )

  tasks
    .command('claim')
    .description("become a task's one owner")
    .argument('[task]', 'by default the oldest that is ready')
    .addOption(inChannel('where to look for that one'))
    .option('--member <name>', 'assign it to this member instead')
    .action((id: string | undefined, flags: { channel?: string; member?: string }) =>
      shell.show('tasks.claim', { id, ...flags }, showTask),
    )

  for (const [move, description] of MOVES) {
    about(move, description)
      .aliases(move === 'finish' ? ['done'] : [])
      .argument('[note]')
      .action((id: string, note?: string) => shell.show(`tasks.${move}`, { id, note }, summary))
  }
}

function summary({ id, title, state, ready, owner, blockedBy }: Task): string {
  const facts = [
    ready ? 'ready' : state,
    owner && `owned by ${owner}`,
    blockedBy.length > 0 && `blocked by ${blockedBy.join(', ')}`,
  ]
  return `${id} "${title}": ${facts.filter(Boolean).join(', ')}`
}

function showTask(task: Task): string {
  const { author, channel, createdAt, needs, body, note, managed } = task
  const facts = [
    `added by ${author} in ${channel}, ${when(createdAt)}`,
    needs.length > 0 && `needs ${needs.join(', ')}`,
    managed && 'driven by a workflow',
  ]
  const lines = [
    summary(task),
    `  ${facts.filter(Boolean).join('; ')}`,
    body && indent(body),
    note && indent(`Note: ${note}`),
  ]
  return lines.filter(Boolean).join('\n')
}

function showTasks(tasks: Task[], none: string): string {
  const rows = tasks.map((one) => [
    one.id,
    one.channel,
    one.state,
    one.owner,
    one.blockedBy.join(',') || null,
    one.title,
  ])
  return table(['TASK', 'IN', 'STATE', 'OWNER', 'BLOCKED BY', 'TITLE'], rows, none)
}
