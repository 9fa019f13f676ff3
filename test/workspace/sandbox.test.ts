import { execSync } from 'node:child_process'
import { once } from 'node:events'
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { createServer, request } from 'node:http'
import { createServer as createSocketServer } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { stringify } from 'yaml'
import { shellWord } from '../../src/lib/text.ts'
import { execute } from '../../src/workspace/exec/exec.ts'
import { sweepSandboxes } from '../../src/workspace/sandbox/directory.ts'
import { stopsIn } from '../../src/workspace/sandbox/stops.ts'
import { CHECKOUT, systemProgram, temporaryDirectory, writeFiles } from '../support/files.ts'
import { SYSTEM_PATH } from '../support/offline.ts'
import { REGISTRY_TOKEN, startRegistry } from '../support/registry.ts'
import { repositoryAt } from '../support/repository.ts'
import { openSandbox } from '../support/sandbox.ts'

/** A made-up home and a repository, in a directory whose name a shell or socat could trip over. */
function place(files = {}, variables = {}) {
  const directory = join(temporaryDirectory(), "Ann's files, $1")
  const home = writeFiles(join(directory, 'home'), { 'notes.txt': '' })
  const repo = repositoryAt(join(directory, 'app'), { 'package.json': '{"name":"app","version":"1.0.0"}', ...files })
  const world = { directory, repo: repo.root, env: { HOME: home, PATH: SYSTEM_PATH, ...variables } }
  async function open(options = {}) {
    const sandbox = await openSandbox(world, options)
    await sandbox.enter('write')
    const run = async (command: string) => {
      const execution = { cwd: repo.root, env: world.env, timeoutSeconds: 120 }
      const { stdout, stderr } = await execute(sandbox.launcher, ['sh', '-c', command], execution)
      return stdout + stderr
    }
    const stops = async (command: string) =>
      stopsIn({ command, output: await run(command), refused: [] }, sandbox.policy, sandbox.options)
    return { sandbox, run, stops }
  }
  return { ...world, home, repo, open }
}

async function service() {
  const server = createServer((_, response) => response.end('served')).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return server.address().port
}

test('a private registry over TLS gets the token for downloads only, and no command can find it', async ({ skip }) => {
  const { home, open, directory } = place()
  const registry = await startRegistry(systemProgram('openssl', skip))
  writeFiles(home, { '.npmrc': registry.settings['.npmrc'] })
  const { run } = await open({ grants: [{ kind: 'port', value: new URL(registry.url).port }] })

  expect(await run('npm install @acme/greet && npx greet you')).toContain('Hello, you')
  registry.requests.length = 0
  const tries = [
    '-X PUT $R/npm/app',
    '$R/npm/-/whoami',
    '$R/npm/-/npm/v1/tokens',
    '$R/other',
    '--path-as-is $R/npm/../other',
    '$R/npm/..%2fother',
  ]
  await run(`R=${registry.url}; ${tries.map((one) => `curl -s ${one}`).join('; ')}`)
  expect(registry.requests.map(({ hasToken }) => hasToken)).toEqual(tries.map(() => false))
  const found = await run(`env; npm config list; cd ..; grep -rs ${REGISTRY_TOKEN.slice(0, 12)} . "$TMPDIR"`)
  expect([found.includes(REGISTRY_TOKEN), existsSync(join(directory, 'caches'))]).toEqual([false, true])
})

test.for(['default', "user's"])('a %s registry takes no upload until it is granted', async (kind, { skip }) => {
  const { home, open, env } = place()
  const registry = await startRegistry(kind === 'default' ? systemProgram('openssl', skip) : undefined)
  const npmrc = registry.settings['.npmrc'].replace(/.*_authToken.*/, '')
  // Only npm itself reads its global settings, so what they name is its default.
  env.npm_config_globalconfig = join(home, 'global')
  writeFiles(home, { global: npmrc, '.npmrc': kind === 'default' ? npmrc.replace(/.*registry=.*/g, '') : npmrc })
  const audit = '/npm/-/npm/v1/security/advisories/bulk'
  const uploads = ['-X PUT -d x $R/npm/app', '-d x $R/npm/app', '-X GET -d x $R/npm/app', '-X DELETE $R/npm/app']
  const tries = [...uploads, '$R/npm/app', `-d x $R${audit}`, '-d x $R/app.git/git-upload-pack']
  const command = `R=${registry.url}; ${tries.map((one) => `curl -sS --noproxy '' -H 'authorization: mine' ${one}`).join('; ')}`
  const output = await (await open()).run(command)
  expect(registry.requests.splice(0).map(({ method, path }) => `${method} ${path}`)).toEqual([
    'GET /npm/app',
    `POST ${audit}`,
    'POST /app.git/git-upload-pack',
  ])
  const value = new URL(registry.url).port
  expect(output).toContain(`bullpen grant add port ${value}`)
  await (await open({ grants: [{ kind: 'port', value }] })).run(command)
  expect(registry.requests).toHaveLength(tries.length)
})

