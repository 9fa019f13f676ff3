import { realpathSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Launch, SessionOptions } from '../harnesses/harness.ts'
import { getProgram, HARNESSES, howToInstall, installedHarnesses } from '../harnesses/index.ts'
import type { AgentSpec, HostCall, Prepared } from '../protocol/agent.ts'
import { BullpenError } from '../protocol/errors.ts'
import { HUB_NAME } from '../protocol/names.ts'
import { detectChecks } from '../workspace/checks.ts'
import { harnessEnvironment, isWithheld } from './environment.ts'
import type { Machine } from './machine.ts'

type Wanted = Extract<HostCall, { kind: 'prepare' }>['spec']

/** Checks that an agent could start here, and settles its harness and project. */
export async function prepare(machine: Machine, wanted: Wanted): Promise<Prepared> {
  const cwd = existingDirectory(wanted.cwd)
  const { root, settings, warnings } = machine.project(cwd)
  const [found] = installedHarnesses({ settings, root, path: wanted.env?.PATH ?? machine.env.PATH })
  const harness = wanted.harness ?? settings.harness ?? found
  if (!harness)
    throw new BullpenError('harness_unavailable', 'No harness was found on PATH.', `Install one. ${howToInstall()}.`)

  const spec = { ...wanted, harness, cwd }
  if (spec.mcpServers?.[HUB_NAME]) {
    throw new BullpenError('invalid_input', `The MCP server name "${HUB_NAME}" is taken by the team's tools.`)
  }
  await HARNESSES[harness].check(launchOf(machine, spec).launch)

  const withheld = Object.keys({ ...settings.env, ...spec.env }).filter(isWithheld)
  if (withheld.length > 0) warnings.push(`Ignored ${withheld.join(', ')}: no agent is given these variables.`)
  if (spec.cacheTtl && harness !== 'claude')
    warnings.push('Ignored the cache lifetime: only Claude Code has one to set.')
  return { spec, project: { root, name: settings.project ?? basename(root) }, warnings }
}

export function sessionOptions(machine: Machine, spec: AgentSpec, agent: { name: string; token: string }) {
  const { launch, root, settings } = launchOf(machine, spec)
  return {
    ...launch,
    instructions: machine.prompts('system', { name: agent.name }),
    permissions: spec.permissions ?? settings.permissions,
    teamServer: { name: HUB_NAME, url: `${machine.hubUrl}/mcp`, token: agent.token },
    mcpServers: spec.mcpServers,
    checks: settings.checks ?? detectChecks(root),
    secretPaths: machine.secretPaths,
    lockedPaths: [
      ...machine.lockedPaths,
      join(root, '.bullpen', 'config.yaml'),
      join(root, '.bullpen', 'config.local.yaml'),
    ],
  } satisfies Omit<SessionOptions, 'onEvent'>
}

function launchOf(machine: Machine, spec: AgentSpec) {
  const cwd = existingDirectory(spec.cwd)
  const { root, settings } = machine.project(cwd)
  const env = harnessEnvironment(machine.env, { ...settings.env, ...spec.env, PWD: cwd })
  // A model and its effort are one harness's words. Settings that name a harness give them to that one alone.
  const defaults = (settings.harness ?? spec.harness) === spec.harness ? settings : undefined
  const launch: Launch = {
    program: getProgram(spec.harness, { settings, root, path: env.PATH, acpCommand: spec.acpCommand }),
    acpCommand: spec.acpCommand,
    cwd,
    env,
    processes: machine.processes,
    model: spec.model ?? defaults?.model,
    effort: spec.effort ?? defaults?.effort,
    cacheTtl: spec.cacheTtl ?? settings.cacheTtl,
    permissionMode: spec.permissionMode,
    args: spec.args,
  }
  return { launch, root, settings }
}

function existingDirectory(path: string): string {
  try {
    if (statSync(path).isDirectory()) return realpathSync(path)
  } catch {
    // Missing or out of reach; either way it is no place to work.
  }
  throw new BullpenError('invalid_input', `There is no directory ${path}.`)
}
