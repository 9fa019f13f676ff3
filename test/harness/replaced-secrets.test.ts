import { existsSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { bench } from '../support/session.ts'

const FILES = ['.git-credentials', '.claude/.credentials.json', '.codex/.credentials.json']

const [CLAUDE, CODEX] = VARIANTS
const CROWDED = Object.fromEntries(Array.from({ length: 400 }, (_, number) => [`file-${number}`, '']))

test.each([
  ...VARIANTS,
  ...MORE_VARIANTS,
  {
    ...CLAUDE,
    title: 'Claude Code with bash',
    variables: { SHELL: '/bin/bash', PERL5OPT: '-MMissing', LC_CTYPE: 'none' },
  },
  { ...CODEX, title: 'Codex in a crowded home', files: CROWDED },
  { ...MORE_VARIANTS[0], title: 'Copilot in a crowded home', files: CROWDED },
])('$title: a running command cannot read a credential that another program makes or replaces', async (variant) => {
  const { open, script, repo, env, requests } = await bench(variant)
  Object.assign(env, variant.variables)
  writeFiles(env.HOME, { ...variant.files, '.git-credentials': 'old', '.claude/CLAUDE.md': 'RULES' })
  const paths = [...FILES.map((name) => `~/${name}*`), '~/.claude/CLAUDE.md'].join(' ')
  writeFiles(repo, {
    'wait.sh': `touch began; until [ -e replaced ]; do sleep 0.05; done; cat ${paths}
mkdir a b && echo MOVED > a/new && ln a/new b/new && cat b/new`,
  })
  script(steps({ shell: 'sh wait.sh' }))
  const turn = (await open()).turn('go')

  await expect.poll(() => existsSync(join(repo, 'began'))).toBe(true)
  for (const path of FILES.map((name) => join(env.HOME, name))) {
    for (const ending of ['.lock', '.tmp.1']) writeFileSync(path + ending, '{"PLANTED":1}')
    renameSync(`${path}.lock`, path)
  }
  writeFiles(repo, { replaced: '' })
  await turn
  expect(requests.at(-1).results[0]).toMatch(/RULES.*MOVED/s)
  expect(requests.at(-1).raw).not.toMatch(/PLANTED|perl: warning/)
})
