import { basename } from 'node:path'
import { askVersion } from '../asking.ts'
import type { Harness, Program, SessionOptions } from '../harness.ts'
import { locate, onPath } from '../locate.ts'
import { refuseLinkedSecret } from '../project/linked-secrets.ts'
import { reportingSkills } from '../skills.ts'
import { PRESETS, PRESETS_HINT, parseCommand } from './command.ts'
import { Connection } from './connection.ts'
import { openSession } from './opening.ts'
import { AcpSession } from './session.ts'

export const acp: Harness = {
  title: 'This ACP agent',
  installCommand: PRESETS.opencode?.installCommand ?? '',
  takesSkills: (agent) => commandOf(agent).preset?.takesSkills ?? false,

  locate(search) {
    if (search.acpCommand === undefined) {
      const found = Object.values(PRESETS).map(({ tested, program }) => tested && onPath(program, search))
      const message = "No ACP agent was named, and none was found on the runner's PATH."
      return found.find(Boolean) || { message, hint: PRESETS_HINT }
    }
    const { program, preset } = parseCommand(search.acpCommand)
    const remedy = preset && `Install it with \`${preset.installCommand}\`, or give --acp-command its path.`
    return locate(preset?.title ?? 'The ACP agent', program, search, remedy ?? PRESETS_HINT)
  },

  signInCommand(agent) {
    const { preset } = commandOf(agent)
    return preset && [agent.program, ...preset.signInArgs]
  },

  /** A command that we know nothing about may be a wrapper, or take `--version` for something else. */
  async version(launch) {
    const { preset } = commandOf(launch)
    return preset && askVersion(preset.title, launch)
  },

  /** ACP tells of a missing sign-in, model or mode only when a session is opened, so this opens a trial one. */
  async check(launch) {
    if (commandOf(launch).preset?.opensSignedOut) return undefined
    const rules = { permissions: 'edits' as const, secretPaths: [], lockedPaths: [] }
    const nobody = { instructions: '', teamServer: { name: '', url: '', token: '' }, onEvent: () => undefined }
    await (await open({ ...launch, ...rules, ...nobody }, false)).close()
    return undefined
  },

  testedVersions: (agent) => commandOf(agent).preset?.testedVersions ?? [],

  open: (options) => open(reportingSkills(options), !options.toolless),
}

/** With no command given, the program is that of the first preset that was found. */
function commandOf({ acpCommand, program }: Program) {
  return parseCommand(acpCommand ?? basename(program))
}

async function open(given: SessionOptions, withServers: boolean): Promise<AcpSession> {
  const options = { ...given, env: { ...given.env, ...(given.sandbox && { PATH: given.sandbox.outerPath }) } }
  refuseLinkedSecret(options)
  const { args: own, preset } = commandOf(options)
  const prepared = (await preset?.prepare?.(options)) ?? {}
  const model = preset?.modelOption && options.model ? [`${preset.modelOption}=${options.model}`] : []
  const args = [...own, ...(prepared.args ?? []), ...model, ...(options.args ?? [])]
  let connection: Connection | undefined
  try {
    connection = await Connection.start({ ...options, args, env: { ...options.env, ...prepared.env } }, preset)
    void connection.lines.ended.then(prepared.cleanUp)
    const opened = await openSession(connection, options, prepared, withServers)
    const shim = (await prepared.usesShim?.(connection.lines.child.pid)) ? prepared.shim : undefined
    return new AcpSession(connection, options, { ...prepared, shim }, opened)
  } catch (error) {
    await connection?.lines.child.end()
    prepared.cleanUp?.()
    throw error
  } finally {
    prepared.afterOpening?.()
  }
}
