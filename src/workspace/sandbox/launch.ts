// Runs one program in a sandbox: `launch.js DIRECTORY [--hook] PROGRAM ARGUMENT...`. It is a process of its own because
// the sandbox runtime keeps its state in globals, and takes part of its rules from the working directory.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { shellWord } from '../../lib/text.ts'
import { exitCodeOf, start } from '../exec/exec.ts'
import { fixedMountsLine } from './fixed-mounts.ts'
import { LIMITS_FILE, type Limits } from './launcher.ts'

const SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const

const [directory = '', ...words] = process.argv.slice(2)
const limits = JSON.parse(readFileSync(join(directory, LIMITS_FILE), 'utf8')) as Limits
const hook = words[0] === '--hook' && words.shift() ? limits.hook : undefined
// A sandbox can lock only what exists. Git takes an empty one of these as it does a missing one.
for (const path of hook?.directories ?? []) mkdirSync(path, { recursive: true })
for (const path of hook?.files ?? []) writeFileSync(path, '', { flag: 'a' })

const { BULLPEN_NODE_OPTIONS, PATH = '', BASH_ENV: _, ENV: __, ...given } = process.env
const script = [
  // Tells us that the sandbox has started, before the command can act.
  'echo >&3 && exec 3>&- || exit',
  `cd ${shellWord(process.cwd())} || exit`,
  `export PATH=${shellWord(PATH)}`,
  BULLPEN_NODE_OPTIONS ? `export NODE_OPTIONS=${shellWord(BULLPEN_NODE_OPTIONS)}` : 'unset NODE_OPTIONS',
  'unset BULLPEN_START BULLPEN_SCRIPT',
  limits.prelude ? `. ${shellWord(limits.prelude)}` : '',
  `${limits.landlock ? `PERL_BADLANG=0 exec ${shellWord(limits.landlock)}` : 'exec'} ${words.map(shellWord).join(' ')}`,
]
const RUN_SCRIPT = 'eval "$BULLPEN_SCRIPT"'
// In a user namespace of its own, the command cannot take over a process that started before the filter.
const UNDER_FILTER = `${fixedMountsLine()}
exec bwrap --unshare-user --dev-bind / / "\${_fixed_mounts[@]}" "$BASH" --norc -c '${RUN_SCRIPT}'`
const passed = Object.entries(given).filter(([name]) => !limits.withheld.includes(name))
// The runtime quotes its command three times over, so a long one goes by a variable.
const env = {
  ...Object.fromEntries(passed),
  PATH: limits.path,
  BULLPEN_START: process.platform === 'linux' ? UNDER_FILTER : RUN_SCRIPT,
  BULLPEN_SCRIPT: script.join('\n'),
}
process.chdir(directory)
process.env.PATH = limits.path

// Bubblewrap gives up if another program removes a path just before it is mounted, which is no failure of the command's.
let outcome = await launch()
for (let tries = 1; tries < 3 && !outcome.hasBegun && outcome.code === 1; tries++) outcome = await launch()
process.exitCode = outcome.code
if (hook) rmSync(hook.forbidden, { recursive: true, force: true })

async function launch(): Promise<{ code: number; hasBegun: boolean }> {
  const line = await wrap('eval "$BULLPEN_START"')
  // Bash reads the user's profile, though it is not interactive, if its input is a socket.
  const child = start('bash', ['--norc', '-c', line], { env, stdio: ['inherit', 'inherit', 'inherit', 'pipe'] })
  const passOn = (signal: NodeJS.Signals) => child.kill(signal)
  for (const signal of SIGNALS) process.on(signal, passOn)
  const [code, said] = await Promise.all([exitCodeOf(child), text(child.stdio[3] as Readable)])
  for (const signal of SIGNALS) process.off(signal, passOn)
  return { code, hasBegun: said !== '' }
}

async function wrap(command: string): Promise<string> {
  const { hidden, writable, locked, proxy, bwrap } = limits
  const others = locked.filter((path) => path !== hook?.writable)
  const rules = {
    command,
    needsNetworkRestriction: true,
    readConfig: { denyOnly: hidden },
    writeConfig: {
      allowOnly: [...writable, ...(hook ? [hook.writable] : [])],
      denyWithinAllow: hook ? [...others, ...hook.directories, ...hook.files] : locked,
    },
  }
  if (process.platform === 'darwin') {
    const { wrapCommandWithSandboxMacOS } = await import(
      '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js'
    )
    const { getDefaultWritePaths } = await import('@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-utils.js')
    rules.writeConfig.allowOnly.push(...getDefaultWritePaths().filter((path) => path.startsWith('/dev/')))
    return wrapCommandWithSandboxMacOS({ ...rules, httpProxyPort: proxy?.port, allowLocalBinding: true })
  }
  const { wrapCommandWithSandboxLinux } = await import(
    '@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js'
  )
  return wrapCommandWithSandboxLinux({
    ...rules,
    bwrapPath: bwrap,
    httpSocketPath: proxy?.socket,
    socksSocketPath: proxy?.socket,
  })
}
