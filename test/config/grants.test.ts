import { join } from 'node:path'
import { expect, test } from 'vitest'
import { homePaths } from '../../src/config/home.ts'
import { givenSettings, loadProjectSettings } from '../../src/config/settings.ts'
import { setTrust } from '../../src/config/trust.ts'
import { grantText } from '../../src/protocol/core/grant.ts'
import { Settings } from '../../src/protocol/settings.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'

function fromFile(yaml: string, env = {}) {
  const home = homePaths({ BULLPEN_HOME: writeFiles(temporaryDirectory(), { 'config.yaml': `grants: ${yaml}` }) })
  return Settings.parse(givenSettings(home, env)).grants.map(grantText)
}

const EVERY_KIND =
  'host api.example.com, port 5432, write ~/data, read ~/.config/foo, command docker compose, variable KEY'

test.each([
  [`[${EVERY_KIND}]`, EVERY_KIND],
  [EVERY_KIND, EVERY_KIND],
  [
    '\n  - port: 5432\n  - port:6379\n  - Port = 80\n  - command: docker  compose',
    'port 5432, port 6379, port 80, command docker compose',
  ],
  ['\n  hosts: [a.example, b.example]\n  port: 5432', 'host a.example, host b.example, port 5432'],
  ['[host API.Example.com., "host https://me:pw@api.example.com/v1?a=b"]', 'host api.example.com'],
  [
    '[host *.Example.com, host https://example.com:8443, host bücher.example]',
    'host *.example.com, host example.com:8443, host xn--bcher-kva.example',
  ],
  [
    '[localhost:1, port localhost:2, host 127.0.0.1:3, "host [::1]:4", postgres://localhost:5/db, localhost: 6]',
    'port 1, port 2, port 3, port 4, port 5, port 6',
  ],
  [
    '[write "~/my data/", read $HOME/.foo/**, env $KEY, command npm run:*]',
    'write ~/my data, read ~/.foo, variable KEY, command npm run',
  ],
  ['[]', ''],
])('grants: %j', (yaml, expected) => {
  expect(fromFile(yaml).join(', ')).toBe(expected)
})

test.each([
  ['[port 70000]', 'no port 70000: ports go from 1 to 65535.'],
  ['{port: 0}', 'no port 0'],
  ['[host example.com:99999]', 'no port 99999'],
  ['[port 3000-3010]', '"3000-3010" is not a port number'],
  ['[port db.example:5432]', 'Write "host db.example:5432"'],
  ['[port 5432, 6379]', 'no kind of grant "6379". A grant starts with one of host, port'],
  ['[hots example.com]', /no kind of grant "hots". Did you mean "host"\?$/],
  ['[https://example.com/a]', 'Write "host example.com"'],
  ['[write data]', '"data" is a relative path. Start it with / or ~/.'],
  ['\n  - write ~/a, ~/b', 'looks like a list of paths'],
  ['[read /a /b]', 'looks like a list of paths'],
  ['[write ~/]', 'too wide'],
  ['[unsandboxed]', 'cannot be a setting'],
  ['[{kind: unsandboxed, value: laptop}]', 'cannot be a setting'],
  ['[host localhost]', 'Grant a port instead'],
  ['[host http://127.1/]', 'Grant a port instead'],
  ['["host ::1"]', 'Grant a port instead'],
  ['[host 10.0.0.0/8]', 'is not one host'],
  ['[host a.example b.example]', 'is not one host'],
  ['[host *]', 'must be a host name'],
  ['\n  - port:', '"port" needs a value'],
  ['[variable KEY=hunter2]', /^(?!.*hunter2).*by its name alone/],
])('grants: %j is refused', (yaml, cause) => {
  expect(() => fromFile(yaml)).toThrow(cause)
  expect(() => fromFile(yaml)).toThrow('config.yaml, line 1')
})

test("the lists add up, each grant keeps its source, and a project's need trust", () => {
  const root = writeFiles(temporaryDirectory(), {
    'home/config.yaml': 'grants: [port 1]',
    'app/.git/HEAD': '',
    'app/.bullpen/config.yaml': 'grants: [port 2, port 1]',
    'app/.bullpen/config.local.yaml': 'grants: port 3',
  })
  const home = homePaths({ BULLPEN_HOME: join(root, 'home') })
  const load = () => loadProjectSettings(home, { BULLPEN_GRANTS: '["port 4"]' }, join(root, 'app'))
  expect(load().settings.grants.map(grantText)).toEqual(['port 1', 'port 4'])
  expect(load().warnings[0]).toMatch(/Ignored grants .* not trusted/)

  setTrust(home, join(root, 'app'), true)
  expect(load().settings.grants.map(grantText)).toEqual(['port 1', 'port 2', 'port 3', 'port 4'])
  expect(
    load()
      .grantSources.slice(-2)
      .map(({ source }) => source),
  ).toEqual([join(root, 'app/.bullpen/config.local.yaml'), 'BULLPEN_GRANTS'])
  expect(fromFile('[port 1]', { BULLPEN_GRANTS: 'port 2, port 3' })).toEqual(['port 1', 'port 2', 'port 3'])
})
