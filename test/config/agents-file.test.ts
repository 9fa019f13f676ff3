import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { readAgentsFile } from '../../src/config/agents-file.ts'
import { homePaths } from '../../src/config/home.ts'
import { loadProjectSettings } from '../../src/config/settings.ts'
import { setTrust } from '../../src/config/trust.ts'
import { explain } from '../../src/protocol/core/errors.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'

function faultOf(work: () => unknown) {
  try {
    return `no fault: ${JSON.stringify(work())}`
  } catch (error) {
    return explain(error)
  }
}

describe('agents.yaml', () => {
  const read = (text) => readAgentsFile(join(writeFiles(temporaryDirectory(), { 'agents.yaml': text }), 'agents.yaml'))
  const ANN = { name: 'ann', harness: 'codex', cwd: '~/app', channels: ['#dev', '#ops'] }
  const PLAIN = 'agents:\n  - name: ann\n    harness: codex\n    cwd: ~/app\n    channels: ["#dev", "#ops"]\n'

  test.each([
    ['as documented', PLAIN],
    ['with a BOM and CRLF', `\ufeff${PLAIN.replaceAll('\n', '\r\n')}`],
    ['in UTF-16', Buffer.from(`\ufeff${PLAIN}`, 'utf16le')],
    [
      'in other spellings',
      '- nick: ann\n  agent: Codex\n  directory: ~/app\n  channels: dev, ops\n  model:\n  icon: x',
    ],
    ['keyed by name', 'agents:\n  ann: {harness: codex, cwd: ~/app, channels: [dev, ops]}'],
    [
      'with shared parts',
      'x-all: &all {harness: codex, cwd: ~/app}\nagents:\n- <<: *all\n  name: ann\n  channels: dev ops',
    ],
    ['with comments', `#team\n${PLAIN.replace('codex', 'codex #fast').replace(']', '] #both')}    #model: x\n`],
  ])('%s', (_, text) => {
    expect(read(text)).toEqual({ agents: [ANN], warnings: [] })
  })

  test('values are taken in the forms that people write', () => {
    const text = `- name: ann
  model: 5.10
  acp_command: [my agent, --acp]
  env: {PORT: 4000, DEBUG: true}
  tags: python, 3
  may-spawn: yes
  wake_policy: digest
  quiet_hours: 23:00-08:00
  system_prompt: |
    Watch #dev.
  #note
`
    expect(read(text).agents).toEqual([
      {
        name: 'ann',
        model: '5.10',
        acpCommand: "'my agent' --acp",
        env: { PORT: '4000', DEBUG: 'true' },
        tags: ['python', '3'],
        maySpawn: true,
        wake: 'digest',
        quietHours: '23:00-08:00',
        systemPrompt: 'Watch #dev.',
      },
    ])
  })

  test.each([
    ['channels: #dev', 2],
    ['channels: [#dev, #ops]', 2],
    ['channels: ["#a", #dev]', 2],
    ['channels: ops, #dev', 2],
    ['channels: ops #dev', 2],
    ['channels:\n    - "#a"\n    - #dev', 4],
    ['channels: [\n    "#a",\n    #dev\n    ]', 4],
    ['ask_channel: #dev', 2],
    ['system_prompt: Report in #dev daily', 2],
  ])('an unquoted channel does not vanish: %s', (lines, line) => {
    expect(faultOf(() => read(`- name: ann\n  ${lines}\n`))).toMatch(
      new RegExp(`line ${line}: YAML reads #dev .*quotes`),
    )
  })

  test.each([
    ['- name: ann\n  permisions: ask', /line 2: an agent has no key "permisions".*"permissions"/],
    ['- name: ann\n  nick: bob', /line 2: "nick" gives "name" a second time/],
    ['- name: ann\n- name: ANN', /line 2: ANN is listed twice/],
    ['- harness: codex', /line 1: this agent has no "name"/],
    ['- name: ann\n  cwd: app', /line 2: "cwd" cannot be "app".*absolute/],
    ['- name: ann\n  harness: emacs', /line 2: .*"claude"/],
    ['- name: ann\n  env: [SECRET=1]', /"env" cannot be that value/],
    ['- name: ann\n  channels:\n    #dev', /line 2: "channels" has no value/],
    ['agent:\n- name: ann', /spelling of "agents"/],
    ['```yaml\nagents:\n- name: ann\n```', /Remove the ``` lines/],
    ['- name:\u00a0ann\n  harness: codex', /no-break spaces/],
    ['- ann', /line 1: an agent is lines/],
  ])('a fault names its line and cause: %s', (text, said) => {
    expect(faultOf(() => read(text))).toMatch(said)
  })

  test('what else is in the file is reported', () => {
    expect(read(`sleep_start: "23:00"\n${PLAIN}`).warnings).toEqual([expect.stringMatching(/line 1.*quiet_hours/)])
  })
})

describe('roles', () => {
  function project(files) {
    const directory = writeFiles(temporaryDirectory(), { 'app/.git/HEAD': '', ...files })
    const home = homePaths({ BULLPEN_HOME: join(directory, 'home') })
    const root = join(directory, 'app')
    return { home, root, roles: () => loadProjectSettings(home, {}, root).roles }
  }

  test("a project's take the place of global ones, and those of bundled ones", () => {
    const { roles } = project({
      'home/roles/worker.md': 'Global worker.',
      'home/roles/lead.md': 'Global lead.',
      'app/.bullpen/roles/ours/Lead.md': '\ufeff---\r\nmodel: opus\r\n---\r\nOur lead.\r\n\r\n---\r\nMore.',
    })
    expect(roles().get('reviewer')).toMatchObject({ source: 'bundled', permissions: 'ask', warnings: [] })
    expect(roles().get('worker')).toMatchObject({ source: 'global', text: 'Global worker.' })
    expect(roles().get('lead')).toMatchObject({ source: 'project', model: 'opus', text: 'Our lead.\n\n---\nMore.' })
    expect(faultOf(() => roles().get('reviwer'))).toMatch(/Did you mean "reviewer"\? The roles are Lead, researcher/)
  })

  test("a project's role loosens nothing and runs nothing until the project is trusted", () => {
    const { roles, home, root } = project({
      'secret.md': 'Private.',
      'app/.bullpen/roles/strict.md': '---\npermissions: ask\n---\n',
      'app/.bullpen/roles/loose.md':
        '---\npermissions: full\npermissionMode: auto\nmay_spawn: true\nenv: {A: b}\nacp_command: x\nmodel: m\n---\nGo.',
    })
    symlinkSync(join(root, '../secret.md'), join(root, '.bullpen/roles/linked.md'))
    expect(faultOf(() => roles().get('linked'))).toContain('No role')
    expect(roles().get('strict')).toMatchObject({ permissions: 'ask', warnings: [] })
    const { warnings, name: _n, path: _p, source: _s, ...rest } = roles().get('loose')
    expect(rest).toEqual({ model: 'm', text: 'Go.' })
    expect(warnings).toEqual([
      expect.stringMatching(/acp_command, permissions, permission_mode, env, may_spawn.*trust/),
    ])
    setTrust(home, root, true)
    expect(roles().get('loose')).toMatchObject({ permissions: 'full', maySpawn: true, warnings: [] })
  })

  test('a Claude Code agent file is usable, and a broken file names its fault', () => {
    const { roles } = project({
      'home/roles/theirs.md': '---\nname: theirs\nmodel: inherit\ntools: Read\n---\nRead.',
      'home/roles/open.md': '---\nmodel: x\nText',
      'home/roles/wrong.md': '---\nmodel: x\npermissions: all\n---\n',
    })
    expect(roles().get('theirs').warnings).toEqual([expect.stringContaining('line 4: ignored "tools"')])
    expect(roles().get('theirs').model).toBeUndefined()
    expect(faultOf(() => roles().get('open'))).toContain('no closing')
    expect(faultOf(() => roles().get('wrong'))).toContain('wrong.md, line 3')
  })
})
