import type { Command } from 'commander'
import { oneLine } from '../../lib/text.ts'
import { INTENTS } from '../../protocol/core/choices.ts'
import type { Decision } from '../../protocol/features/decisions/decision.ts'
import { looksLikePath, statusOf } from '../../protocol/features/decisions/wording.ts'
import type { Input } from '../../protocol/operations.ts'
import { receiptOf } from '../messages/send-commands.ts'
import { choiceOption, commaSeparated, limitOption, repeated, textOrStdin } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { indent, placeOf, table, when } from '../shell/wording.ts'

interface SplitFlags extends Pick<Input<'threads.split'>, 'intent' | 'title' | 'details'> {
  tag?: string[]
  artifact?: string[]
}

export function addDecisionCommands(program: Command, shell: Shell): void {
  program
    .command('decide')
    .description("make a message its thread's decision, and lock the thread for good")
    .argument('<message>', 'a message id; one on a main line is first made a thread of its own')
    .option('--title <title>', "the thread's title")
    .option('--tag <tags>', 'tags to add to the thread', commaSeparated)
    .action(async (message: string, { title, tag }: { title?: string; tag?: string[] }) => {
      const decision = await shell.call('threads.decide', { message, title, tags: tag })
      shell.result(decision, ({ threadId }) => {
        return `${showDecision(decision)}\n${threadId} is locked. To revisit it: bullpen split ${threadId} TEXT`
      })
    })

  program
    .command('split')
    .description('open a follow-up thread; deciding it supersedes the decision that it follows')
    .argument('<thread>')
    .argument('<text>', 'its first message, or - to read it from stdin')
    .addOption(choiceOption('--intent <intent>', 'what is wanted of those it mentions', INTENTS))
    .option('--title <title>', "by default the decided thread's, or the start of the text")
    .option('--tag <tags>', "by default the old thread's", commaSeparated)
    .option('--details <text>', 'the long part')
    .option('--artifact <path>', 'a path or URL; repeatable', repeated)
    .action(async (thread: string, text: string, { tag, artifact, ...flags }: SplitFlags) => {
      const draft = { thread, text: await textOrStdin(text), tags: tag, artifacts: artifact, ...flags }
      const sent = await shell.call('threads.split', draft)
      shell.warn(sent.warnings)
      shell.result(sent, receiptOf)
    })

  program
    .command('why')
    .description('say why something is so: the current decision, then what it replaced')
    .argument('<query...>', 'words, a tag, or the path of a file, which is followed through git renames')
    .option('--in <conversation>', "only in this '#channel' or DM")
    .addOption(limitOption('lineages', 10))
    .action(async (words: string[], flags: { in?: string; limit?: number }) => {
      const query = words.join(' ')
      const found = await shell.call('decisions.why', { query, paths: await namesFor(shell, query), ...flags })
      const none = 'No decision matches. `bullpen search` looks through all messages.'
      const shown = found.map((one) => (one.superseded ? '' : '\n') + showDecision(one))
      shell.result(found, () => shown.join('\n').trim() || none)
    })

  const decisions = program.command('decisions').alias('decision').description('list and export decisions')
  decisions
    .command('list', { isDefault: true })
    .description('list decisions, newest first')
    .option('--in <conversation>', "only in this '#channel' or DM")
    .option('--tag <tag>', 'only with this tag')
    .option('--current', 'leave out those that are superseded')
    .addOption(limitOption('decisions', 50))
    .action((flags: { in?: string; tag?: string; current?: boolean; limit?: number }) =>
      shell.show('decisions.list', flags, (all) => {
        const rows = all.map((one) => [
          one.threadId,
          statusOf(one),
          when(one.decidedAt),
          oneLine(one.title, 40),
          oneLine(one.text, 60),
        ])
        return table(
          ['THREAD', 'STATUS', 'DECIDED', 'TITLE', 'DECISION'],
          rows,
          'No decisions. `bullpen decide MESSAGE` makes one.',
        )
      }),
    )

  decisions
    .command('export')
    .description('write one Markdown record for each decision made in a channel')
    .argument('[directory]', 'where to write them', 'docs/decisions')
    .option('--in <conversation>', "only this '#channel', or a DM")
    .option('--tag <tag>', 'only with this tag')
    .action(async (directory: string, filter: { in?: string; tag?: string }) => {
      await (await import('./records.ts')).exportDecisions(shell, shell.path(directory), filter)
    })
}

/** The hub has no git, so renames are followed here. */
async function namesFor(shell: Shell, query: string): Promise<string[]> {
  const { existsSync } = await import('node:fs')
  if (!looksLikePath(query) && !existsSync(shell.path(query))) return []
  return (await import('../../workspace/git/renames.ts')).namesOf(shell.cwd, query)
}

function showDecision(decision: Decision): string {
  const { threadId, title, messageId, author, decidedBy, decidedAt, supersedes, channel, dm, text, artifacts } =
    decision
  const facts = [
    `${messageId} by ${author} in ${placeOf({ channel, dm })}`,
    `decided by ${decidedBy}, ${when(decidedAt)}`,
    supersedes && `replaces ${supersedes}`,
  ]
  const body = artifacts.length > 0 ? `${text}\nArtifacts: ${artifacts.join(', ')}` : text
  return `${threadId} "${title}" (${statusOf(decision)})\n  ${facts.filter(Boolean).join('; ')}\n${indent(body)}`
}
