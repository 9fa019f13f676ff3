import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { TOOLS } from '../../src/gateways/mcp/server.ts'
import { actionOf } from '../../src/harnesses/acp/calls.ts'
import { parseCommand } from '../../src/harnesses/acp/command.ts'
import { judge } from '../../src/harnesses/judge.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'

const shell = (command: string) => ({ kind: 'shell', command })
const edit = (...paths: string[]) => ({ kind: 'edit', paths })

// The outcomes under ask, edits and full, and then in a read-only turn under full.
test.each([
  [{ kind: 'team' }, 'allow allow allow allow'],
  [edit('src/a.ts'), 'ask allow allow refuse'],
  [edit('src/a.ts', '../b.ts'), 'ask ask allow refuse'],
  [edit('link/b.ts'), 'ask ask allow refuse'],
  [edit('.git/hooks/pre-commit'), 'ask ask allow refuse'],
  [edit('.gitignore'), 'ask allow allow refuse'],
  [edit(), 'ask ask allow refuse'],
  [edit('.bullpen/config.yaml'), 'refuse refuse refuse refuse'],
  [{ kind: 'read', paths: ['.bullpen/config.yaml'] }, 'allow allow allow allow'],
  [{ kind: 'read', paths: ['link/secrets/owner'] }, 'refuse refuse refuse refuse'],
  [{ kind: 'fetch', paths: [] }, 'ask ask allow allow'],
  [{ kind: 'other', paths: [] }, 'ask ask allow ask'],
  [shell('git log -3 | head 2>/dev/null'), 'allow allow allow allow'],
  [shell('npm test'), 'ask allow allow refuse'],
  [shell('npm test -- a.test.ts 2>&1'), 'ask allow allow refuse'],
  [shell('npm test; touch a'), 'ask ask allow refuse'],
  [shell('npm test $(touch a)'), 'ask ask allow refuse'],
  [shell('npm testify'), 'ask ask allow refuse'],
  [shell(''), 'ask ask allow refuse'],
  [shell('cat /etc/hostname'), 'ask ask allow allow'],
  [shell('cat ~/notes'), 'ask ask allow allow'],
  [shell('cd; cat notes'), 'ask ask allow allow'],
  [shell('cat .*/notes'), 'ask ask allow allow'],
  [shell('grep -f/etc/hostname a'), 'ask ask allow allow'],
  [shell('cat "../sec"rets/owner'), 'refuse refuse refuse refuse'],
  [shell('cat ~/secrets/owner'), 'refuse refuse refuse refuse'],
  [shell('cp "$HOME"/secrets/owner .'), 'refuse refuse refuse refuse'],
  [shell('cat sibling/../secrets/owner'), 'refuse refuse refuse refuse'],
  [edit('dangling'), 'ask ask allow refuse'],
  [edit('loop/a'), 'refuse refuse refuse refuse'],
  [edit('.github/extensions/a/extension.mjs'), 'ask ask allow refuse'],
  [shell('cat ../given/skills/a/SKILL.md'), 'allow allow allow allow'],
  [edit('../given/skills/a/SKILL.md'), 'ask ask allow refuse'],
])('%j: %s', (action, expected) => {
  const root = writeFiles(temporaryDirectory(), { 'app/src/a.ts': '', 'secrets/owner': '', 'other/a': '' })
  const cwd = join(root, 'app')
  symlinkSync(root, join(cwd, 'link'))
  symlinkSync(join(root, 'other'), join(cwd, 'sibling'))
  symlinkSync('../not-yet', join(cwd, 'dangling'))
  symlinkSync('loop/loop', join(cwd, 'loop'))
  const paths = { secretPaths: [join(root, 'secrets')], lockedPaths: [join(cwd, '.bullpen', 'config.yaml')] }
  const outcomes = ['ask write', 'edits write', 'full write', 'full read'].map((setting) => {
    const [permissions, rights] = setting.split(' ')
    const verdict = judge(action, rights, {
      cwd,
      env: { HOME: root },
      skillsRoot: join(root, 'given'),
      permissions,
      unsandboxed: { checks: ['npm test'] },
      ...paths,
    })
    return verdict ? (verdict.allow ? 'allow' : 'refuse') : 'ask'
  })
  expect(outcomes.join(' ')).toBe(expected)
})

test.each([
  ['opencode', ['opencode', 'acp'], 'OpenCode'],
  ['/opt/bin/opencode acp --print-logs', ['/opt/bin/opencode', 'acp', '--print-logs'], 'OpenCode'],
  ['gemini --sandbox', ['gemini', '--acp', '--sandbox'], 'Gemini CLI'],
  ['cline', ['cline', '--acp'], 'Cline'],
  ['kiro', ['kiro-cli', 'acp'], 'Kiro'],
  ['constructor', ['constructor'], undefined],
  [`"/my tools/agent" 'a "b"' c\\ d '' $HOME;ls`, ['/my tools/agent', 'a "b"', 'c d', '', '$HOME;ls'], undefined],
])('the ACP command %s', (text, words, title) => {
  const { program, args, preset } = parseCommand(text)
  expect([[program, ...args], preset?.title]).toEqual([words, title])
})

test('an ACP command that is empty or has an open quote is refused', () => {
  expect(() => parseCommand('  ')).toThrow('empty')
  expect(() => parseCommand(`${'a'.repeat(3000)} "b`)).toThrow('left open')
})

test("an ACP call is known by its title for each of the team's tools, and for no tool of a server with a like name", () => {
  const kindOf = (title: string) => actionOf({ toolCallId: '1', title }, 'bullpen').kind
  for (const { name } of TOOLS)
    expect([`bullpen_${name}`, `mcp__bullpen__${name}`].map(kindOf)).toEqual(['team', 'team'])
  expect(['bullpen_db_drop', 'mcp__bullpen-db__drop'].map(kindOf)).toEqual(['other', 'other'])
})
