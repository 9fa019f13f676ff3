import { execFile, execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { guardedPaths, homePaths } from '../src/config/home.ts'
import { loadProjectSettings } from '../src/config/settings.ts'
import { Grants } from '../src/runner/machine/grants.ts'
import type { Machine } from '../src/runner/machine/machine.ts'
import { openWorktree, type Use, withCleanCheckout } from '../src/runner/worktrees/index.ts'
import { Processes } from '../src/workspace/exec/processes.ts'
import { writeFiles } from '../test/support/files.ts'
import { repositoryAt } from '../test/support/repository.ts'
import { type Figure, timeRatio } from './figures.ts'
import { onStage, type Stage } from './stage.ts'

const PACKAGES = 500
const FILES_EACH = 12
const SAMPLES = 3
const NAMES = Array.from({ length: PACKAGES }, (_, number) => `package-${number}`)

/** A later worktree, from nothing to ready, against `npm ci` alone, with no sandbox, from a registry on loopback. */
export function worktrees(): Promise<Figure[]> {
  return onStage(async (stage) => {
    const registry = await startRegistry(stage.directory)
    return measure(stage, registry.url).finally(registry.close)
  })
}

async function measure({ env: given, owner, hub, repo, directory }: Stage, registry: string): Promise<Figure[]> {
  // No harness runs here, and npm knows only the registry on loopback.
  const env = { PATH: process.env.PATH, HOME: given.HOME, BULLPEN_HOME: given.BULLPEN_HOME }
  writeFiles(env.HOME, { '.npmrc': `registry=${registry}/\nfund=false\naudit=false\nupdate-notifier=false\n` })
  const dependencies = Object.fromEntries(NAMES.map((name) => [name, '1.0.0']))
  const project = repositoryAt(repo, { 'package.json': JSON.stringify({ dependencies }), '.gitignore': 'node_modules' })
  const npm = (cache: string, ...args: string[]) =>
    promisify(execFile)('npm', [...args, '--cache', join(directory, cache)], { cwd: repo, env })
  await npm('lock', 'install', '--package-lock-only')
  project.commit({})

  const home = homePaths(env)
  const machine = {
    env,
    processes: new Processes(join(directory, 'processes'), 1),
    project: (cwd: string) => loadProjectSettings(home, env, cwd),
    grants: new Grants(owner, hub.url),
    ...guardedPaths(home),
  } satisfies Partial<Machine> as Machine
  const use: Use = { machine, origin: repo, permissions: 'edits', signal: new AbortController().signal }
  const assertInstalled = (cwd: string) =>
    execFileSync(process.execPath, ['-e', `for (let n = 0; n < ${PACKAGES}; n++) require('package-' + n)`], { cwd })
  assertInstalled((await openWorktree(use, 'first')).root)

  const [installs, later, clean] = [[], [], []] as [number[], number[], number[]]
  for (let sample = 0; sample < SAMPLES; sample++) {
    rmSync(join(repo, 'node_modules'), { recursive: true, force: true })
    let startedAt = performance.now()
    await npm(`cache-${sample}`, 'ci')
    installs.push(performance.now() - startedAt)

    startedAt = performance.now()
    const { root } = await openWorktree(use, `later-${sample}`)
    later.push(performance.now() - startedAt)
    assertInstalled(root)

    startedAt = performance.now()
    await withCleanCheckout(use, 'HEAD', async (checkout) => {
      clean.push(performance.now() - startedAt)
      assertInstalled(checkout)
    })
  }
  return [
    timeRatio(`A second worktree with ${PACKAGES} packages, against a clean install`, later, installs, 0.3),
    timeRatio('The same for a clean checkout, in which a landing is checked', clean, installs),
  ]
}

async function startRegistry(directory: string) {
  const bodies = new Map<string, string | Buffer>()
  const server = createServer((request, response) => {
    const body = bodies.get(request.url ?? '')
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(body)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  for (const name of NAMES) {
    const manifest = { name, version: '1.0.0', main: 'lib/0.js' }
    const sources = Array.from({ length: FILES_EACH - 1 }, (_, number) => [
      `lib/${number}.js`,
      `exports.name = '${name} ${number}'\n`.repeat(100),
    ])
    writeFiles(join(directory, 'package'), { 'package.json': JSON.stringify(manifest), ...Object.fromEntries(sources) })
    const tarball = execFileSync('tar', ['-cz', '-C', directory, 'package'])
    const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`
    const versions = { '1.0.0': { ...manifest, dist: { integrity, tarball: `${url}/${name}/-/${name}-1.0.0.tgz` } } }
    bodies.set(`/${name}`, JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions }))
    bodies.set(`/${name}/-/${name}-1.0.0.tgz`, tarball)
  }
  return { url, close: () => void server.close().closeAllConnections() }
}
