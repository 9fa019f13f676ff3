import { once } from 'node:events'
import { chmodSync, existsSync, readdirSync, statSync } from 'node:fs'
import { createServer } from 'node:net'
import { dirname, join } from 'node:path'
import { explain, systemCode } from '../../protocol/core/errors.ts'
import { isOlder } from '../../protocol/core/version.ts'
import { portOf } from '../../server/hub-address.ts'
import { askGit } from '../../workspace/git/git.ts'
import { runningHub } from '../hub/background.ts'
import { type Check, type Finding, failure, ok, orOk, warning } from './finding.ts'

const OLDEST_NODE = '20.19'
/** The first with `git merge-tree --write-tree`, which finds conflicts without touching a checkout. */
const OLDEST_GIT = '2.38'

export async function gitVersion(): Promise<string | null> {
  return /\d+(\.\d+)+/.exec((await askGit('/', '--version')) ?? '')?.[0] ?? null
}

export const checkNode: Check = () => {
  const { node } = process.versions
  return [
    isOlder(node, OLDEST_NODE) ? failure(`Node ${node} is too old.`, `Install ${OLDEST_NODE} or newer.`) : ok(node),
  ]
}

export const checkGit: Check = async () => {
  const version = await gitVersion()
  if (!version) return [failure('There is no git on PATH.', 'Install it: runs, worktrees and memory need it.')]
  if (!isOlder(version, OLDEST_GIT)) return [ok(version)]
  return [warning(`git ${version} is too old for lanes and milestones.`, `Install ${OLDEST_GIT} or newer.`)]
}

export const checkPorts: Check = async ({ shell, settings }) => {
  const hub = await runningHub(shell.home)
  if (hub?.ircPort === null) {
    return [
      warning('The hub has no IRC: its port was taken.', 'Set `irc_port` to a free one, and run `bullpen restart`.'),
    ]
  }
  if (hub) return [ok(`The hub has ${portOf(hub.url)} for HTTP and ${hub.ircPort} for IRC.`)]
  const faults = [
    ...(await portFaults(settings.host, settings.port, 'port')),
    ...(await portFaults(settings.host, settings.ircPort, 'irc_port')),
  ]
  return orOk(faults, 'Both are free.')
}

async function portFaults(host: string, port: number, setting: string): Promise<Finding[]> {
  const probe = createServer()
  try {
    await once(probe.listen(port, host), 'listening')
    await once(probe.close(), 'close')
    return []
  } catch (error) {
    const cause = systemCode(error) === 'EADDRINUSE' ? 'another program has it' : explain(error)
    return [warning(`Port ${port} on ${host} cannot be used: ${cause}.`, `Set \`${setting}\` to a free one.`)]
  }
}

export const checkModes: Check = ({ shell: { home } }) => {
  const credentials = dirname(home.ownerCredential)
  const files = existsSync(credentials) ? readdirSync(credentials).map((name) => join(credentials, name)) : []
  const faults = [home.root, credentials, ...files, dirname(home.store)].flatMap((path) => {
    const mode = statSync(path, { throwIfNoEntry: false })?.mode ?? 0
    if ((mode & 0o077) === 0) return []
    const text = `${path} is open to other users (mode ${(mode & 0o777).toString(8)}).`
    return failure(text, 'Take their rights away with `chmod go=`.', () => chmodSync(path, mode & 0o700))
  })
  return orOk(faults, 'The home and the credentials are private.')
}
