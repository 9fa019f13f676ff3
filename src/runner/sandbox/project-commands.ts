import { aborted, linkedAbort } from '../../lib/signals.ts'
import { oneLine, shellWord } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Permissions } from '../../protocol/core/fields.ts'
import { distinct, type Grant, grantText, valuesOf } from '../../protocol/core/grant.ts'
import { type CommandResult, type RunCommand, type Running, runCommand } from '../../workspace/exec/commands.ts'
import { isGranted } from '../../workspace/sandbox/prefixes.ts'
import { describeObstacle, type Obstacle, probeSandbox } from '../../workspace/sandbox/probe.ts'
import { type Stop, stopsIn } from '../../workspace/sandbox/stops.ts'
import { WITH_TEMPORARY_HOME } from '../../workspace/sandbox/temporary-home.ts'
import { workspaceAt } from '../../workspace/sandbox/workspace.ts'
import { inWorktree } from '../../workspace/worktree/environment.ts'
import { harnessEnvironment } from '../machine/environment.ts'
import { Grants, type Offer } from '../machine/grants.ts'
import { type Machine, ownFiles } from '../machine/machine.ts'
import type { Project } from '../machine/project.ts'
import { learnProjectSecrets } from '../machine/secrets.ts'

/** How a project's checks and its set-up are run. */
export interface CommandOptions extends Pick<Running, 'timeoutMinutes' | 'outputCharacters'> {
  /** A directory of the project. */
  origin: string
  permissions: Permissions
  signal: AbortSignal
  /** The run or milestone, which is to stop and tell a person if the sandbox fails a command. */
  workflow?: string | undefined
  /** What the command writes may be needed later, so it never gets a temporary home. */
  keepsFiles?: boolean | undefined
}

/** The end of the last command in line for each granted port. */
const lastOnPort = new Map<number, Promise<unknown>>()
/** What each workflow has stopped for. A person who resumes it with no grant wants it to go on without. */
const told = new Set<string>()
const REPROBE_MS = 5000
const IN_TEMPORARY_HOME = `[It could not write the home directory, so it ran again under \`${WITH_TEMPORARY_HOME}\`.]`

/** Runs a project's commands in its sandbox. Where that fails one, a person is offered a grant, and it is run again. */
export function projectCommands(machine: Machine, options: CommandOptions): RunCommand {
  return async (command, cwd) => {
    const { signal } = options
    for (const tried = new Set<string>(); ; ) {
      const project = machine.project(options.origin)
      await learnProjectSecrets(project, cwd)
      const running = {
        ...options,
        processes: machine.processes,
        env: inWorktree(cwd, harnessEnvironment(machine.env, project.settings.env)),
      }
      if (options.permissions === 'full') return runCommand(command, cwd, running)
      machine.grants.forget()
      const grants = await machine.grants.of(project, signal)
      const status = await machine.grants.sandboxStatus(project, running.env, signal)
      if (isGranted(valuesOf(grants, 'command'), command)) return runCommand(command, cwd, running)
      if (status.obstacle && status.hasConsent) return runCommand(command, cwd, running)
      if (status.obstacle) {
        await awaitSandbox(machine, project, command, status.obstacle, running)
        continue
      }

      const { result, stops, services } = await inSandbox(machine, project, grants, { command, cwd, running })
      if (stops.length === 0) return result
      const offer = { ...offerFor(machine, command, stops, services), workflow: options.workflow }
      const isNew = offer.grants.length > 0 && !tried.has(JSON.stringify(offer.grants))
      tried.add(JSON.stringify(offer.grants))
      if (!isNew || !(await machine.grants.isAllowed(project, offer, signal))) return stopped(result, stops, options)
    }
  }
}

