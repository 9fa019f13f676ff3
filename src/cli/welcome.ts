import { appendFileSync, existsSync, realpathSync, statSync } from 'node:fs'
import { join } from 'node:path'
import which from 'which'
import { projectRoot } from '../config/home.ts'
import { loadProjectSettings } from '../config/settings.ts'
import { readTextFile } from '../config/text-file.ts'
import { installedPrograms, KNOWN } from '../harnesses/index.ts'
import type { Agent } from '../protocol/core/agent.ts'
import { explain } from '../protocol/core/errors.ts'
import { nameKey, TEAM_CHANNEL } from '../protocol/core/names.ts'
import type { Project } from '../protocol/core/records.ts'
import { spawnAndTell, wakeExample } from './agents/spawn.ts'
import { up } from './hub/background.ts'
import { showStatus, statusOf } from './hub/status.ts'
import { projectAt } from './projects/project.ts'
import { configuredUrl } from './shell/connect.ts'
import { ask, confirm } from './shell/input.ts'
import { isCheckout, MAIN, PACKAGE_ROOT } from './shell/installation.ts'
import type { Shell } from './shell/shell.ts'

const AFTERWARDS = 'The hub and its agents keep running. `bullpen` comes back, and `bullpen down` stops them.'

/** Bare `bullpen`: gets a hub running and, with a person at the terminal, agents into a project and the UI open. */
export async function welcome(shell: Shell): Promise<void> {
  const isLocal = !(await configuredUrl(shell))
  if (isLocal && (await up(shell)).started)
    shell.say(`Started the hub in the background. Its home is ${shell.home.root}.`)

  const { agents, me } = await statusOf(shell)
  let root = projectRoot(shell.cwd)
  const found = installedPrograms({ ...loadProjectSettings(shell.home, shell.env, root), path: shell.env.PATH })
  const hasScreen = shell.interactive && shell.env.TERM !== 'dumb'
  const mayAsk = shell.interactive && isLocal && me.role === 'owner'
  const agentHere = agents.find(({ cwd }) => cwd === root)
  const isRepository = existsSync(join(root, '.git'))

  let project: Project | undefined
  if (found.length === 0 && agents.length === 0) {
    shell.say(noHarness())
    if (mayAsk && (await confirm('Run the demo now?', false))) return (await import('./demo/demo.ts')).demo(shell)
  } else if (mayAsk && !agentHere && (agents.length === 0 || isRepository) && !wasOffered(shell, root)) {
    root = await askForProject(shell, root)
    project = await shell.call('projects.ensure', projectAt(shell, root).project)
    await offerAgents(shell, project)
    if (!wasOffered(shell, root)) appendFileSync(shell.home.offered, `${root}\n`, { mode: 0o600 })
  }
  if (mayAsk && (agentHere || wasOffered(shell, root)))
    project ??= await shell.call('projects.ensure', projectAt(shell, root).project)

  if (hasScreen) {
    await (await import('./tui/index.ts')).openTerminalUi(shell, root, project?.channel ?? TEAM_CHANNEL)
    return shell.say([pathAdvice(shell), isLocal && AFTERWARDS].filter(Boolean).join('\n'))
  }
  const example = agentHere && wakeExample({ name: agentHere.name, channels: [] })
  shell.result(await statusOf(shell), (status) => `\n${showStatus(status)}\n\n${nextSteps(shell, example)}`)
}

/** Someone who said no to agents in a project is not asked at every start. */
function wasOffered(shell: Shell, root: string): boolean {
  return readTextFile(shell.home.offered)?.split('\n').includes(root) ?? false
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

async function offerAgents(shell: Shell, project: Project): Promise<void> {
  const { root } = project
  const { settings } = loadProjectSettings(shell.home, shell.env, root)
  const agents = await shell.call('agents.list', {})
  shell.say(`Its channel is ${project.channel}.`)

  for (const known of installedPrograms({ settings, root, path: shell.env.PATH })) {
    const { harness, acpCommand, title, tested } = known
    // ACP agents share one harness, so only its name says which program an agent is.
    const isThis = (agent: Agent) => agent.harness === harness && (!acpCommand || agent.name.includes(known.name))
    const existing = agents.find((agent) => agent.cwd === root && isThis(agent))
    const name = existing?.name ?? (await freeName(shell, project, known.name))
    if (existing && existing.status !== 'stopped' && existing.status !== 'failed') continue
    if (await confirm(`Start ${title}${tested ? '' : ' (untested)'} there as @${name}?`, tested)) {
      await spawnAndTell(shell, { name, harness, acpCommand, cwd: root }).catch((error: unknown) =>
        shell.say(`${name} did not start. ${explain(error)}`),
      )
    }
  }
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

function pathAdvice({ env }: Shell): string | undefined {
  if (which.sync('bullpen', { path: env.PATH ?? '', nothrow: true })) return undefined
  const link = isCheckout() ? `run \`npm link\` in ${PACKAGE_ROOT}, or ` : ''
  return `To put \`bullpen\` on your PATH, ${link}add this to your shell's profile:\n  alias bullpen='node "${MAIN}"'\n`
}

function nextSteps(shell: Shell, wake: string | undefined): string {
  return [
    pathAdvice(shell),
    'Next:',
    `  ${wake ?? 'bullpen spawn NAME    start an agent in the repository that you are in'}`,
    '  bullpen status        see the team and what needs you',
    '  bullpen down          stop everything',
    '  bullpen help          see the main commands',
  ]
    .filter(Boolean)
    .join('\n')
}
