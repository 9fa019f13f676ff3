import { join } from 'node:path'
import { BullpenError } from '../../protocol/core/errors.ts'
import {
  directoriesDown,
  entriesIn,
  isWithin,
  isWithinAny,
  leadsToSecret,
  realPath,
  under,
} from '../../workspace/paths.ts'
import type { SessionOptions } from '../harness.ts'
import { projectDirectories } from './files.ts'

// Some harnesses read a project's instructions and skills outside any sandbox, and follow links wherever they lead.

type Site = Pick<SessionOptions, 'cwd' | 'secretPaths'>

/** In the order in which OpenCode looks for them. */
export const INSTRUCTION_FILES = ['AGENTS.md', 'CLAUDE.md', 'CONTEXT.md']
const DEFINITIONS = [
  ...under('.github', ['copilot-instructions.md', 'instructions', 'skills', 'agents']),
  ...under('.claude', ['CLAUDE.md', 'rules', 'skills', 'agents', 'commands']),
  ...under('.opencode', ['skill', 'skills', 'agent', 'agents', 'command', 'commands']),
  ...under('.gemini', ['skills', 'agents']),
  '.agents/skills',
]

export function refuseLinkedSecret(site: Site): void {
  const link = linkedSecret(site)
  if (link) throw new BullpenError('harness_unavailable', aboutLink(link), 'Remove the link.')
}

export function aboutLink(link: string): string {
  return `${link} leads to files that are closed to agents, and would be sent to the model as instructions.`
}

/** The first of a project's instructions, skills and the like that leads to a secret. */
export function linkedSecret({ cwd, secretPaths }: Site): string | undefined {
  const secrets = secretPaths.map(realPath)
  const seen = new Set<string>()
  const find = (path: string): string[] => {
    const real = realPath(path)
    if (seen.has(real)) return []
    seen.add(real)
    if (leadsToSecret(path, secrets) || secrets.some((secret) => isWithin(real, secret))) return [path]
    return entriesIn(path, (entry) => !entry.isFile() && entry.name !== 'node_modules').flatMap(find)
  }
  const linksIn = (directory: string) => entriesIn(directory, (one) => one.isSymbolicLink() && /\.md$/i.test(one.name))
  return projectDirectories(cwd)
    .flatMap((directory) => [...linksIn(directory), ...under(directory, DEFINITIONS)])
    .flatMap(find)[0]
}

/** With a file, OpenCode reads the instructions of each directory on the way to it. */
export function linkedSecretOnTheWay(path: string, { cwd, secretPaths }: Site): string | undefined {
  const secrets = secretPaths.map(realPath)
  return directoriesDown('/', join(path, '..'))
    .filter((directory) => isWithinAny([cwd, realPath(cwd)], directory))
    .flatMap((directory) => under(directory, INSTRUCTION_FILES))
    .find((file) => leadsToSecret(file, secrets))
}
