import { oneLine } from '../../../lib/text.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { ChannelName } from '../../../protocol/core/fields.ts'
import { suggest } from '../../../protocol/core/names.ts'
import { RepoName } from '../../../protocol/features/forges/forge.ts'
import { type DispatcherSetup, FORGE_KINDS, type Subject } from '../../../protocol/features/watches/watch.ts'

export type Command = { verb: 'list' | 'help' } | { verb: 'watch' | 'unwatch'; subject: Subject; channels: string[] }

const NUMBER = /^#?([1-9]\d{0,6})$/

export function help({ sources }: DispatcherSetup): string {
  return [
    'watch N [OWNER/NAME] [#channel...]',
    'watch pr N [OWNER/NAME] [#channel...]',
    'watch repo OWNER/NAME[@BRANCH][:PATH] [#channel...]',
    'watch new-issues [OWNER/NAME] [#channel...]',
    'watch new-prs [OWNER/NAME] [#channel...]',
    ...sources.map((source) => `watch ${source} TARGET [#channel...]`),
    'unwatch, with the same words; with channels it drops only those',
    'watch list',
    'Put several commands on separate lines, or between semicolons. "." is the project\'s own repository.',
  ].join('\n')
}

export function parseCommands(text: string, setup: DispatcherSetup): Command[] {
  const lines = text.split(/[\n;]|,(?=\s*(?:un)?watch\b)/i).map((line) => line.replaceAll('`', '').trim())
  return lines.filter(Boolean).map((line) => parseCommand(line, setup))
}

function parseCommand(line: string, setup: DispatcherSetup): Command {
  const refuse = (why: string, hint: string | null = null): never => {
    throw new BullpenError('invalid_input', `"${oneLine(line, 100)}": ${why}`, hint ?? 'Say `help` for the commands.')
  }
  const [first = '', ...rest] = line.split(/[\s,]+/).filter(Boolean)
  const verb = first.toLowerCase()
  const word = rest[0]?.toLowerCase() ?? ''
  if (verb === 'help' || (verb === 'watch' && word === 'help')) return { verb: 'help' }
  if (verb !== 'watch' && verb !== 'unwatch')
    return refuse('no such command.', suggest(verb, ['watch', 'unwatch', 'help']))
  if (verb === 'watch' && word === 'list' && rest.length === 1) return { verb: 'list' }

  const kinds = [...FORGE_KINDS, ...setup.sources]
  const kind = NUMBER.test(word) ? 'issue' : word
  if (!kinds.includes(kind)) return refuse(`it does not say what to ${verb}.`, suggest(word, [...kinds, 'list']))
  const words = NUMBER.test(word) ? rest : rest.slice(1)
  const isChannel = (one: string, at: number) => one.startsWith('#') && !(at === 0 && NUMBER.test(one))
  const channels = words.filter(isChannel)
  const invalid = channels.find((channel) => !ChannelName.safeParse(channel).success)
  if (invalid) return refuse(`${oneLine(invalid, 60)} is not a valid name for a channel.`)
  const operands = words.filter((one, at) => !isChannel(one, at))

  const repoOf = ([given = '.', extra]: string[]) => {
    if (extra) return refuse(`"${oneLine(extra, 60)}" is not a #channel.`)
    if (given !== '.') return RepoName.safeParse(given).data ?? refuse(`"${oneLine(given, 60)}" is not OWNER/NAME.`)
    return setup.multiRepo && !setup.repo
      ? refuse('this project has several repositories; give OWNER/NAME.')
      : setup.repo
  }
  const subject = (): Subject => {
    const [operand = '', ...more] = operands
    if (kind === 'new-issues' || kind === 'new-prs') return { kind, repo: repoOf(operands), target: '' }
    if (kind === 'repo') {
      const [, repo, branch = '', path = ''] = /^([^@:]*)(?:@([^:]*))?(?::(.*))?$/.exec(operand) ?? []
      return { kind, repo: repoOf([repo || '.', ...more]), target: path ? `${branch}:${path}` : branch }
    }
    if (kind !== 'issue' && kind !== 'pr') return { kind, repo: null, target: operands.join(' ') }
    const target = NUMBER.exec(operand)?.[1] ?? refuse('it needs a number.')
    return { kind, repo: repoOf(more), target }
  }
  const parsed = subject()
  if (parsed.target.length > 400) return refuse('what is to be watched is limited to 400 characters.')
  return { verb, subject: parsed, channels }
}
