import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Home } from '../config/home.ts'
import { count } from '../lib/text.ts'
import { explain } from '../protocol/core/errors.ts'
import { type FixableProblem, OPERATOR_PROFILE, type Problem } from '../protocol/features/memory/memory.ts'
import type { Settings } from '../protocol/settings.ts'
import { Memory } from './memory.ts'

/** Git holds a lock for as long as a person's editor is open, so only an old one is taken to be left over. */
const LEFT_OVER_MS = 600_000

export function memoryDirectories({ agentHomes }: Home): string[] {
  const names = existsSync(agentHomes) ? readdirSync(agentHomes).sort() : []
  return names.map((name) => join(agentHomes, name, 'memory')).filter((directory) => existsSync(directory))
}

/** What is wrong with the memories on this machine. Looking changes nothing. */
export async function memoryProblems(
  home: Home,
  settings: Pick<Settings, 'memoryFileCharacters'>,
): Promise<FixableProblem[]> {
  const problems: FixableProblem[] = []
  for (const directory of memoryDirectories(home)) {
    const memory = new Memory(directory, settings.memoryFileCharacters)
    try {
      await memory.catalogue.refresh()
      problems.push(...fileProblems(memory), ...(await repositoryProblems(memory)))
    } catch (error) {
      const cure = `Restore a backup, or move ${join(directory, '.git')} away: the files stay, and a new history begins.`
      problems.push({ message: `The memory in ${directory} is damaged. ${explain(error)}`, cure })
    } finally {
      await memory.close()
    }
  }
  return problems
}

/** As of the catalogue's last refresh. */
export function fileProblems({ catalogue, directory }: Memory): Problem[] {
  const long = [...catalogue.notes.values()].filter(({ text, limit }) => text.length > limit)
  return [
    ...[...catalogue.problems.values()].sort((a, b) => a.message.localeCompare(b.message)),
    ...long.map(({ path, text, limit }) => ({
      message: `${join(directory, path)} holds ${text.length} characters, so only the last ${limit} are given.`,
      cure: `${path === OPERATOR_PROFILE ? 'Use `bullpen memory forget`' : 'Shorten it'}, or raise its limit.`,
    })),
  ]
}

async function repositoryProblems(memory: Memory): Promise<FixableProblem[]> {
  const { repository, directory } = memory
  const fix = () => memory.pickUp()
  if (!repository.exists)
    return [{ message: `The memory in ${directory} has no history.`, cure: 'Commit its files to a new one.', fix }]
  await repository.verify()
  const ageMs = (file: string) => Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Date.now())
  const locks = repository.locks()
  if (locks.length > 0) {
    const finding = {
      message: `${locks.join(', ')} stops every commit.`,
      cure: 'If no git is running there, remove it.',
    }
    const unlock = async () => {
      repository.unlock()
      await fix()
    }
    return [locks.every((file) => ageMs(file) > LEFT_OVER_MS) ? { ...finding, fix: unlock } : finding]
  }
  const edits = await memory.edits()
  const message = `The memory in ${directory} has ${count(edits.length, 'uncommitted edit')}.`
  return edits.length > 0 ? [{ message, cure: '`bullpen memory status` commits edits by hand.', fix }] : []
}
