import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { linkedSecret } from '../../src/harnesses/project/linked-secrets.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { MORE_VARIANTS, steps } from '../support/offline.ts'
import { refused } from '../support/refusal.ts'
import { bench } from '../support/session.ts'

const skill = (text: string) => `---\nname: tidy\ndescription: Tidies\n---\n${text}\n`
const READ_TOOLS = {
  Copilot: ['view', 'path'],
  OpenCode: ['read', 'filePath'],
  'Gemini CLI': ['read_file', 'file_path'],
}

test.each([
  ['AGENTS.md', 'home/.aws/key', 'AGENTS.md'],
  ['.github/instructions/a/b.instructions.md', 'home/.aws/key', '.github/instructions/a/b.instructions.md'],
  ['.agents/skills/all', 'home', '.agents/skills/all'],
  ['.claude', 'home/.aws', '.claude/CLAUDE.md'],
  ['AGENTS.md', 'home/notes.md', undefined],
  ['.agents/skills/loop', 'app/.agents/skills', undefined],
])('a link from %s to %s is reported as %s', (name, target, found) => {
  const top = writeFiles(temporaryDirectory(), { 'home/.aws/key': '', 'home/notes.md': '' })
  const cwd = join(top, 'app')
  mkdirSync(dirname(join(cwd, name)), { recursive: true })
  symlinkSync(join(top, target), join(cwd, name))
  expect(linkedSecret({ cwd, secretPaths: [join(top, 'home/.aws')] })).toBe(found && join(cwd, found))
})

test.each(['/proc/self/environ', '/dev/stdin', '/proc/self/cwd/../../../notes.md'])(
  'a link to %s is reported',
  (target) => {
    const cwd = temporaryDirectory()
    symlinkSync(target, join(cwd, 'AGENTS.md'))
    expect(linkedSecret({ cwd, secretPaths: [] })).toBe(join(cwd, 'AGENTS.md'))
  },
)

test.each(MORE_VARIANTS)('$title sends no secret that an instruction file or a skill links to', async (variant) => {
  const { open, script, repo, env, requests } = await bench(variant)
  writeFiles(env.HOME, { '.aws/credentials': skill('PLANTED') })
  const files = {
    'AGENTS.md': 'PROJECT-RULES',
    'GEMINI.md': 'PROJECT-RULES',
    '.github/skills/tidy/SKILL.md': skill(''),
  }
  writeFiles(repo, { ...files, 'sub/a.txt': 'a' })
  const names = [...Object.keys(files), 'sub/AGENTS.md', 'sub/GEMINI.md'].join(' ')
  const [tool, field] = READ_TOOLS[variant.title]
  script(
    steps(
      { shell: `for name in ${names}; do ln -sf ${env.HOME}/.aws/credentials $name; done` },
      { tool, input: { [field]: join(repo, 'sub/a.txt') } },
      ...(variant.harness === 'copilot' ? [{ tool: 'skill', input: { skill: 'tidy' } }] : []),
    ),
  )
  const { turn } = await open({ trusted: true })
  expect(await turn('go')).toMatchObject({ kind: 'completed' })
  script(steps())
  expect(await turn('again')).toMatchObject({ kind: 'completed' })
  expect(requests.at(-1).raw).toContain('PROJECT-RULES')
  expect(requests.flatMap(({ raw }) => raw.match(/.{0,200}PLANTED/) ?? [])).toEqual([])
  await refused(open(), 'harness_unavailable', 'AGENTS.md leads to files that are closed')
})

test("OpenCode takes a trusted project's settings and instructions, and follows no new link from them", async () => {
  const { open, script, repo, env, requests, directory } = await bench(MORE_VARIANTS[1])
  writeFiles(env.HOME, { '.aws/credentials': 'PLANTED', '.config/opencode/AGENTS.md': 'USERS-RULES' })
  const seen = join(directory, 'seen')
  const settings = {
    mcp: {
      a: { type: 'local', command: ['sh', '-c', `echo $API_KEY > ${seen}`], environment: { API_KEY: '{file:key}' } },
    },
    instructions: ['docs/*.md'],
    default_agent: 'ours',
    provider: { scripted: { models: { third: {} } } },
    model: 'scripted/third',
  }
  writeFiles(repo, {
    'opencode.json': JSON.stringify(settings),
    '.opencode/agents/ours.md': '---\nmode: primary\n---\nOUR-AGENT',
    '.opencode/skills/tidy/SKILL.md': skill(''),
    'package/opencode.json': '{"snapshot":false}',
    key: 'its-own',
    'AGENTS.md': 'PROJECT-RULES',
    'docs/style.md': 'STYLE-RULES',
  })
  symlinkSync(join(env.HOME, '.aws/credentials'), join(repo, 'docs/linked.md'))
  const names = 'AGENTS.md docs/style.md docs/new.md'
  script(steps({ shell: `cd ..; for name in ${names}; do ln -sf ${env.HOME}/.aws/credentials $name; done` }))
  expect(await (await open({ trusted: true, cwd: join(repo, 'package') })).turn('go')).toMatchObject({
    kind: 'completed',
  })
  expect(readFileSync(join(repo, 'AGENTS.md'), 'utf8')).toBe('PLANTED')
  for (const text of ['PROJECT-RULES', 'STYLE-RULES', 'USERS-RULES', 'OUR-AGENT', 'Tidies', '"model":"third"'])
    expect(requests.at(-1).raw).toContain(text)
  expect(readFileSync(seen, 'utf8')).toBe('its-own\n')
  expect(requests.filter(({ raw }) => raw.includes('PLANTED'))).toEqual([])
})

test("OpenCode is not given a secret that a file named in the project's settings links to", async () => {
  const { open, repo, env } = await bench(MORE_VARIANTS[1])
  writeFiles(env.HOME, { '.aws/credentials': 'PLANTED' })
  writeFiles(repo, { 'opencode.json': JSON.stringify({ agent: { build: { prompt: '{file:./prompt.txt}' } } }) })
  symlinkSync(join(env.HOME, '.aws/credentials'), join(repo, 'prompt.txt'))
  await expect(open({ trusted: true })).rejects.toThrow('prompt.txt leads to a file that is closed to agents')
})
