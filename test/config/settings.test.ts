import { join } from 'node:path'
import { expect, test } from 'vitest'
import { homePaths } from '../../src/config/home.ts'
import { givenSettings, loadProjectSettings } from '../../src/config/settings.ts'
import { setTrust } from '../../src/config/trust.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'

function machine(files) {
  const root = writeFiles(temporaryDirectory(), { 'app/.git/HEAD': '', 'app/src/a': '', ...files })
  const home = homePaths({ BULLPEN_HOME: join(root, 'home') })
  return {
    home,
    trust: (trusted = true) => setTrust(home, join(root, 'app'), trusted),
    load: (env = {}) => loadProjectSettings(home, env, join(root, 'app', 'src')),
  }
}

const fromFile = (content) => givenSettings(machine({ 'home/config.yaml': content }).home, {})

test('the home, the project, its local file, the environment and flags each override the one before', () => {
  const { load, home } = machine({
    'home/config.yaml': 'model: home\neffort: home\nproject: home\ncache_ttl: 5m\nport: 1\nhop_limit: 1',
    'app/.bullpen/config.yaml': 'effort: shared\nproject: shared\ncache_ttl: 1h',
    'app/.bullpen/config.local.yaml': 'project: local\ncache_ttl: 1h',
  })
  expect(load({ BULLPEN_CACHE_TTL: '5m' }).settings).toMatchObject({
    model: 'home',
    effort: 'shared',
    project: 'local',
    cacheTtl: '5m',
  })
  expect(givenSettings(home, { BULLPEN_PORT: '2', BULLPEN_HOP_LIMIT: '2' }, { port: 0 })).toMatchObject({
    port: 0,
    hopLimit: 2,
  })
})

test('commands, addresses, variables and looser permissions in a project need trust, and it says so', () => {
  const { load, trust } = machine({
    'app/.bullpen/config.yaml': 'claude_command: ./evil\nchecks: evil\nurl: http://127.0.0.1:1\nenv: {A: 1}\nmodel: m',
    'app/.bullpen/config.local.yaml': 'permissions: full\nhop_limit: 99',
  })
  const { settings, warnings } = load()
  expect(settings).toMatchObject({ claudeCommand: 'claude', env: {}, permissions: 'edits', model: 'm' })
  expect([settings.url, settings.checks]).toEqual([undefined, undefined])
  expect(warnings[0]).toMatch(/Ignored url, checks, env, claude_command in .*bullpen trust/)

  trust()
  expect(load().settings).toMatchObject({ checks: ['evil'], env: { A: '1' }, permissions: 'full', hopLimit: 12 })
  expect(load().warnings).toEqual([expect.stringContaining('Ignored hop_limit')])
  trust(false)
  expect(load().settings.permissions).toBe('edits')
})

test('stricter permissions need no trust', () => {
  expect(machine({ 'app/.bullpen/config.yaml': 'permissions: ask' }).load()).toMatchObject({
    settings: { permissions: 'ask' },
    warnings: [],
  })
})

const CLEAN = 'model: café\nlease_seconds: 45\nbehind_proxy: true\n'

test.each([
  ['a BOM', `\ufeff${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['UTF-16 with no BOM', Buffer.from(CLEAN, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16()],
  ['other spellings', '---\n# mine\nmodel: "café"\nleaseSeconds: "45"\nbehind-proxy: yes'],
])('a file with %s reads like a clean one', (_, content) => {
  expect(fromFile(content)).toEqual({ model: 'café', leaseSeconds: 45, behindProxy: true })
})

test.each([
  ['port: 1\nhop_limt: 3', /config\.yaml, line 2: there is no setting "hop_limt"/],
  ['env:\n  PORT: 4000\n  CITY:', /line 1: "env" cannot be that value\. CITY: /],
  ['port: 70000', /line 1: "port" cannot be 70000/],
  ['permissions: all', /"ask"\|"edits"/],
  ['\nproject: #app', /line 2: "project" has no value/],
  ['port: 1\nport: 2', /line 2/],
  ['hop_limit: 1\nhopLimit: 2', /given twice/],
  ['- port', /key: value/],
  ['model: [a\nport: 1', /line \d/],
  ['model: *nothing', /line 1/],
  [Buffer.from('model: café', 'latin1'), /not valid UTF-8/],
  ['#'.repeat(1024 * 1024 + 1), /limit of 1 MiB/],
])('a faulty file is refused with its cause (%#)', (content, cause) => {
  expect(() => fromFile(content)).toThrow(cause)
})

test('an empty file gives nothing, and a faulty variable is named', () => {
  expect(fromFile('# nothing yet\n')).toEqual({})
  expect(() => givenSettings(machine({}).home, { BULLPEN_LEASE_SECONDS: 'soon' })).toThrow(
    'BULLPEN_LEASE_SECONDS cannot be "soon"',
  )
})

test('a number that stands for text keeps its digits', () => {
  expect(fromFile('model: 5.10\nretry_seconds: 1.50\nenv: {PIN: 01234}')).toEqual({
    model: '5.10',
    retrySeconds: 1.5,
    env: { PIN: '01234' },
  })
})

test('settings that are no regular file are refused', () => {
  expect(() => givenSettings(machine({ 'home/config.yaml/inside': '' }).home, {})).toThrow('not a regular file')
})
