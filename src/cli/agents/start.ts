import { type ListedAgent, readAgentsFile } from '../../config/agents-file.ts'
import { checkoutRoot } from '../../config/home.ts'
import type { Agent } from '../../protocol/core/agent.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { isNamed, suggest } from '../../protocol/core/names.ts'
import type { Input } from '../../protocol/operations.ts'
import { isDown } from '../shell/agent-status.ts'
import type { Shell } from '../shell/shell.ts'
import { spawnAndTell } from './spawn.ts'

type Spawn = Input<'agents.spawn'>

/** Starts those named, or with no names all of agents.yaml. One that fails does not keep the others down. */
export async function start(shell: Shell, names: string[] | undefined): Promise<void> {
  const file = readAgentsFile(shell.home.agents)
  shell.warn(file?.warnings ?? [])
  const listed = file?.agents ?? []
  const everyone = listed.filter(({ archived }) => !archived)
  if (!names && everyone.length === 0) {
    const message = file ? `${shell.home.agents} lists no agent to start.` : `There is no file ${shell.home.agents}.`
    throw new BullpenError('not_found', message, 'It looks like: agents: [{name: ann, harness: claude, cwd: ~/app}]')
  }
  const known = await shell.call('agents.list', {})
  const spawns =
    names?.map((name) => spawnNamed(shell, name, listed, known)) ?? everyone.map((one) => toSpawn(shell, one))

  const agents: (Agent & { started: boolean })[] = []
  const failures: { name: string; error: BullpenError }[] = []
  for (const spawn of overseersFirst(spawns)) {
    try {
      agents.push(await startOne(shell, spawn, named(known, spawn.name)))
    } catch (error) {
      failures.push({ name: spawn.name, error: BullpenError.from(error) })
    }
  }
  const [first] = failures
  const causes = failures.map(({ name, error }) => `${name} did not start: ${explain(error)}`)
  if (first) throw new BullpenError(first.error.code, causes.join('\n'))
  if (shell.json) shell.printJson(agents)
}

async function startOne(shell: Shell, spawn: Spawn, known: Agent | undefined) {
  if (known && !isDown(known)) {
    shell.say(`${known.name} is already running (${known.status}). Stop it first if its entry has changed.`)
    return { ...known, started: false }
  }
  return { ...(await spawnAndTell(shell, spawn)), started: true }
}

function named<T extends { name: string }>(all: T[], name: string | undefined): T | undefined {
  return all.find((one) => isNamed(one.name, name ?? ''))
}

function spawnNamed(shell: Shell, name: string, listed: ListedAgent[], known: Agent[]): Spawn {
  const entry = named(listed, name)
  if (entry) return toSpawn(shell, entry)
  const agent = named(known, name)
  if (agent) return { name: agent.name }
  const candidates = [...listed, ...known].map((one) => one.name)
  const hint = suggest(name, candidates) ?? `Add it there, or run \`bullpen spawn ${name}\`.`
  throw new BullpenError(
    'not_found',
    `No agent named "${name}" is in ${shell.home.agents} or was spawned before.`,
    hint,
  )
}

/** The entry is the whole truth: what has been taken out of it does not linger from an earlier start. */
function toSpawn(shell: Shell, { cwd, overseer, archived: _a, description: _d, ...entry }: ListedAgent): Spawn {
  return {
    permTarget: overseer,
    askTarget: overseer,
    ...entry,
    cwd: cwd && shell.path(cwd),
    defaultCwd: checkoutRoot(shell.cwd),
    replace: true,
  }
}

/** An overseer has to be a member before an agent can name it. Each agent appears once. */
function overseersFirst(spawns: Spawn[]): Spawn[] {
  const visited = new Set<string>()
  const visit = (spawn: Spawn | undefined): Spawn[] => {
    if (!spawn || visited.has(spawn.name)) return []
    visited.add(spawn.name)
    return [...visit(named(spawns, spawn.permTarget)), ...visit(named(spawns, spawn.askTarget)), spawn]
  }
  return spawns.flatMap(visit)
}