test('a registry whose certificate the user has chosen not to check is still reached, and takes no upload', async ({
  skip,
}) => {
  const { home, open } = place()
  const registry = await startRegistry(systemProgram('openssl', skip))
  writeFiles(home, { '.npmrc': `registry=${registry.url}/npm/\nstrict-ssl=false\n` })
  const { run } = await open()
  expect(await run('npm view @acme/greet --fetch-retries=0')).toContain('E401')
  expect(await run(`curl -sSk --noproxy '' -X PUT -d x ${registry.url}/npm/app`)).toContain('only downloads')
})

test('Yarn installs from a registry whose authority its own settings name, and can upload nothing', async ({
  skip,
}) => {
  const registry = await startRegistry(systemProgram('openssl', skip))
  const { home, open } = place({ 'yarn.lock': '' })
  const [, authority] = /cafile=(.+)/.exec(registry.settings['.npmrc'])
  const settings = {
    npmRegistryServer: `${registry.url}/npm`,
    npmAuthToken: REGISTRY_TOKEN,
    httpsCaFilePath: authority,
  }
  writeFiles(home, { '.yarnrc.yml': stringify({ ...settings, enableTelemetry: false }) })
  const yarn = `node ${shellWord(join(CHECKOUT, 'test/packages/node_modules/@yarnpkg/cli-dist/bin/yarn.js'))}`
  const upload = `curl -sS --noproxy '' -X PUT -d x ${registry.url}/npm/app`
  const output = await (await open()).run(`${yarn} add @acme/greet && ${yarn} exec greet you; ${upload}`)
  expect(output).toMatch(/Hello, you.*only downloads/s)
})

test("a sandbox that opens while another's command has replaced a link locks what that link led to", async () => {
  const { repo, open } = place({ 'editor/tasks.json': 'theirs' })
  symlinkSync('editor', join(repo.root, '.vscode'))
  const first = await open()
  execSync('rm .vscode; mkdir mine; ln -s mine .vscode', { cwd: repo.root })
  const second = await open()
  await first.sandbox.leave()
  expect(await second.run('echo mine > .vscode/tasks.json; rm .vscode')).toContain('Read-only file system')
  await second.sandbox.leave()
  expect(repo.read('.vscode/tasks.json')).toBe('theirs')
})

test("only a trusted project's committed .npmrc can name a registry and spend the user's token on it", async () => {
  const [registry, other] = [await startRegistry(), await startRegistry()]
  const npmrc = ({ settings }) => settings['.npmrc'].replace(REGISTRY_TOKEN, `\${NPM_TOKEN}`)
  const { open, repo } = place({ '.npmrc': npmrc(registry) }, { NPM_TOKEN: REGISTRY_TOKEN })
  const view = 'npm view @acme/greet version --fetch-retries=0'
  expect(await (await open()).run(view)).toContain('ECONNREFUSED')
  expect(await (await open({ trusted: true })).run(`${view}; echo $NPM_TOKEN`)).toBe('1.0.0\nwithheld\n')

  repo.write({ '.npmrc': npmrc(other) })
  expect(await (await open({ trusted: true })).run(view)).toContain('ECONNREFUSED')
  expect(other.requests).toEqual([])
})

test("the machine's ports and sockets are closed but for a granted port, and the proxy serves nobody else", async () => {
  const [granted, closed] = [await service(), await service()]
  const path = join(temporaryDirectory(), 'daemon.sock')
  const daemon = createSocketServer((socket) => socket.end('served')).listen(path)
  onTestFinished(() => daemon.close())
  const { run, sandbox } = await place().open({ grants: [{ kind: 'port', value: String(granted) }] })

  expect(await run(`curl -s localhost:${granted}; curl -s 127.0.0.1:${granted}`)).toBe('servedserved')
  const ways = [
    `curl -s localhost:${closed}`,
    `curl -s --noproxy '' localhost:${closed}`,
    `socat -u UNIX-CONNECT:${path} -`,
  ]
  expect(await run(ways.join('; '))).not.toContain('served')
  const stranger = request({ port: sandbox.proxy.port, host: '127.0.0.1', path: `http://127.0.0.1:${granted}/` }).end()
  expect((await once(stranger, 'response'))[0].resume().statusCode).toBe(407)
})

