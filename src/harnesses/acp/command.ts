import { basename } from 'node:path'
import { BullpenError } from '../../protocol/core/errors.ts'
import { gemini } from './gemini.ts'
import { opencode } from './opencode.ts'
import type { Preset } from './preset.ts'

export const PRESETS: Record<string, Preset> = {
  opencode,
  gemini,
  cline: {
    title: 'Cline',
    program: 'cline',
    args: ['--acp'],
    installCommand: 'npm install -g cline',
    signIn: 'Run `cline auth`.',
    signInArgs: ['auth'],
    tested: false,
  },
  kiro: {
    title: 'Kiro',
    program: 'kiro-cli',
    args: ['acp'],
    installCommand: 'curl -fsSL https://cli.kiro.dev/install | bash',
    signIn: 'Run `kiro-cli login`.',
    signInArgs: ['login'],
    tested: false,
  },
}

export interface AgentCommand {
  program: string
  args: string[]
  preset: Preset | undefined
}

/** A preset's name, or a command. One whose program is a preset's, at whatever path, is handled as that preset. */
export function parseCommand(text: string): AgentCommand {
  const [first, ...args] = splitWords(text)
  if (!first) throw new BullpenError('invalid_input', 'The ACP command is empty.', PRESETS_HINT)
  const program = Object.hasOwn(PRESETS, first) ? (PRESETS[first]?.program ?? first) : first
  const preset = Object.values(PRESETS).find((one) => one.program === basename(program))
  const missing = preset?.args.filter((arg) => !args.includes(arg)) ?? []
  return { program, args: [...missing, ...args], preset }
}

export const PRESETS_HINT = `Give --acp-command a preset (${Object.keys(PRESETS).join(', ')}) or the command that starts an ACP agent.`

const WORD = /(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/gs
const QUOTED = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs

/** Splits as a shell would, by spaces, quotes and backslashes. Nothing is expanded, and no shell runs. */
function splitWords(text: string): string[] {
  if (text.replace(WORD, '').trim() !== '')
    throw new BullpenError('invalid_input', 'The ACP command has a quote or a backslash that is left open.')
  return (text.match(WORD) ?? []).map((word) =>
    word.replace(QUOTED, (_, escaped?: string, single?: string, double = '') => {
      return escaped ?? single ?? double.replace(/\\(["\\])/g, '$1')
    }),
  )
}
