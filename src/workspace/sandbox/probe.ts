import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import which from 'which'
import { oneLine, shellWord } from '../../lib/text.ts'
import { type Env, execute, failureOf } from '../exec/exec.ts'
import { ownPath } from '../exec/own-path.ts'
import { realPath } from '../paths.ts'
import { textOf } from '../text-file.ts'
import { LIMITS_FILE, type Limits, launcherText } from './launcher.ts'

/** Why no sandbox works on this machine. */
export interface Obstacle {
  cause: string
  /** What to run, where a command can cure it. */
  cure: string
}

/** The sandbox runtime also starts `bash` and `which`, and small images come without them. */
const PACKAGES = { bwrap: 'bubblewrap', socat: 'socat', rg: 'ripgrep', bash: 'bash', which: 'which' }
const INSTALLERS = {
  'apt-get': 'apt-get install',
  dnf: 'dnf install',
  pacman: 'pacman -S',
  zypper: 'zypper install',
  apk: 'apk add',
}
const PATIENCE_SECONDS = 60

/** The kernel's settings that switch user namespaces off at 0, each with a value that switches them on. */
const SWITCHES = { 'kernel.unprivileged_userns_clone': 1, 'user.max_user_namespaces': 15000 }
const APPARMOR_SWITCH = 'kernel.apparmor_restrict_unprivileged_userns'
const STOCK_PROFILE = '/etc/apparmor.d/bwrap-userns-restrict'
const CONTAINER_MARKS = ['/.dockerenv', '/run/.containerenv']
const IN_A_CONTAINER =
  'A container has to allow user namespaces. With Docker, start it with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined'

/** PATHs on which it has worked. A failure is not remembered, so that a cure takes effect at once. */
const working = new Set<string>()

/** Runs a command in a sandbox: that the programs are there does not show that the system lets them work. */
export async function probeSandbox(env: Env): Promise<Obstacle | undefined> {
  const PATH = ownPath(env.PATH ?? '')
  if (working.has(PATH)) return undefined
  const obstacle = process.platform === 'linux' ? missingPrograms(PATH) : undefined
  if (obstacle) return obstacle
  const complaint = await tryCommand(PATH)
  if (complaint) return obstacleBehind(complaint, PATH, (file) => (existsSync(file) ? textOf(file) : undefined))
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
    const outcome = await execute('/bin/sh', ['-c', launcherText(directory), 'sh', '/bin/sh', '-c', ':'], execution)
    return outcome.code === 0 ? undefined : oneLine(failureOf(outcome), 300)
  } finally {
    rmSync(directory, { recursive: true, force: true })
  }
}

/** Tells apart the ways in which a system withholds user namespaces. `read` gives a file's text, if there is the file. */
export function obstacleBehind(complaint: string, path: string, read: (file: string) => string | undefined): Obstacle {
  const setting = (name: string) => read(`/proc/sys/${name.replace('.', '/')}`)?.trim()
  const isRestricted = setting(APPARMOR_SWITCH) === '1'
  const [name, value] = Object.entries(SWITCHES).find(([one]) => setting(one) === '0') ?? []
  if (name) {
    const line = `${name}=${value}`
    const cure = `Run: echo ${line} | sudo tee /etc/sysctl.d/60-user-namespaces.conf && sudo sysctl -w ${line}`
    return { cause: `user namespaces are switched off (${complaint})`, cure }
  }
  // A container shows its host's settings, but cannot load a profile.
  if (CONTAINER_MARKS.some((mark) => read(mark) !== undefined)) {
    const onHost = isRestricted ? `On its host, run \`sudo sysctl -w ${APPARMOR_SWITCH}=0\`. ` : ''
    return { cause: `this container does not let bubblewrap work (${complaint})`, cure: `${onHost}${IN_A_CONTAINER}` }
  }
  const hasStockProfile = read(STOCK_PROFILE) !== undefined
  if (isRestricted || (hasStockProfile && complaint.includes('apply-seccomp'))) {
    return {
      cause: `AppArmor restricts user namespaces, as it does by default since Ubuntu 24.04 (${complaint})`,
      cure: `Run: ${appArmorCure(path, hasStockProfile)}`,
    }
  }
  return { cause: `a command could not be started in one (${complaint})`, cure: IN_A_CONTAINER }
}

/**
 * Ubuntu's own profile for bubblewrap denies its children the nested namespace that the sandbox runtime makes, and two
 * profiles for one program cancel each other. So that one is switched off first.
 */
function appArmorCure(path: string, hasStockProfile: boolean): string {
  // A profile is attached by the path with no link in it.
  const program = realPath(which.sync('bwrap', { path, nothrow: true }) ?? '/usr/bin/bwrap')
  const profile = `abi <abi/4.0>, profile bwrap ${program} flags=(unconfined) { userns, }`
  return [
    ...(hasStockProfile ? [`sudo ln -sf ${STOCK_PROFILE} /etc/apparmor.d/disable/`] : []),
    `echo ${shellWord(profile)} | sudo tee /etc/apparmor.d/bwrap`,
    'sudo apparmor_parser -r /etc/apparmor.d/bwrap',
  ].join(' && ')
}

export function describeObstacle({ cause, cure }: Obstacle): string {
  return `No sandbox works on this machine: ${cause}. ${cure}`
}