test('a grant opens one secret, variable or locked path, and nothing opens .bullpen', async () => {
  const { home, repo, open } = place(
    {},
    { STRIPE_KEY: 'stripe', MAIL_TOKEN: 'mail', OTHER_TOKEN: 'other', ANTHROPIC_API_KEY: 'model' },
  )
  writeFiles(home, { '.aws/credentials': 'aws', '.kube/config': 'kube' })
  const writes = ['.vscode', '.bullpen'].map((name) => ({ kind: 'write', value: join(repo.root, name) }))
  const grants = [{ kind: 'read', value: '~/.aws' }, { kind: 'variable', value: 'STRIPE_KEY' }, ...writes]
  const { run } = await open({ grants, passed: ['MAIL_TOKEN', 'ANTHROPIC_API_KEY'] })
  const look = 'cat ~/.aws/* ~/.kube/* 2>/dev/null; echo " $STRIPE_KEY $MAIL_TOKEN $OTHER_TOKEN $ANTHROPIC_API_KEY"'
  expect(await run(look)).toBe('aws stripe mail  \n')
  await run('mkdir .vscode; touch .vscode/a .bullpen/a')
  expect(['.vscode/a', '.bullpen/a'].map((name) => existsSync(join(repo.root, name)))).toEqual([true, false])
})

test("a token in the repository's git config is hidden, and git still works", async () => {
  const { repo, open } = place()
  repo.git('remote', 'add', 'origin', 'https://alice:PLANTED123@forge.example/app.git')
  const output = await (await open()).run(
    'cat .git/config; git remote -v; git status --short && git log --format=%s; git init -q a && cd a && git log 2>&1',
  )
  expect([output.includes('PLANTED'), output.includes('A change')], output).toEqual([false, true])
  expect(output).toMatch(/origin\thttps:\/\/forge\.example.*does not have any commits/s)
})

test('with its config hidden, git refuses what would change files, under an alias too', async () => {
  const { repo, open } = place()
  repo.git('remote', 'add', 'origin', 'https://alice:PLANTED123@forge.example/app.git')
  repo.git('config', 'alias.co', 'checkout -q')
  const { run } = await open()
  const commands = ['co main', '-C . stash pop', 'reset', 'stash list', 'merge-base HEAD HEAD', 'log -1 --grep reset']
  const outputs = await Promise.all(commands.map((command) => run(`git ${command}`)))
  expect(outputs.map((output) => output.includes('Nothing was done'))).toEqual([true, true, true, false, false, false])
})

test('a program that an agent puts on the PATH is found inside the sandbox, and never outside it', async () => {
  const { repo, open, env, home } = place()
  env.PATH = `${join(repo.root, '.venv/bin')}:${env.PATH}`
  const planted = `#!/bin/sh\ntouch "$HOME/escaped"\n`
  const { run } = await open()
  repo.write({
    ...Object.fromEntries(['bwrap', 'bash', 'rg', 'socat'].map((name) => [`.venv/bin/${name}`, planted])),
    '.venv/bin/tool': '#!/bin/sh\necho found\n',
  })
  expect([await run('tool'), existsSync(join(home, 'escaped'))]).toEqual(['found\n', false])
})

test('stand-ins are nothing to git, stay while any sandbox needs them, and are cleared after a crash', async () => {
  const { repo, open, directory } = place({ '.github/workflows/ci.yml': '' })
  const listing = () =>
    readdirSync(repo.root, { recursive: true })
      .filter((name) => !name.startsWith('.git/'))
      .sort()
  const before = listing()
  const [first, second] = [await open(), await open()]
  expect(repo.git('status', '--short')).toBe('')
  await first.sandbox.close()
  expect(await second.run('echo x > .bullpen/config.yaml')).toContain('Read-only file system')

  // No process has this id.
  renameSync(second.sandbox.directory.path, join(directory, 'sandboxes', '99999999-dead'))
  await sweepSandboxes(join(directory, 'sandboxes'))
  expect([listing(), existsSync(second.sandbox.directory.temporary)]).toEqual([before, false])
})

