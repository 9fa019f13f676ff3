import { join } from 'node:path'
import { expect, test } from 'vitest'
import { judge } from '../../src/harnesses/judge.ts'
import { writeFiles } from '../support/files.ts'
import { MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { bench } from '../support/session.ts'

/** Refuses each request of a turn, and gives what they showed. */
async function shownIn({ session, next }, count: number) {
  session.start({ id: crypto.randomUUID(), text: 'go' }, 'write')
  const shown = []
  while (shown.length < count) {
    const { requestId, detail } = await next('permission-asked')
    shown.push(detail)
    session.answer(requestId, { allow: false, reason: 'No.' })
  }
  await next('turn-ended')
  return shown
}

test("Claude Code's requests show where an earlier cd has taken it, and how far an edit reaches", async () => {
  const { open, script, repo } = await bench(VARIANTS[0])
  writeFiles(repo, { 'deploy/a.txt': 'x x' })
  const file_path = join(repo, 'deploy/a.txt')
  script(steps({ shell: 'cd deploy' }, { shell: 'docker compose down -v', escalate: true }))
  expect(await shownIn(await open(), 1)).toEqual([`cd ${repo}/deploy && docker compose down -v`])

  const edit = { tool: 'Edit', input: { file_path, old_string: 'x', new_string: 'y', replace_all: true } }
  script(steps({ tool: 'Read', input: { file_path } }, edit, { write: file_path, content: 'z' }))
  expect(await shownIn(await open({ permissions: 'ask' }), 2)).toEqual([
    `At every occurrence in ${file_path}\n-x\n+y`,
    `In place of all that is in ${file_path}\n+z`,
  ])
})

test("with no sandbox, OpenCode's command is judged and shown in the directory that it names", async () => {
  const { open, script, directory, requests } = await bench(MORE_VARIANTS[1])
  writeFiles(directory, { 'keys/key': 'PLANTED', 'other/notes': '' })
  const catIn = (name: string, file: string) => ({
    tool: 'bash',
    input: { command: `cat ${file}`, workdir: join(directory, name), description: 'Look' },
  })
  const options = { sandbox: undefined, secretPaths: [join(directory, 'keys')] }
  script(steps(catIn('keys', 'key')))
  await (await open(options)).turn('go')
  expect(requests.filter(({ raw }) => raw.includes('PLANTED'))).toEqual([])
  script(steps(catIn('other', 'notes')))
  expect(await shownIn(await open(options), 1)).toEqual([`cd ${directory}/other && cat notes`])
})

test("with no sandbox, consent covers a check only in the agent's own workspace", () => {
  const rules = {
    cwd: '/app',
    env: {},
    permissions: 'edits',
    unsandboxed: { checks: ['npm test'] },
    secretPaths: [],
    lockedPaths: [],
  }
  const verdictIn = (directory) => judge({ kind: 'shell', command: 'npm test', directory }, 'write', rules)
  expect([undefined, 'api', '/other'].map(verdictIn)).toEqual([{ allow: true }, { allow: true }, undefined])
})
