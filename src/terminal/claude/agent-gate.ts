import { rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { ALLOW, beforeTool, type HookDecision, outside, RUN_COMMANDS } from '../../harnesses/claude/before-tool.ts'
import { fileAction } from '../../harnesses/claude/describe.ts'
import { isGuarded } from '../../harnesses/claude/read-only.ts'
import {
  commandStart,
  domainsIn,
  leavesSandbox,
  type OwnSettings,
  sandboxEnvironment,
  sandboxSettings,
  staysInside,
  writableIn,
} from '../../harnesses/claude/sandbox.ts'
import type { ToolInput } from '../../harnesses/claude/wire.ts'
import { judge } from '../../harnesses/judge.ts'
import { shellWord } from '../../lib/text.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import { homeOf, isWithin, realPath, withHome } from '../../workspace/paths.ts'
import { isGranted } from '../../workspace/sandbox/prefixes.ts'
import { isOutside } from '../../workspace/sandbox/prelude.ts'
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts'
import { claudeHome } from '../../workspace/sandbox/secrets.ts'
import type { Agent } from '../program.ts'
import { readSettings } from './own-settings.ts'
import { WriteSwitch } from './write-switch.ts'

const ASKING_MODES = ['default', 'manual']

/** Holds the tool calls of an agent's Claude Code to its sandbox, as `Gate` does when it is headless. */
export class AgentGate {
  readonly sandbox: Sandbox
  /** Claude Code's `sandbox` setting. */
  readonly settings: object | undefined
  readonly environment: Record<string, string>
  readonly #agent: Agent
  /** The directories that its arguments make writable. */
  readonly #added: string[]
  readonly #switch: WriteSwitch | undefined
  /** This file exists between turns. */
  readonly #atRest: string

  constructor(agent: Agent, sandbox: Sandbox, added: string[]) {
    const { directory } = sandbox
    this.sandbox = sandbox
    this.#agent = agent
    this.#added = added
    this.#atRest = join(directory.path, 'at-rest')
    this.onTurnEnded()

    const { merged, hasOwnSandbox } = readSettings(this.#agent)
    // Under `full` every command has to be let out of our sandbox, which would let it out of the user's too.
    const canSwitch = process.platform === 'linux' && (sandbox.covers('write') || !hasOwnSandbox)
    const count = this.#writable(merged).length
    this.#switch = canSwitch ? new WriteSwitch(join(directory.path, 'closed'), count) : undefined
    const isUsed = canSwitch || sandbox.covers('write')
    this.settings = isUsed ? sandboxSettings(sandbox, 'write', { alsoClosed: this.#switch?.links ?? [] }) : undefined
    // What a person runs with `!` is theirs, and must not be refused because the last turn was read-only.
    const isPersons = `[ -e ${shellWord(this.#atRest)} ] && ${isOutside(directory.path)}`
    const script = `if ${isPersons}; then :; else\n${commandStart(sandbox)}fi\n`
    this.environment = isUsed ? sandboxEnvironment(sandbox, script) : {}
  }

  /** The project's hooks run in the sandbox too, so it cannot wait for a command. That will report a failure. */
  async onTurnStarted(rights: Rights): Promise<void> {
    await this.#agent.turns.enter(rights).catch(() => undefined)
  }

  /** Whether a grant answers this request. It does not say why it is made, so any `ask` rule that may apply wins. */
  isGranted(tool: string, input: ToolInput): boolean {
    const command = String(input.command)
    if (!leavesSandbox(tool, input) || !isGranted(this.sandbox.policy.commands, command)) return false
    const rules = readSettings(this.#agent).merged.permissions?.ask ?? []
    const programs = rules.flatMap((rule) => /^Bash(?:$|\(([^\s:*)]*))/.exec(rule)?.slice(1, 2) ?? [])
    return !programs.some((program = '') => command.replace(/['"\\]/g, '').includes(program))
  }

  onCommandEnded(command: string, failure: string | undefined): void {
    this.#agent.turns.onCommandEnded(command, failure)
  }

  onTurnEnded(): void {
    writeFileSync(this.#atRest, '')
  }

  /** `mode` is the permission mode now, which a person at the keyboard can change. */
  async before(tool: string, input: ToolInput, given: Rights, mode: string): Promise<HookDecision | undefined> {
    const { sandbox } = this
    const turn = { rights: given, isPlanning: mode === 'plan', asksAlways: ASKING_MODES.includes(mode) }
    const rights = turn.isPlanning ? 'read' : given
    const runs = RUN_COMMANDS.includes(tool)
    const isInside = runs && (await this.#enter(rights, String(input.command)))
    const decision = isGuarded(tool) ? beforeTool(tool, input, { ...turn, isInside }, this.#agent) : undefined
    if (!runs) return decision ?? (this.#isRoutine(tool, input, rights, turn.asksAlways) ? ALLOW : undefined)
    if (rights === 'read') return decision
    if (!sandbox.covers('write')) return this.settings && tool === 'Bash' ? outside(input) : undefined
    if (leavesSandbox(tool, decision?.updatedInput ?? input)) await sandbox.privateGit.share()
    return decision
  }

  /** Readies the sandbox for a command, and says whether it will hold that to these rights. */
  async #enter(rights: Rights, command: string): Promise<boolean> {
    const { sandbox } = this
    rmSync(this.#atRest, { force: true })
    await this.#agent.turns.enter(rights)
    const { merged } = readSettings(this.#agent)
    sandbox.ownDomains = domainsIn(merged)
    const isHeld = this.#switch?.to(rights, this.#writable(merged)) ?? rights === 'write'
    return isHeld && sandbox.covers(rights) && staysInside(merged, command)
  }

  /** Claude Code asks about any file outside its working directory, though a command could reach the same unasked. */
  #isRoutine(tool: string, input: ToolInput, rights: Rights, asksAlways: boolean): boolean {
    const action = fileAction(tool, input)
    if (!action || !('paths' in action) || (asksAlways && action.kind === 'edit')) return false
    const { cwd } = this.sandbox.options.workspace
    if (action.paths.some((path) => isWithin(cwd, realPath(resolve(cwd, path))))) return false
    return judge(action, rights, this.#agent)?.allow === true
  }

  /** All that a command could write but temporary files. A relative path in settings starts from where they are. */
  #writable(settings: OwnSettings): string[] {
    const { sandbox } = this
    const { env, workspace } = sandbox.options
    const theirs = [...writableIn(settings), ...this.#added].flatMap((path) =>
      [workspace.root, workspace.cwd, claudeHome(env)].map((start) =>
        realPath(resolve(start, withHome(path, homeOf(env)))),
      ),
    )
    return [...new Set([...sandbox.writable('write'), ...theirs])].filter(
      (path) => path !== sandbox.directory.temporary,
    )
  }
}