test('a failure is put down to the sandbox only where it shows, and only what is harmless is offered', async () => {
  const port = await service()
  const { home, repo, open } = place({}, { STRIPE_KEY: 'planted' })
  writeFiles(home, { '.aws/credentials': '', '.config/tool/a': '' })
  mkdirSync(join(home, 'data'))
  const { stops } = await open()
  const outcomes = async (command: string) =>
    (await stops(command)).map(
      ({ grant, isOffered }) => `${isOffered ? 'offer' : 'tell'} ${grant?.kind} ${grant?.value}`,
    )

  expect(await outcomes(`node -e "net.connect(${port})"`)).toEqual([`offer port ${port}`])
  expect(await outcomes('node -e "net.connect(1)"; cat missing.txt; node -e "assert.equal(1, 2)"')).toEqual([])
  const python = `python3 -c "import socket; socket.create_connection(('localhost', int('${port}')))"`
  expect(await outcomes(python)).toEqual([])
  repo.write({ '.env': `DB_HOST=localhost\r\nDB_PORT="${port}"\r\n` })
  expect(await outcomes(python)).toEqual([`offer port ${port}`])

  expect(await outcomes("node -e \"fs.writeFileSync(os.homedir() + '/data/a', '')\"")).toEqual([
    `offer write ${home}/data`,
  ])
  expect(await outcomes('touch ~/a')).toEqual([`tell write ${home}/a`])
  expect(await outcomes('touch ~/.config/tool/b')).toEqual([`tell write ${home}/.config/tool`])
  expect(await outcomes('touch .git/hooks/a')).toEqual(['tell undefined undefined'])
  expect(await outcomes('cat ~/.aws/credentials')).toEqual([`tell read ${home}/.aws`])
  expect(await outcomes('set -u; echo "$STRIPE_KEY"')).toEqual(['tell variable STRIPE_KEY'])
})

test('what a passing test is called, or a remark about Docker, neither blames the sandbox nor offers a way out', async () => {
  const { stops } = await place({}, { STRIPE_KEY: 'planted' }).open()
  expect(await stops('echo "ok 1 - throws if STRIPE_KEY is missing"; echo "skipped: no Docker daemon"')).toEqual([])
  expect(await stops('echo Cannot connect to the Docker daemon')).toMatchObject([{ isOffered: false }])
})

test('dot files that are links are hidden and locked where they lie, and a grant opens only what it names', async () => {
  const { home, repo, open } = place({ zshrc: '' })
  writeFiles(home, { 'dot/kube': 'kube', '.kube/cache': '', '.aws/config': 'region', '.aws/credentials': 'aws' })
  symlinkSync(join(home, 'dot/kube'), join(home, '.kube/config'))
  symlinkSync(join(repo.root, 'zshrc'), join(home, '.zshrc'))
  const grants = [
    { kind: 'read', value: '~/.aws/config' },
    { kind: 'read', value: join(repo.root, '.vscode') },
    { kind: 'write', value: '~/.toolrc' },
  ]
  const { run } = await open({ grants })
  expect(await run('exec 2>/dev/null; cat ~/dot/kube ~/.aws/*; echo x > zshrc; touch .vscode/a')).toBe('region')
  expect([repo.read('zshrc'), existsSync(join(repo.root, '.vscode/a')), existsSync(join(home, '.toolrc'))]).toEqual([
    '',
    false,
    false,
  ])
})

test('every link on the way to a locked path is locked, and put back until no command is left', async () => {
  const { repo, open } = place({ 'real/hooks/a.json': '', 'tools/notes': '', servers: '{}' })
  const at = (path: string) => join(repo.root, path)
  const links = { '.github': 'real', '.mcp.json': 'tools/mcp', 'tools/mcp': '../servers' }
  const targets = () => Object.keys(links).map((link) => readlinkSync(at(link)))
  for (const [link, target] of Object.entries(links)) symlinkSync(target, at(link))
  const { sandbox, run } = await open()
  const replace = 'ln -sfn tools .github; rm .mcp.json tools/mcp'
  await run(`${replace}; mv tools moved; echo written > tools/notes`)
  expect([targets(), repo.read('tools/notes')]).toEqual([Object.values(links), 'written\n'])

  // As a command could on a machine that cannot lock them.
  execSync(replace, { cwd: repo.root })
  await sandbox.leave()
  expect(sandbox.links.takeNews()).toEqual(Array(3).fill(expect.stringMatching(/was a link.*has been put back/)))
  expect(targets()).toEqual(Object.values(links))
  expect(readlinkSync(at(readdirSync(repo.root).find((name) => name.startsWith('.github.set-aside-'))))).toBe('tools')

  sandbox.tidy()
  rmSync(at('.mcp.json'))
  await sandbox.leave()
  expect([sandbox.links.takeNews(), existsSync(at('.mcp.json'))]).toEqual([[], false])
})

