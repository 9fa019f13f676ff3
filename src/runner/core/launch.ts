import { createHash } from 'node:crypto'
import { realpathSync, statSync } from 'node:fs'
import { relative } from 'node:path'
import type { Launch, SessionOptions } from '../../harnesses/harness.ts'
import { getProgram, HARNESSES, howToInstall, installedHarnesses } from '../../harnesses/index.ts'
import type { AgentSpec, Prepared, Wanted, WorktreeClaims } from '../../protocol/core/agent.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { HUB_NAME } from '../../protocol/core/names.ts'
import { NOT_TRUSTED } from '../../protocol/core/permissions.ts'
import { wantedName } from '../../protocol/core/project-names.ts'
import { detectChecks } from '../../workspace/checks/detect.ts'
import { noteWorkspaces, withOwnPath } from '../../workspace/exec/own-path.ts'
import { askGit } from '../../workspace/git/git.ts'
import { worktreeAround } from '../../workspace/git/private/places.ts'
import { describeObstacle } from '../../workspace/sandbox/probe.ts'
import { inWorktree } from '../../workspace/worktree/environment.ts'
import { giveFiles, installsOf } from '../../workspace/worktree/setup.ts'
import { ensureOwnWorktree, type Worktree } from '../../workspace/worktree/worktrees.ts'
import { environmentOf, isWithheld } from '../machine/environment.ts'
import type { Machine } from '../machine/machine.ts'
import type { Project } from '../machine/project.ts'
import { viaProvider } from '../machine/providers.ts'
import { untestedVersion } from '../machine/versions.ts'
import { roleOf, withRole } from '../machine/with-role.ts'
import type { Confined } from '../sandbox/confinement.ts'
import { restorePlace } from '../worktrees/agents.ts'

export const WAITS_FOR_SET_UP = "Its first turn waits for its worktree's set-up"
const WITHOUT_A_SANDBOX =
  'Until then agents ask before they run a command, and checks wait. An owner can consent to do without: bullpen grant add unsandboxed'

/** Checks that an agent could start here, and settles its harness, its project and where it works. */
export async function prepare(
  machine: Machine,
  { name, ...wanted }: Wanted,
  claims: WorktreeClaims = {},
): Promise<Prepared & { signIn: string | undefined }> {
  // A worktree of its own is seen to last, below.
  const { spec: place, news } = await restorePlace(machine, {
    ...wanted,
    ...(wanted.worktree && { cwd: wanted.origin ?? wanted.cwd, worktree: false }),
  })
  const origin = existingDirectory(place.origin ?? place.cwd)
  const project = machine.project(origin, { strictly: true })
  const { root, settings } = project
  noteWorkspaces([root])
  const role = roleOf(wanted, project)
  const [found] = installedHarnesses({ settings, root, path: wanted.env?.PATH ?? machine.env.PATH })
  const harness = wanted.harness ?? role?.harness ?? settings.harness ?? found
  if (!harness)
    throw new BullpenError('harness_unavailable', 'No harness was found on PATH.', `Install one. ${howToInstall()}.`)

  const acpCommand = wanted.acpCommand ?? (harness === 'acp' ? settings.acpCommand : undefined)
  const cwd = wanted.worktree ? origin : existingDirectory(place.cwd)
  const spec = { ...wanted, harness, ...(acpCommand && { acpCommand }), cwd }
  if (spec.mcpServers?.[HUB_NAME]) {
    throw new BullpenError('invalid_input', `The MCP server name "${HUB_NAME}" is taken by the team's tools.`)
  }
  const full = withRole(spec, role)
  const launch = launchOf(machine, full, project)
  const permissions = full.permissions ?? settings.permissions
  const [status, signIn, notice] = await Promise.all([
    machine.grants.sandboxStatus(project, launch.env, AbortSignal.timeout(settings.hostCallSeconds * 1000)),
    HARNESSES[harness].check({ ...launch, env: withOwnPath(launch.env) }),
    untestedVersion(machine, harness, { ...launch, env: withOwnPath(launch.env) }),
  ])
  const ignored = HARNESSES[harness].ignoredFiles?.(launch) ?? []
  // Last, so that a spawn which cannot work leaves no checkout behind.
  const worktree = spec.worktree ? await ensureOwnWorktree(origin, project.worktrees, name, claims) : undefined

  const warnings = [...project.warnings, ...news, ...(role?.warnings ?? []), ...(worktree?.warnings ?? [])]
  if (notice) warnings.push(notice)
  if (worktree) warnings.push(...(await beginSetUp(worktree, project)))
  const withheld = Object.keys({ ...settings.env, ...full.env }).filter(isWithheld)
  if (withheld.length > 0) warnings.push(`Ignored ${withheld.join(', ')}: no agent is given these variables.`)
  if (ignored.length > 0) warnings.push(`Ignored what ${ignored.join(', ')} would run or allow: ${NOT_TRUSTED}.`)
  if (status.obstacle && !status.hasConsent && permissions !== 'full')
    warnings.push(`${describeObstacle(status.obstacle)}\n${WITHOUT_A_SANDBOX}`)
  if (spec.cacheTtl && harness !== 'claude')
    warnings.push('Ignored the cache lifetime: only Claude Code has one to set.')
  return {
    spec: worktree ? { ...spec, cwd: worktree.cwd, origin } : spec,
    project: { root, name: wantedName({ root, settings }) },
    checkout: worktree?.root ?? (await askGit(spec.cwd, 'rev-parse', '--show-toplevel')) ?? spec.cwd,
    permissions,
    permissionMode: full.permissionMode,
    maySpawn: full.maySpawn ?? false,
    channels: role?.channels,
    wake: role?.wake,
    signIn,
    warnings,
  }
}

