import { expect, test } from 'vitest'
import { portsInEnvFiles } from '../../src/workspace/sandbox/local-services.ts'
import { credentialFor } from '../../src/workspace/sandbox/network.ts'
import { isGranted, prefixOf } from '../../src/workspace/sandbox/prefixes.ts'
import { registriesOf } from '../../src/workspace/sandbox/registries.ts'
import { isSecretVariable } from '../../src/workspace/sandbox/secrets.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'

test.each([
  ['docker compose up -d', true],
  [' docker  "compose" logs \'a b\' 2>&1', true],
  ['docker composed', false],
  ['docker', false],
  ['docker compose up; sh x', false],
  ['docker compose up && sh x', false],
  ['docker compose up\nsh x', false],
  ['docker compose ps | sh', false],
  ['docker compose "$(sh x)"', false],
  ['docker compose `sh x`', false],
  ['docker compose up > ~/.bashrc', false],
  ['docker compose =(sh x)', false],
  ['LD_PRELOAD=x.so docker compose up', false],
  [`docker compose ${'a'.repeat(50_000)} $x`, false],
])('the grant "docker compose" covers %j: %s', (command, expected) => {
  expect(isGranted(['docker compose'], command)).toBe(expected)
})

test.each([
  ['docker compose up -d', 'docker compose'],
  ['git commit -m "A b"', 'git commit'],
  ['npm run e2e -- --headed', 'npm run e2e'],
  ['git -c a=b push', undefined],
  ['bash -c ls', undefined],
  ['/usr/bin/python3.12 x.py', undefined],
  ['sudo make install', undefined],
  ['with-temporary-home sh x.sh', undefined],
  ['cd a && make', undefined],
])('the prefix offered for %j is %j', (command, prefix) => {
  expect(prefixOf(command)).toBe(prefix)
})

test('a variable is withheld for its name or its shape', () => {
  const secret = {
    AWS_SECRET_ACCESS_KEY: 'x',
    PGPASSWORD: 'x',
    MYSQL_PWD: 'x',
    stripe_key: 'x',
    SSH_AUTH_SOCK: '/run/agent',
    CACHE: 'redis://:hunter22@localhost',
    X: `ghp_${'a1'.repeat(18)}`,
  }
  const plain = {
    PWD: '/a',
    OLDPWD: '/a',
    PATH: '/bin',
    KEYBOARD: 'uk',
    GIT_AUTHOR_NAME: 'Ann',
    GIT_CONFIG_KEY_0: 'a.b',
    TOKENIZERS_PARALLELISM: 'false',
    NEXT_PUBLIC_MAP_KEY: 'x',
    DATABASE_URL: 'postgres://localhost/app',
  }
  const withheld = Object.entries({ ...secret, ...plain }).filter(([name, value]) => isSecretVariable(name, value))
  expect(withheld.map(([name]) => name)).toEqual(Object.keys(secret))
})

const NPMRC = '@acme:registry=https://npm.example/team/\n//npm.example/team/:_authToken=PLANTED1\nsave-exact=true\n'
const BASIC = `Basic ${btoa('ann:PLANTED1')}`

test.each([
  [{ '.npmrc': NPMRC }, 'Bearer PLANTED1'],
  [{ '.npmrc': `\uFEFF; ours\r\n${NPMRC.replaceAll('\n', ' \r\n').replaceAll('=', ' = ')}` }, 'Bearer PLANTED1'],
  [{ '.npmrc': NPMRC.replace('PLANTED1', `"\${TOKEN}"`).replace('team/:', 'team:') }, 'Bearer PLANTED1'],
  [{ '.npmrc': NPMRC.replace('_authToken=PLANTED1', `_auth=${btoa('ann:PLANTED1')}`) }, BASIC],
  [
    {
      '.npmrc': NPMRC.replace('_authToken=PLANTED1', `username=ann\n//npm.example/team/:_password=${btoa('PLANTED1')}`),
    },
    BASIC,
  ],
  [
    {
      '.yarnrc.yml':
        'npmScopes:\n  acme:\n    npmRegistryServer: https://npm.example/team\n    npmAuthToken: PLANTED1\n',
    },
    'Bearer PLANTED1',
  ],
  [{ '.config/pip/pip.conf': '[global]\r\nextra-index-url =\r\n  https://ann:PLANTED1@npm.example/team\r\n' }, BASIC],
  [
    {
      '.pip/pip.conf': '[global]\nindex-url: https://npm.example/team\n',
      '.netrc': 'machine npm.example\n login ann\n password PLANTED1\n',
    },
    BASIC,
  ],
])('the registry and token in %j reach the proxy and not the sandbox', (files, authorization) => {
  const registries = registriesOf({ HOME: writeFiles(temporaryDirectory(), files), TOKEN: 'PLANTED1' }, {}, '/app')
  expect(registries.urls.map(({ host }) => host)).toContain('npm.example')
  const header = (address: string) => credentialFor(registries, 'GET', new URL(address))
  expect(header('https://npm.example/team/a')).toBe(authorization)
  expect(['http://npm.example/team/a', 'https://npm.example.other.example/team/a'].map(header)).toEqual([
    undefined,
    undefined,
  ])
  expect(registries.npmrc + registries.pipConf).not.toMatch(/PLANTED|_auth|_password/)
})