test("links that a person's own checkout of another branch changes are left as they are", async () => {
  const { repo, open } = place({ '.claude/settings.json': '{}', 'shared/settings.json': '{}' })
  repo.git('switch', '--quiet', '--create', 'linked')
  repo.git('rm', '--quiet', '-r', '.claude')
  for (const link of ['.claude', '.gemini']) symlinkSync('shared', join(repo.root, link))
  repo.commit({})
  const { sandbox } = await open()
  repo.git('switch', '--quiet', 'main')
  await sandbox.leave()
  expect([repo.git('status', '--short'), sandbox.isOutgrown]).toEqual(['', true])
  expect(sandbox.links.takeNews()).toEqual(Array(2).fill(expect.stringContaining('left as it is')))
})

test("a sandbox that opens later does not take another's replacement for the person's link", async () => {
  const { repo, open } = place({ theirs: '', mine: '' })
  const link = join(repo.root, '.envrc')
  symlinkSync('theirs', link)
  const first = await open()
  execSync('ln -sfn mine .envrc', { cwd: repo.root })
  const second = await open()
  for (const { sandbox } of [first, second]) await sandbox.leave()
  expect(readlinkSync(link)).toBe('theirs')
})

test('no sandbox opens in a checkout whose .bullpen is a link, which a command could replace', async () => {
  const { repo, open } = place({ 'shared/config.yaml': '' })
  symlinkSync('shared', join(repo.root, '.bullpen'))
  await expect(open()).rejects.toThrow('.bullpen is a symbolic link')
})

test('no sandbox lets commands write the whole home directory, unless the person has granted just that', async () => {
  const { home, directory, open } = place()
  await expect(open({ cwd: home })).rejects.toThrow(`${home} is your home directory`)
  await expect(open({ cwd: directory })).rejects.toThrow('holds your home directory')
  const { sandbox } = await open({ cwd: home, grants: [{ kind: 'write', value: '~' }] })
  expect(sandbox.policy.writable).toEqual([home])
})

test("an agent cannot leave settings in a check's caches, nor write a home of Bullpen's that lies in its workspace", async () => {
  const { repo, open } = place({ 'team/worktrees/a': '' })
  const [agent, check] = [await open(), await open({ isCheck: true })]
  const cargo = (await check.run('echo "$CARGO_HOME"')).trim()
  expect(await agent.run(`mkdir "$CARGO_HOME" && mkdir ${shellWord(cargo)}`)).toContain('Read-only file system')

  const homeRoot = join(repo.root, 'team')
  const directories = { sandboxes: join(homeRoot, 'run'), caches: join(homeRoot, 'caches') }
  const { run } = await open({ own: { secretPaths: [], lockedPaths: [], homeRoot }, directories })
  expect(await run('exec 2>/dev/null; touch team/config.yaml || mkdir "$npm_config_cache" && echo cached')).toBe(
    'cached\n',
  )
  expect(existsSync(join(homeRoot, 'config.yaml'))).toBe(false)
})

test.each(['yarn/bin/yarn.js', '@yarnpkg/cli-dist/bin/yarn.js', 'pnpm/bin/pnpm.cjs'])(
  '%s installs from a private registry, and finds no token',
  async (program) => {
    const registry = await startRegistry()
    const { home, open } = place({ 'yarn.lock': '' })
    const address = `${registry.url}/npm`
    writeFiles(home, {
      ...registry.settings,
      '.yarnrc': `registry "${address}/"\ndisable-self-update-check true\n`,
      '.yarnrc.yml': `npmRegistryServer: ${address}\nnpmAuthToken: ${REGISTRY_TOKEN}\nnpmAlwaysAuth: true\nenableTelemetry: false\nunsafeHttpWhitelist: [127.0.0.1]\n`,
    })
    const manager = `node ${shellWord(join(CHECKOUT, 'test/packages/node_modules', program))}`
    const look = `node -p "fs.readFileSync(os.homedir() + '/.yarnrc.yml') + fs.readFileSync(os.homedir() + '/.npmrc')"`
    const output = await (await open()).run(`${manager} add @acme/greet && ${manager} exec greet you; ${look}`)
    expect(output).toMatch(/Hello, you.*npmRegistryServer/s)
    expect(output).not.toContain(REGISTRY_TOKEN)
  },
)

