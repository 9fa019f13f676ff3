import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import which from 'which'
import { oneLine } from '../../protocol/text.ts'
import { type Env, execute, failureOf } from '../exec.ts'
import { LIMITS_FILE, type Limits, launcherText } from './launcher.ts'
import { textOf } from './text-file.ts'

/** Why no sandbox works on this machine. */
export interface Obstacle {
  cause: string
  /** What to run, where a command can cure it. */
  cure: string
}

const PACKAGES = { bwrap: 'bubblewrap', socat: 'socat', rg: 'ripgrep' }
const INSTALLERS = {
  'apt-get': 'apt-get install',
  dnf: 'dnf install',
  pacman: 'pacman -S',
  zypper: 'zypper install',
  apk: 'apk add',
}
const PATIENCE_SECONDS = 60

/** PATHs on which it has worked. A failure is not remembered, so that a cure takes effect at once. */
const working = new Set<string>()

/** Runs a command in a sandbox: that the programs are there does not show that the system lets them work. */
export async function probeSandbox({ PATH = '' }: Env): Promise<Obstacle | undefined> {
  if (working.has(PATH)) return undefined
  const obstacle = process.platform === 'linux' ? missingPrograms(PATH) : undefined
  if (obstacle) return obstacle
  const complaint = await tryCommand(PATH)
  if (complaint) return obstacleBehind(complaint, PATH, (name) => textOf(join('/proc/sys', name)).trim())
  working.add(PATH)
  return undefined
}

function missingPrograms(path: string): Obstacle | undefined {
  const isMissing = (program: string) => !which.sync(program, { path, nothrow: true })
  const packages = Object.entries(PACKAGES).flatMap(([program, name]) => (isMissing(program) ? name : []))
  if (packages.length === 0) return undefined
  const installer = Object.entries(INSTALLERS).find(([program]) => !isMissing(program))?.[1] ?? INSTALLERS['apt-get']
  const names = new Intl.ListFormat('en-GB').format(packages)
  return {
    cause: `${names} ${packages.length === 1 ? 'is' : 'are'} not installed`,
    cure: `Run: sudo ${installer} ${packages.join(' ')}`,
  }
}

async function tryCommand(path: string): Promise<string | undefined> {
  const directory = mkdtempSync(join(tmpdir(), 'bullpen-probe-'))
  try {
    const limits: Limits = { hidden: [], writable: [], locked: [], withheld: [], path }
    writeFileSync(join(directory, LIMITS_FILE), JSON.stringify(limits))
    const execution = { cwd: directory, env: { PATH: path }, timeoutSeconds: PATIENCE_SECONDS }
    const outcome = await execute('/bin/sh', ['-c', launcherText(directory), 'sh', 'true'], execution)
    return outcome.code === 0 ? undefined : oneLine(failureOf(outcome), 300)
  } finally {
    rmSync(directory, { recursive: true, force: true })
  }
}

/** Tells apart the ways in which a system withholds user namespaces. `setting` reads one of the kernel's. */
export function obstacleBehind(complaint: string, path: string, setting: (name: string) => string): Obstacle {
  if (setting('kernel/apparmor_restrict_unprivileged_userns') === '1') {
    const program = which.sync('bwrap', { path, nothrow: true }) ?? '/usr/bin/bwrap'
    const profile = `abi <abi/4.0>, profile bwrap ${program} flags=(unconfined) { userns, }`
    return {
      cause: `AppArmor keeps bubblewrap from making a user namespace, as it does by default since Ubuntu 24.04 (${complaint})`,
      cure: `Run: echo '${profile}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`,
    }
  }
  const switches = { 'kernel/unprivileged_userns_clone': 1, 'user/max_user_namespaces': 15000 }
  const [name, value] = Object.entries(switches).find(([one]) => setting(one) === '0') ?? []
  if (name) {
    const cure = `Run: sudo sysctl -w ${name.replace('/', '.')}=${value}`
    return { cause: `user namespaces are switched off (${complaint})`, cure }
  }
  const options = ['seccomp', 'apparmor', 'systempaths'].map((option) => `--security-opt ${option}=unconfined`)
  return {
    cause: `a command could not be started in one (${complaint})`,
    cure: `In a container, allow user namespaces. With Docker, start it with: ${options.join(' ')}`,
  }
}

export function describeObstacle({ cause, cure }: Obstacle): string {
  return `No sandbox works on this machine: ${cause}. ${cure}`
}
