import { join } from 'node:path'
import type { Client } from '../../client/client.ts'
import type { SessionEvent, SessionOptions } from '../../harnesses/harness.ts'
import { tryJson } from '../../lib/json.ts'
import { oneLine } from '../../lib/text.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import type { Grant } from '../../protocol/core/grant.ts'
import { isSameSandbox, type Policy, policyFor, policyStamp, type Site } from '../../workspace/sandbox/policy.ts'
import { plainWords } from '../../workspace/sandbox/prefixes.ts'
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts'
import { placeOf, stopsIn } from '../../workspace/sandbox/stops.ts'
import { workspaceAt } from '../../workspace/sandbox/workspace.ts'
import type { Offer, SandboxStatus } from '../machine/grants.ts'
import { type Machine, ownFiles } from '../machine/machine.ts'
import type { Project } from '../machine/project.ts'
import { learnProjectSecrets } from '../machine/secrets.ts'

/** An agent whose commands are to be confined. */
export interface Confined extends Pick<SessionOptions, 'cwd' | 'env' | 'permissions'> {
  name: string
  /** A directory of its project, whose settings are read afresh. */
  origin: string
  /** The variables that it was given by name. */
  passed: string[]
  /** What consent to work with no sandbox lets it run unasked. */
  checks: string[]
  /** Acts as the agent, so that an offer goes to its overseer. */
  client: Client
}

/** A connection waits this long for a person, which is less than harnesses give a command. */
const HOLD_MS = 90_000
/** A probe that fails starts a process, so an idle agent seldom repeats it. */
const PROBE_EVERY_MS = 60_000
/** A policy's stamp misses a path that has become a link, so the policy is also worked out this often. */
const POLICY_EVERY_MS = 60_000

/** One session's sandbox, kept in step with its project's grants. It offers a person whatever that stops. */
export class Confinement {
  /** Whether a person has changed its grants since it was opened. */
  isRegranted = false
  readonly #machine: Machine
  readonly #agent: Confined
  readonly #closing = new AbortController()
  readonly #commands = new Map<string, string>()
  #sandbox: Sandbox | undefined
  #site!: Site
  #policy!: Policy
  #status!: SandboxStatus
  #compared = { atMs: 0, stamp: '', isSame: true }
  #probed = { atMs: 0, grants: '' }

  static async open(machine: Machine, agent: Confined): Promise<Confinement> {
    const confinement = new Confinement(machine, agent)
    await confinement.#open()
    return confinement
  }

  private constructor(machine: Machine, agent: Confined) {
    this.#machine = machine
    this.#agent = agent
  }

  /** What the harness is to be held to. Under `full`, its file tools are kept only from Bullpen's own files. */
  get limits(): Pick<SessionOptions, 'sandbox' | 'unsandboxed' | 'secretPaths' | 'lockedPaths'> {
    const { permissions, checks } = this.#agent
    const { hidden, locked } = this.#policy
    const { own, workspace } = this.#site
    const settings = [workspace.root, workspace.project].map((top) => join(top, '.bullpen'))
    const ownFiles = { secretPaths: own.secretPaths, lockedPaths: [...new Set([...own.lockedPaths, ...settings])] }
    return {
      sandbox: this.#sandbox,
      unsandboxed: this.#status.obstacle && this.#status.hasConsent ? { checks } : undefined,
      ...(permissions === 'full' ? ownFiles : { secretPaths: hidden, lockedPaths: locked }),
    }
  }

  get guide(): SessionOptions['sandboxGuide'] {
    const { prompts } = this.#machine
    return this.#sandbox?.covers('write')
      ? { inside: prompts('sandbox'), leaving: prompts('sandbox-leaving') }
      : undefined
  }

