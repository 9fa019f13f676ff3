import { text } from 'node:stream/consumers'
import type { Launch } from './harness.ts'
import { JsonLines } from './json-lines.ts'

/** Runs one of a harness's own commands to its end. Gives what it printed, and a sentence on how it ended. */
export async function ask(title: string, launch: Launch, args: string[]): Promise<{ output: string; ending: string }> {
  const { child, ended } = await JsonLines.start(title, launch.processes, { ...launch, args })
  child.stdin.end()
  const timer = setTimeout(child.end, JsonLines.patienceMs)
  const [output, ending] = await Promise.all([text(child.stdout).catch(() => ''), ended])
  clearTimeout(timer)
  return { output, ending }
}

export async function askVersion(title: string, launch: Launch): Promise<string | undefined> {
  const { output } = await ask(title, launch, ['--version'])
  return /\d+\.\d+\.\d+(-[\w.]+)?/.exec(output)?.[0]
}
