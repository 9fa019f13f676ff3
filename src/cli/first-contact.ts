import { existsSync, realpathSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import which from 'which'
import { projectRoot } from '../config/home.ts'
import { loadProjectSettings } from '../config/settings.ts'
import { installedPrograms, KNOWN } from '../harnesses/index.ts'
import type { Agent } from '../protocol/agent.ts'
import { explain } from '../protocol/errors.ts'
import { nameKey } from '../protocol/names.ts'
import type { Project } from '../protocol/records.ts'
import { MAIN, up } from './background.ts'
import { describeSpawned, wakeExample } from './commands/spawn.ts'
import { configuredUrl } from './connect.ts'
import { ask, confirm } from './input.ts'
import type { Shell } from './shell.ts'
import { showStatus, statusOf } from './status.ts'

const PACKAGE_ROOT = fileURLToPath(new URL('../..', import.meta.url)).replace(/\/$/, '')

/** Bare `bullpen`: gets a hub running and, with a person at the terminal, agents into a project. */
export async function firstContact(shell: Shell): Promise<void> {
  const isLocal = !(await configuredUrl(shell))
  if (isLocal && (await up(shell)).started)
    shell.say(`Started the hub in the background. Its home is ${shell.home.root}.`)

  const before = await statusOf(shell)
  const here = projectRoot(shell.cwd)
  const hasAgentsHere = before.agents.some(({ cwd }) => cwd === here)
  const found = installedPrograms({ ...loadProjectSettings(shell.home, shell.env, here), path: shell.env.PATH })
  const mayAsk = shell.interactive && isLocal && before.me.role === 'owner'

  let example = before.agents
    .filter(({ cwd }) => cwd === here)
    .map(({ name }) => wakeExample({ name, channels: [] }))[0]
  if (found.length === 0 && before.agents.length === 0) {
    shell.say(noHarness())
    if (mayAsk && (await confirm('Run the demo now?', false))) await (await import('./demo.ts')).demo(shell)
  } else if (mayAsk && !hasAgentsHere) {
    example = await setUpProject(shell, await askForProject(shell, here))
  }
  shell.result(await statusOf(shell), (status) => `\n${showStatus(status)}\n\n${nextSteps(shell, example)}`)
}

function noHarness(): string {
  const ways = KNOWN.filter(({ tested }) => tested).map(({ title, installCommand }) => `  ${title}: ${installCommand}`)
  const demo = isCheckout()
    ? '`npm run demo` needs no account. It downloads Claude Code and Codex, about 700 MB.'
    : '`bullpen demo` needs Claude Code and Codex, but no account.'
  return ['No harness is on your PATH, so there is nothing to run an agent with yet. Install one:', ...ways, demo].join(
    '\n',
  )
}

async function askForProject(shell: Shell, here: string): Promise<string> {
  for (;;) {
    const directory = shell.path((await ask(`Which project shall the team work in? [${here}]`)) || here)
    if (existsSync(directory) && statSync(directory).isDirectory()) return projectRoot(realpathSync(directory))
    shell.say(`There is no directory ${directory}.`)
  }
}

/** Offers an agent for each harness, and gives a command that wakes the first. */
async function setUpProject(shell: Shell, root: string): Promise<string | undefined> {
  const { settings } = loadProjectSettings(shell.home, shell.env, root)
  const project = await shell.call('projects.ensure', { root, name: settings.project ?? basename(root) })
  const agents = await shell.call('agents.list', {})
  const names: string[] = []
  shell.say(`Its channel is ${project.channel}.`)

  for (const known of installedPrograms({ settings, root, path: shell.env.PATH })) {
    const { harness, acpCommand, title, tested } = known
    // ACP agents share one harness, so only its name says which program an agent is.
    const isThis = (agent: Agent) => agent.harness === harness && (!acpCommand || agent.name.includes(known.name))
    const existing = agents.find((agent) => agent.cwd === root && isThis(agent))
    const name = existing?.name ?? (await freeName(shell, project, known.name))
    if (existing && existing.status !== 'stopped' && existing.status !== 'failed') {
      names.push(name)
    } else if (await confirm(`Start ${title}${tested ? '' : ' (untested)'} there as @${name}?`, tested)) {
      try {
        const agent = await shell.call('agents.spawn', { name, harness, acpCommand, cwd: root })
        shell.warn(agent.warnings)
        shell.say(describeSpawned(agent))
        names.push(name)
      } catch (error) {
        shell.say(`${name} did not start. ${explain(error)}`)
      }
    }
  }
  return names[0] && wakeExample({ name: names[0], channels: [project.channel] })
}

/** The first project's agents get the short names. */
async function freeName(shell: Shell, project: Project, program: string): Promise<string> {
  const taken = (await shell.call('members.list', { archived: true })).map(({ name }) => nameKey(name))
  if (project.first && !taken.includes(program)) return program
  for (let number = 1; ; number++) {
    const name = `${project.name}-${program}${number === 1 ? '' : `-${number}`}`
    if (!taken.includes(name)) return name
  }
}

function isCheckout(): boolean {
  return existsSync(join(PACKAGE_ROOT, 'scripts'))
}

function nextSteps({ env }: Shell, wake: string | undefined): string {
  const onPath = which.sync('bullpen', { path: env.PATH ?? '', nothrow: true })
  const link = isCheckout() ? `run \`npm link\` in ${PACKAGE_ROOT}, or ` : ''
  return [
    !onPath &&
      `To put \`bullpen\` on your PATH, ${link}add this to your shell's profile:\n  alias bullpen='node "${MAIN}"'\n`,
    'Next:',
    `  ${wake ?? 'bullpen spawn NAME    start an agent in the repository that you are in'}`,
    '  bullpen status        see the team and what needs you',
    '  bullpen down          stop everything',
    '  bullpen --help        see every command',
  ]
    .filter(Boolean)
    .join('\n')
}