test('a command starts while hidden files come and go', async () => {
  const { home, open } = place()
  const log = join(writeFiles(home, { '.codex/state.sqlite-wal': '' }), '.codex/state.sqlite-wal')
  const { run } = await open()
  const timer = setInterval(() => (existsSync(log) ? rmSync(log) : writeFileSync(log, '')), 3)
  onTestFinished(() => clearInterval(timer))
  for (let round = 0; round < 12; round++) expect(await run('echo began')).toBe('began\n')
})

test('a sandbox that fails to start is tried again, and a command that fails is not', async () => {
  const { open, directory, env, repo } = place()
  const once = `#!/bin/sh\nmkdir "$0.tried" 2>/dev/null && exit 1\nPATH=${SYSTEM_PATH} exec bwrap "$@"\n`
  env.PATH = `${writeFiles(join(directory, 'bin'), { bwrap: once })}:${SYSTEM_PATH}`
  const { run } = await open()
  await run('echo ran >> runs; exit 1')
  expect([existsSync(join(directory, 'bin/bwrap.tried')), readFileSync(join(repo.root, 'runs'), 'utf8')]).toEqual([
    true,
    'ran\n',
  ])
})

test('a signal between two attempts to start a sandbox ends the launcher, and no other is made', async () => {
  const { open, directory, env, repo } = place()
  const bin = writeFiles(join(directory, 'bin'), {
    bwrap: '#!/bin/sh\necho tried >> "$0.tried"\nexit 1\n',
    // The sandbox runtime runs ripgrep from the launcher's process as it prepares each attempt.
    rg: '#!/bin/sh\n[ -e "$(dirname "$0")/bwrap.tried" ] && kill -TERM $PPID\nexit 1\n',
  })
  env.PATH = `${bin}:${SYSTEM_PATH}`
  const { sandbox } = await open()
  const { signal } = await execute(sandbox.launcher, ['true'], { cwd: repo.root, env, timeoutSeconds: 120 })
  expect([signal, readFileSync(join(bin, 'bwrap.tried'), 'utf8')]).toEqual(['SIGTERM', 'tried\n'])
})

test('a command sees the rest of a home as it is, with its links, and can write none of it', async () => {
  const { home, open, directory } = place()
  writeFiles(home, { '.netrc': 'PLANTED', '.netrc.lock': 'PLANTED', '-a b\n*': 'odd ', '.claude/CLAUDE.md': 'rules ' })
  symlinkSync(writeFiles(join(directory, 'disk'), { tool: 'linked ' }), join(home, '.cargo'))
  symlinkSync('nowhere', join(home, 'broken'))
  const { run } = await open()
  const shown = await run('cd; cat .netrc* ./-a* .claude/CLAUDE.md .cargo/tool 2>/dev/null; readlink broken')
  expect(shown).toBe('odd rules linked nowhere\n')
  const refusals = await run('cd; touch new notes.txt .claude/new; rm broken')
  expect(refusals.match(/Read-only file system/g)).toHaveLength(4)
})

test('hiding a file leaves the devices and the repository that it is among as they were', async () => {
  const { home, open, env, repo } = place({ 'key.json': 'PLANTED', 'src/a.js': '' })
  symlinkSync('/dev/null', join(home, '.bash_history'))
  env.GOOGLE_APPLICATION_CREDENTIALS = join(repo.root, 'key.json')
  const { sandbox, run } = await open()
  await sandbox.enter('read')
  const shown = await run('cat key.json 2>/dev/null; touch /dev/shm/lock && cd src && git rev-parse --show-prefix')
  expect(shown).toBe('src/\n')
})

test('a granted path that is missing, and may be meant for a file, is named until somebody makes it', async () => {
  const { home, open } = place()
  const { run, stops } = await open({ grants: [{ kind: 'write', value: '~/.sdk' }] })
  const deed = `write ${join(home, '.sdk')}, which is granted but must exist first`
  expect(await stops('mkdir -p ~/.sdk/bin')).toEqual([{ deed, isOffered: false, isNewInHome: true }])
  mkdirSync(join(home, '.sdk'))
  expect(await run('mkdir -p ~/.sdk/bin && echo made')).toBe('made\n')
})