  /** Takes in what has been granted or taken back. False if that needs a new session. */
  async refresh(): Promise<boolean> {
    const project = this.#project
    const { signal } = this.#closing
    const grants = await this.#machine.grants.of(project, signal)
    this.isRegranted = JSON.stringify(grants) !== JSON.stringify(this.#site.grants)
    if (!this.#applyPolicy({ ...this.#site, grants }) || this.#sandbox?.isOutgrown) return false
    const before = this.#status
    const isRecent = Date.now() < this.#probed.atMs + PROBE_EVERY_MS && this.#probed.grants === JSON.stringify(grants)
    if (!before.obstacle || isRecent) return true
    const now = await this.#probe(project, grants)
    return now.obstacle !== undefined && now.hasConsent === before.hasConsent
  }

  async enter(rights: Rights): Promise<void> {
    await this.#sandbox?.enter(rights)
  }

  /** Throws if the agent's commits cannot be brought into the person's repository. */
  async leave(): Promise<void> {
    this.#commands.clear()
    await this.#sandbox?.leave()
  }

  restoredLinks(): string[] {
    return this.#sandbox?.links.takeNews() ?? []
  }

  /** Call it only when no command of the agent's is running. */
  tidy(): void {
    this.#sandbox?.tidy()
  }

  observe(event: SessionEvent): void {
    if (event.type === 'tool-call' && event.callId) this.#commands.set(event.callId, commandIn(event.input ?? ''))
    if (event.type !== 'tool-result') return
    const command = this.#commands.get(event.callId ?? '')
    this.#commands.delete(event.callId ?? '')
    if (command) void this.#sandbox?.privateGit.afterCommand()
    if (event.failed && command) this.onFailedCommand(command, event.text)
  }

  /** Offers what the sandbox seems to have stopped. A host has been offered already, while its connection waited. */
  onFailedCommand(command: string, output: string): void {
    const sandbox = this.#sandbox
    if (sandbox?.rights !== 'write' || !sandbox.covers('write')) return
    this.#inBackground(async () => {
      const stops = await stopsIn({ command, output, refused: [] }, sandbox.policy, this.#site)
      const offered = stops.filter(({ grant, isOffered }) => grant && isOffered && this.#machine.grants.mayOffer(grant))
      const deeds = offered.map(({ deed }) => deed).join(' or ')
      const reason = `${this.#agent.name} ran: ${oneLine(command, 400)}\nIt failed, and the sandbox did not let it ${deeds}.`
      await this.#offer({ grants: offered.flatMap(({ grant }) => grant ?? []), reason })
    })
  }

  async close(): Promise<void> {
    this.#closing.abort()
    await this.#sandbox?.close().catch((error: unknown) => this.#machine.log.warn({ err: error }, 'sandbox not closed'))
    for (const text of this.restoredLinks()) this.#machine.log.warn({ agent: this.#agent.name }, text)
  }

  get #project(): Project {
    return this.#machine.project(this.#agent.origin)
  }

  async #open(): Promise<void> {
    const { cwd, env, passed, permissions } = this.#agent
    const { grants: all, sandboxDirectories: directories } = this.#machine
    const project = this.#project
    all.forget()
    const grants = await all.of(project, this.#closing.signal)
    const [workspace, status] = await Promise.all([
      workspaceAt(cwd, project.root, env),
      this.#probe(project, grants),
      learnProjectSecrets(project, cwd),
    ])
    this.#site = { workspace, env, passed, grants, own: ownFiles(this.#machine, project) }
    this.#compared = { atMs: Date.now(), stamp: policyStamp(this.#site), isSame: true }
    this.#status = status
    if (status.obstacle) {
      this.#policy = policyFor(this.#site)
      return
    }
    const { Sandbox } = await import('../../workspace/sandbox/sandbox.ts')
    const onlyForReading = permissions === 'full'
    const onRefused = (grant: Grant) => this.#hold(grant).catch(() => false)
    this.#sandbox = await Sandbox.open({
      ...this.#site,
      trusted: project.trusted,
      onlyForReading,
      directories,
      onRefused,
    })
    this.#policy = this.#sandbox.policy
    if (!onlyForReading)
      this.#inBackground(async () => this.#offer(await all.localServices(project, this.#policy.ports)))
  }

  /** Applies what can change in an open sandbox, and says whether that is all that has changed. */
  #applyPolicy(site: Site): boolean {
    const stamp = policyStamp(site)
    if (stamp !== this.#compared.stamp || Date.now() >= this.#compared.atMs + POLICY_EVERY_MS) {
      const policy = policyFor(site)
      this.#sandbox?.regrant(policy)
      this.#compared = { atMs: Date.now(), stamp, isSame: isSameSandbox(policy, this.#policy) }
    }
    return this.#compared.isSame
  }

  #probe(project: Project, grants: Grant[]): Promise<SandboxStatus> {
    this.#probed = { atMs: Date.now(), grants: JSON.stringify(grants) }
    return this.#machine.grants.sandboxStatus(project, this.#agent.env, this.#closing.signal)
  }

  async #hold(grant: Grant): Promise<boolean> {
    const { grants } = this.#machine
    if (!grants.mayOffer(grant)) return false
    const command = [...this.#commands.values()].at(-1)
    const doing = command ? `, while it ran: ${oneLine(command, 400)}` : '.'
    const reason = `The sandbox stopped ${this.#agent.name} from connecting to ${placeOf(grant)}${doing}`
    const waiting = { asker: this.#agent.client, isOver: (offeredAtMs: number) => Date.now() > offeredAtMs + HOLD_MS }
    return grants.isAllowed(this.#project, { grants: [grant], reason }, this.#closing.signal, waiting)
  }

  async #offer(offer: Offer): Promise<void> {
    if (offer.grants.length > 0)
      await this.#machine.grants.offer(this.#project, offer, this.#closing.signal, this.#agent.client)
  }

  #inBackground(work: () => Promise<void>): void {
    work().catch((error: unknown) => {
      if (!this.#closing.signal.aborted)
        this.#machine.log.warn({ err: error, agent: this.#agent.name }, 'grants not offered')
    })
  }
}

/** Harnesses give a shell call's input as JSON with a `command`, or as the line that runs it. Empty for other tools. */
function commandIn(input: string): string {
  const json = tryJson(input)
  const given = json === undefined ? input : Object(json).command
  if (typeof given !== 'string') return ''
  const [shell = '', flag, inner] = plainWords(given) ?? []
  return /sh$/.test(shell) && /^-l?c$/.test(flag ?? '') ? (inner ?? given) : given
}
