import { existsSync, mkdirSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, isAbsolute } from 'node:path'
import { homePaths, prepareHome } from '../../../config/home.ts'
import { withSavedVariables } from '../../../config/hub-environment.ts'
import { readSettingsFile } from '../../../config/settings-file.ts'
import { readTextFile } from '../../../config/text-file.ts'
import { writePrivateFile } from '../../../lib/private-file.ts'
import { sha256 } from '../../../lib/sha256.ts'
import { pause } from '../../../lib/signals.ts'
import { oneLine } from '../../../lib/text.ts'
import { BullpenError, explain, systemCode } from '../../../protocol/core/errors.ts'
import { execute, failureOf } from '../../../workspace/exec/exec.ts'
import type { Shell } from '../../shell/shell.ts'
import { down, runningHub } from '../background.ts'
import { writeLauncher } from '../launcher.ts'
import { type Definition, definitionFor, type Init, type Job } from './definitions.ts'
import { loginPath } from './login-path.ts'

const COMMAND_PATIENCE_SECONDS = 120
const START_PATIENCE_MS = 30_000
const POLL_MS = 100
/** What a hub or a harness would have used, had it been started from this shell. */
const WOULD_MATTER =
  /^(BULLPEN_(?!HOME$)|ANTHROPIC_|OPENAI_|CODEX_HOME$|CLAUDE_CONFIG_DIR$|CLAUDE_CODE_(USE_|OAUTH_TOKEN$)|(GH|GH_ENTERPRISE|GITHUB|GITEA|FORGEJO)_TOKEN$)|_API_KEY$/
/** The way out of a company's network, and where traces go. Node and its libraries read these themselves. */
const CARRIED =
  /^((https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|GIT_SSL_CAINFO|CODEX_CA_CERTIFICATE|OTEL_\w+)$/i

export async function install(shell: Shell, init: Init): Promise<void> {
  const service = serviceOf(shell, init)
  // A broken file would make a service that fails for ever, out of sight.
  const settings = readSettingsFile(shell.home.settings)
  const job = await jobFor(shell)
  const earlier = readTextFile(service.file)
  prepareHome(shell.home)
  mkdirSync(dirname(service.file), { recursive: true })
  writePrivateFile(service.file, service.text(job))
  try {
    if (earlier !== undefined) await run(shell, service.stop).catch(() => undefined)
    for (const command of service.start) {
      // A hub that `up` started holds the store. It goes only once the service has been accepted.
      if (command === service.start.at(-1)) await down(shell)
      await run(shell, command)
    }
  } catch (error) {
    if (earlier === undefined) rmSync(service.file)
    throw error
  }
  const url = await shell.during('Waiting for the hub', urlOnceReady(shell, service))

  const kept = withSavedVariables(shell.home, settings.env ?? {})
  const lost = Object.keys(shell.env).filter((name) => WOULD_MATTER.test(name) && !kept[name])
  if (lost.length > 0) {
    const where = `Put settings in ${shell.home.settings}, and tokens as NAME=VALUE lines in ${shell.home.variables}.`
    shell.warn([`The service does not get ${lost.sort().join(', ')} from this shell. ${where}`])
  }
  const lines = [`The hub is running at ${url}, and starts at login: ${service.file}`, service.advice]
  shell.result({ file: service.file, url, path: job.env.PATH }, () => lines.filter(Boolean).join('\n'))
}

export async function remove(shell: Shell, init: Init): Promise<void> {
  const service = serviceOf(shell, init)
  const removed = existsSync(service.file)
  if (removed) await removeService(shell, service)
  shell.result({ file: service.file, removed }, () =>
    removed ? `Removed ${service.file}. \`bullpen up\` starts the hub by hand.` : 'No service was installed.',
  )
}

export async function removeService(shell: Shell, service: Definition): Promise<void> {
  const warn = (error: unknown) => shell.warn([explain(error)])
  await run(shell, service.stop).catch(warn)
  rmSync(service.file)
  for (const command of service.forget) await run(shell, command).catch(warn)
}

export function installedService(shell: Shell): Definition | undefined {
  return (['systemd', 'launchd'] as const).map((init) => serviceOf(shell, init)).find(({ file }) => existsSync(file))
}

/** Has the service, if there is one, start the hub that has just been stopped. */
export async function restartService(shell: Shell): Promise<void> {
  const service = installedService(shell)
  if (!service) return
  writeLauncher(shell.home)
  await run(shell, service.restart)
  await urlOnceReady(shell, service)
}

function serviceOf(shell: Shell, init: Init): Definition {
  const { env, home } = shell
  shell.assertPerson("change the hub's service")
  const isUsual = home.root === homePaths({ HOME: env.HOME }).root
  const suffix = isUsual ? '' : `-${sha256(home.root).slice(0, 8)}`
  return definitionFor(init, env.HOME || homedir(), env, suffix)
}

async function jobFor(shell: Shell): Promise<Job> {
  const { env, home } = shell
  const found = await loginPath(env)
  if (!found) shell.warn([`${env.SHELL || '/bin/sh'} did not give a login PATH, so the service has this shell's.`])
  // Harnesses that are scripts need a Node on it.
  const directories = [...(found ?? env.PATH ?? '').split(':'), dirname(process.execPath)].filter(isAbsolute)
  const carried = Object.entries(env).filter(
    (entry): entry is [string, string] => CARRIED.test(entry[0]) && Boolean(entry[1]),
  )
  const job = {
    command: [writeLauncher(home), 'cli/main.js', 'serve'],
    directory: home.root,
    env: {
      PATH: [...new Set(directories)].join(':'),
      BULLPEN_HOME: home.root,
      ...(env.LANG && { LANG: env.LANG }),
      ...Object.fromEntries(carried),
    },
    log: home.hubLog,
  }
  const unfit = [...job.command, ...Object.values(job.env)].find((text) => /\p{Cc}/u.test(text))
  if (unfit) throw new BullpenError('invalid_input', `A service file cannot hold the path ${JSON.stringify(unfit)}.`)
  return job
}

async function run({ env }: Shell, [program = '', ...args]: string[]): Promise<void> {
  // It keeps our terminal, on which systemctl may ask for a password.
  const cause = await execute(program, args, { env, timeoutSeconds: COMMAND_PATIENCE_SECONDS, detached: false }).then(
    (outcome) => (outcome.code === 0 ? undefined : failureOf(outcome)),
    (error: unknown) => (systemCode(error) === 'ENOENT' ? `there is no ${program} on PATH.` : explain(error)),
  )
  if (cause === undefined) return
  const hint = 'Without a service, `bullpen up` runs the hub until the machine restarts.'
  throw new BullpenError('unavailable', `\`${[program, ...args].join(' ')}\` failed: ${oneLine(cause, 400)}`, hint)
}

async function urlOnceReady({ home }: Shell, service: Definition): Promise<string> {
  for (let waitedMs = 0; waitedMs < START_PATIENCE_MS; waitedMs += POLL_MS) {
    const hub = await runningHub(home)
    if (hub) return hub.url
    await pause(POLL_MS)
  }
  const hint = `See \`${service.status}\` and ${home.hubLog}.`
  throw new BullpenError('timeout', `The service is installed in ${service.file}, but its hub has not come up.`, hint)
}
