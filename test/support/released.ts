import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect } from 'vitest'
import { type Member, ROOT } from '../../scripts/samples/machine.ts'
import { Shell } from '../../src/cli/shell/shell.ts'
import { importFrom } from '../../src/cli/store/transfer.ts'
import { CHECKOUT } from './files.ts'

const RELEASES = join(CHECKOUT, 'test', 'release')

export const VERSIONS = readdirSync(RELEASES).filter((name) => /^\d/.test(name))

/** The samples that `npm run freeze samples` wrote. Given a directory, they read as if they had been written in it. */
export function released(version: string) {
  const path = (name: string) => join(RELEASES, version, name)
  const unzipped = (name: string) => gunzipSync(readFileSync(path(name)))
  const moved = (name: string, directory: string) => String(unzipped(name)).replaceAll(ROOT, directory)
  return {
    path,
    unzipped,
    recorded: (directory = ROOT) => JSON.parse(moved('recorded.json.gz', directory)),
    /** Does what `bullpen restore` does for a user whose HOME is the directory. */
    async restore(directory: string, env = {}) {
      const file = join(directory, 'backup.jsonl')
      writeFileSync(file, moved('backup.jsonl.gz', directory))
      const shell = Object.assign(new Shell({ HOME: directory, ...env }, false, []), { say() {} })
      await importFrom(shell, file, false)
    },
  }
}

/** Every recorded call gives what it gave then. Objects may have gained fields. */
export async function expectAnswers({ call }: Member, answers) {
  expect(answers).not.toEqual([])
  for (const { name, input, output } of answers) {
    const comparable = name === 'usage.query' && input.by.includes('run') ? byAgent : (answer) => answer
    expect
      .soft({ output: comparable(await call(name, input)) }, `${name} ${JSON.stringify(input)}`)
      .toMatchObject({ output: comparable(output) })
  }
}

/** 0.1.0 filed most of a milestone's turns under no run, so its rows are compared by their sums for each agent. */
function byAgent({ rows, ...totals }) {
  const agents = {}
  for (const { agent, turns, tokens } of rows) {
    agents[agent] = { turns: turns + (agents[agent]?.turns ?? 0), tokens: tokens + (agents[agent]?.tokens ?? 0) }
  }
  return { ...totals, agents }
}