async function inSandbox(
  machine: Machine,
  project: Project,
  grants: Grant[],
  { command, cwd, running }: { command: string; cwd: string; running: Running & CommandOptions },
) {
  const { env, signal } = running
  const { Sandbox } = await import('../../workspace/sandbox/sandbox.ts')
  const refused: Grant[] = []
  const sandbox = await Sandbox.open({
    workspace: await workspaceAt(cwd, project.root, env),
    env,
    passed: Object.keys(project.settings.env),
    grants,
    own: ownFiles(machine, project),
    trusted: project.trusted,
    isCheck: true,
    directories: machine.sandboxDirectories,
    // Many tools report to their makers and go on without. A person hears of a host only if the command fails.
    onRefused: async (grant) => {
      refused.push(grant)
      return false
    },
  })
  try {
    const { policy, launcher } = sandbox
    const [services] = await Promise.all([machine.grants.localServices(project, policy.ports), sandbox.enter('write')])
    if (services.grants.length > 0) await machine.grants.offer(project, services, signal)
    const attempt = async (line: string) => {
      const run = () => runCommand(line, cwd, { ...running, launcher })
      const result = { ...(await inLine(policy.ports, signal, run)), command }
      const stops = result.exitCode === 0 ? [] : await stopsIn({ ...result, refused }, policy, sandbox.options)
      return { result, stops, services }
    }
    const first = await attempt(command)
    if (running.keepsFiles || !first.stops.some(({ isNewInHome }) => isNewInHome)) return first
    const second = await attempt(`${WITH_TEMPORARY_HOME} /bin/sh -c ${shellWord(command)}`)
    return { ...second, result: { ...second.result, output: `${IN_TEMPORARY_HOME}\n${second.result.output}` } }
  } finally {
    await sandbox.close()
    for (const text of sandbox.links.takeNews()) machine.log.warn({ command }, text)
  }
}

/** Commands that share a granted port would meet in one database. */
function inLine<T>(ports: number[], signal: AbortSignal, run: () => Promise<T>): Promise<T> {
  const ahead = Promise.all(ports.map((port) => lastOnPort.get(port)))
  const { signal: waiting, abort } = linkedAbort(signal)
  const result = Promise.race([ahead, aborted(waiting)])
    .finally(abort)
    .then(run)
  const ended = Promise.allSettled([ahead, result]).then(() => undefined)
  for (const port of ports) lastOnPort.set(port, ended)
  return result
}

/** A port that has been offered with the project's other services is not offered again by itself. */
function offerFor({ grants }: Machine, command: string, stops: Stop[], services: Offer): Offer {
  const wanted = stops.flatMap(({ grant, isOffered }) => (grant && isOffered && grants.mayOffer(grant) ? grant : []))
  const withServices = wanted.some(({ kind }) => kind === 'port') ? distinct([...services.grants, ...wanted]) : wanted
  return { grants: withServices, reason: `${blame(command, stops)} It will be run again if you allow this.` }
}

function blame(command: string, stops: Stop[]): string {
  return `\`${oneLine(command, 200)}\` failed, and the sandbox did not let it ${stops.map(({ deed }) => deed).join(' or ')}.`
}

function stopped(result: CommandResult, stops: Stop[], { workflow }: CommandOptions): CommandResult {
  const news = workflow ? stops.map(({ deed }) => `${workflow} ${deed}`).filter((one) => !told.has(one)) : []
  for (const one of news) told.add(one)
  if (news.length > 0) {
    const commands = stops.flatMap(({ grant }) => (grant ? `\`bullpen grant add ${grantText(grant)}\`` : []))
    const allow =
      commands.length > 0 ? `To allow that, run ${[...new Set(commands)].join(' and ')} in the project. ` : ''
    throw new BullpenError(
      'forbidden',
      blame(result.command, stops),
      `${allow}If you go on without, the worker is told what was stopped.`,
    )
  }
  const note = `[${blame(result.command, stops)} That limit is a person's choice: do not work round it. Any other failure below is real.]`
  return { ...result, stoppedFrom: stops.map(({ deed }) => deed), output: `${note}\n${result.output}` }
}

/** Returns once a sandbox works or an owner has consented. */
async function awaitSandbox(
  machine: Machine,
  project: Project,
  command: string,
  obstacle: Obstacle,
  running: Running & CommandOptions,
) {
  const words = `\`${oneLine(command, 200)}\` runs code that agents write, so it needs a sandbox. ${describeObstacle(obstacle)}`
  let isCured = false
  let probedAtMs = Date.now()
  const isOver = async () => {
    if (Date.now() < probedAtMs + REPROBE_MS) return false
    probedAtMs = Date.now()
    isCured = !(await probeSandbox(running.env))
    return isCured
  }
  const offer = { grants: [Grants.consent()], reason: words, workflow: running.workflow }
  if ((await machine.grants.isAllowed(project, offer, running.signal, { isOver })) || isCured) return
  throw new BullpenError('forbidden', words, '\nAn owner can consent instead, with `bullpen grant add unsandboxed`.')
}