test("a project's .env files name its local services", () => {
  const root = writeFiles(temporaryDirectory(), {
    '.env':
      '\uFEFFexport DATABASE_URL="postgresql://a:b@localhost/app"\r\n# OLD=localhost:1\r\nAPP_URL=http://localhost:3000\r\nAPI=localhost.example:2\r\n',
    '.env.test':
      'REDIS_HOST=127.0.0.1\nREDIS_PORT=6380\nBROKERS=localhost:9092,localhost:9093\nHOST=localhost\nPORT=3000\n',
    '.env.example': 'MAIL=localhost:25\n',
  })
  expect([...portsInEnvFiles(root)]).toEqual([
    [5432, 'DATABASE_URL in .env'],
    [9092, 'BROKERS in .env.test'],
    [9093, 'BROKERS in .env.test'],
    [6380, 'REDIS_HOST in .env.test'],
  ])
})

test.each([
  [{ AZURE_CLIENT_CERTIFICATE_PATH: '/x', PIP_TRUSTED_HOST: 'pypi.example' }, { 'pypi.example': 'unverified' }],
  [
    { PIP_CLIENT_CERT: '/x', PIP_EXTRA_INDEX_URL: 'https://pypi.example https://pypi.org' },
    { 'pypi.example': 'private' },
  ],
  [{ npm_config_strict_ssl: 'false', PIP_INDEX_URL: 'https://pypi.example' }, { 'registry.npmjs.org': 'unverified' }],
  [{ PIP_TRUSTED_HOST: 'old.pypi.example', PIP_INDEX_URL: 'https://u:p@pypi.example https://pypi.org' }, {}],
])('a TLS setting holds only for the registries of its own package manager: %j', (variables, wanted) => {
  const { tlsFor } = registriesOf({ HOME: temporaryDirectory(), ...variables }, {}, '/app')
  const hosts = ['pypi.example', 'pypi.org', 'registry.npmjs.org', 'proxy.golang.org']
  expect(Object.fromEntries(hosts.map((host) => [host, tlsFor(host)]))).toEqual(wanted)
})

test('a TLS setting in a file holds only for the hosts that it names', () => {
  const HOME = writeFiles(temporaryDirectory(), {
    '.config/pip/pip.conf': '[global]\ntrusted-host = a.lan\n  b.lan\nindex-url = https://pypi.example\n',
    '.yarnrc.yml':
      'npmRegistryServer: https://npm.example\nnetworkSettings:\n  "*.own.lan":\n    httpsCaFilePath: /ca.pem\n',
  })
  const { tlsFor } = registriesOf(
    { HOME },
    { 'requirements.txt': '--trusted-host c.lan --trusted-host e.lan --index-url https://d.lan' },
    '/app',
  )
  const hosts = ['a.lan', 'b.lan', 'c.lan', 'd.lan', 'a.own.lan', 'e.lan', 'pypi.example', 'npm.example']
  expect(Object.fromEntries(hosts.map((host) => [host, tlsFor(host)]))).toEqual({
    'a.lan': 'unverified',
    'b.lan': 'unverified',
    'c.lan': 'unverified',
    'e.lan': 'unverified',
    'a.own.lan': 'private',
  })
})
