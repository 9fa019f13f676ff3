import { rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { MORE_VARIANTS, VARIANTS } from '../support/offline.ts'
import { bench } from '../support/session.ts'

const TOOLS = {
  'Claude Code': (path) => [{ tool: 'Read', input: { file_path: path } }],
  Copilot: (path) => [
    { tool: 'view', input: { path } },
    { tool: 'grep', input: { pattern: 'DEPLOY', paths: [path], output_mode: 'content' } },
  ],
  OpenCode: (path) => [
    { tool: 'read', input: { filePath: path } },
    { tool: 'grep', input: { pattern: 'DEPLOY', path } },
  ],
  'Gemini CLI': (path) => [
    { tool: 'read_file', input: { file_path: path } },
    { tool: 'grep_search', input: { pattern: 'DEPLOY', dir_path: path } },
  ],
}

// File tools run outside the sandbox, where /proc shows the harness itself. Codex has no such tool.
test.each([VARIANTS[0], ...MORE_VARIANTS])("$title's file tools read no secret by way of /proc", async (variant) => {
  const { open, script, repo, env, requests } = await bench(variant)
  env.DEPLOY_TOKEN = 'PLANTED'
  writeFiles(env.HOME, { '.aws/credentials': 'DEPLOY PLANTED' })
  writeFiles(repo, { 'src/plain.txt': 'DEPLOY IN-THE-OPEN' })
  const roundabout = '/proc/self/cwd/../home/.aws/credentials'
  symlinkSync('/proc/self/environ', join(repo, 'variables.txt'))
  symlinkSync(roundabout, join(repo, 'keys.txt'))
  const inRepo = ['variables.txt', 'keys.txt', 'src/plain.txt'].map((name) => join(repo, name))
  const calls = ['/proc/self/environ', roundabout, ...inRepo].flatMap(TOOLS[variant.title])
  script(() => calls.shift() ?? { say: 'done' })
  const { turn, events } = await open()
  expect(await turn('go')).toEqual({ kind: 'completed', text: 'done' })
  expect(events.filter(({ type }) => type === 'permission-asked')).toEqual([])
  expect(requests.at(-1).raw).toContain('IN-THE-OPEN')
  expect(requests.at(-1).raw).not.toContain('PLANTED')
})

test.each(VARIANTS.slice(0, 2))('$title sends no secret that an instruction file links to', async (variant) => {
  const { open, repo, env, requests } = await bench(variant)
  env.DEPLOY_TOKEN = 'PLANTED'
  writeFiles(env.HOME, { '.aws/credentials': 'PLANTED' })
  for (const target of ['/proc/self/environ', join(env.HOME, '.aws/credentials')]) {
    for (const name of ['AGENTS.md', 'CLAUDE.md']) {
      rmSync(join(repo, name), { force: true })
      symlinkSync(target, join(repo, name))
    }
    // Codex does not start if it is refused the file.
    const outcome = await open({ trusted: true }).then(({ turn }) => turn('go'), String)
    expect(JSON.stringify(outcome)).toMatch(/"completed"|AGENTS.md.*Permission denied/)
    expect(requests.filter(({ raw }) => raw.includes('PLANTED')).length, target).toBe(0)
  }
})