/** The installs are left for when the agent starts, since they can take longer than a spawn may. */
async function beginSetUp({ root, cwd }: Worktree, { settings }: Project): Promise<string[]> {
  const setUp = await giveFiles(root, settings.worktreeCopy)
  const { installs } = await installsOf(root, { within: relative(root, cwd), setupCommand: settings.worktreeSetup })
  const commands = [...new Set(installs.map(({ command }) => `\`${command}\``))].join(', ')
  const waits = !setUp.wasTried && commands ? [`${WAITS_FOR_SET_UP}: ${commands}.`] : []
  return [...setUp.otherFailures, ...waits]
}

/** How to open an agent's session now, and the part of its instructions that is its own. */
export function launchPlan(machine: Machine, given: AgentSpec, { name, token }: { name: string; token: string }) {
  // A worktree takes its settings, roles and trust from the repository that it was made from.
  const project = machine.project(worktreeAround(given.cwd)?.root ?? existingDirectory(given.origin ?? given.cwd))
  const { root, settings } = project
  noteWorkspaces([root])
  const role = roleOf(given, project)
  const spec = withRole(given, role)
  const text = [role?.text, spec.systemPrompt].filter(Boolean).join('\n\n')
  const keep = spec.steerCompact ? machine.prompts('keep', { name }) : undefined
  const options = {
    ...launchOf(machine, spec, project),
    instructions: [machine.prompts('system', { name }), text, keep].filter(Boolean).join('\n\n'),
    keepOnCompaction: keep,
    permissions: spec.permissions ?? settings.permissions,
    teamServer: { name: HUB_NAME, url: `${machine.hubUrl}/mcp`, token },
    mcpServers: spec.mcpServers,
    outputSchema: spec.outputSchema,
  } satisfies Omit<SessionOptions, 'onEvent' | 'secretPaths' | 'lockedPaths'>
  const confined: Confined = {
    name,
    origin: root,
    cwd: options.cwd,
    env: options.env,
    permissions: options.permissions,
    passed: Object.keys({ ...settings.env, ...spec.env }),
    checks: [...(settings.checks ?? detectChecks(root)), ...(spec.checks ?? [])],
    client: machine.connect(token),
  }
  return { options, confined, project, role: { text, digest: createHash('sha256').update(text).digest('hex') } }
}

export function launchOf(machine: Machine, spec: AgentSpec, { root, settings, trusted }: Project): Launch {
  const cwd = existingDirectory(spec.cwd)
  // A model and its effort are one harness's words. Settings that name a harness give them to that one alone.
  const defaults = (settings.harness ?? spec.harness) === spec.harness ? settings : undefined
  const provider = viaProvider(spec.harness, settings.harness === spec.harness ? settings.provider : undefined)
  const { env, keyMayPay } = environmentOf(spec.harness, machine.env, settings, {
    ...provider.env,
    ...settings.env,
    ...spec.env,
    PWD: cwd,
  })
  return {
    program: getProgram(spec.harness, { settings, root, path: env.PATH, acpCommand: spec.acpCommand }),
    acpCommand: spec.acpCommand,
    cwd,
    env: inWorktree(cwd, env),
    processes: machine.processes,
    trusted,
    project: root,
    retryPatienceSeconds: settings.retryPatienceSeconds,
    keyMayPay,
    model: spec.model ?? defaults?.model,
    effort: spec.effort ?? defaults?.effort,
    cacheTtl: spec.cacheTtl ?? settings.cacheTtl,
    permissionMode: spec.permissionMode,
    args: [...provider.args, ...(spec.args ?? [])],
  }
}

function existingDirectory(path: string): string {
  try {
    if (statSync(path).isDirectory()) return realpathSync(path)
  } catch {
    // Missing or out of reach; either way it is no place to work.
  }
  throw new BullpenError('invalid_input', `There is no directory ${path}.`)
}
