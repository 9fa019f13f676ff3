import type { Forge } from '../../forges/forge.ts'
import { Repository } from '../../forges/git.ts'
import { chooseForge, type Wanted } from '../../forges/index.ts'
import type { ForgeKind, OpenForge } from '../../forges/kind.ts'
import { kept } from '../../lib/maps.ts'
import { harnessEnvironment } from '../../runner/machine/environment.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { CheckQueue } from './local-ci.ts'

const ofMachine = new WeakMap<Machine, Forges>()

/** The dispatcher and every milestone on a machine share these, and with them rate limits, caches and local CI. */
export function forgesOf(machine: Machine): Forges {
  return kept(ofMachine, machine, () => new Forges(machine))
}

export class Forges {
  readonly #machine: Machine
  readonly #now: () => number
  readonly #stopping = new AbortController()
  readonly #loaded = new Map<ForgeKind, Promise<OpenForge>>()
  readonly #queues = new Map<string, CheckQueue>()

  constructor(machine: Machine, now: () => number = Date.now) {
    this.#machine = machine
    this.#now = now
  }

  /** The forge of the project at a directory, by its settings as they are now. */
  async open(directory: string, wanted: Wanted = {}): Promise<Forge> {
    const { root, settings, warnings } = this.#machine.project(directory)
    const kind = chooseForge(settings, wanted)
    const open = await kept(this.#loaded, kind, () => this.#load(kind))
    const { env, settings: own } = this.#machine
    const forge = open({
      repository: new Repository(root, harnessEnvironment(env, {}), own.forgeGitSeconds),
      settings: { ...settings, repo: wanted.repo ?? settings.repo, backlog: wanted.backlog ?? settings.backlog },
      warnings,
    })
    if (!settings.linearTeam || wanted.backlog !== undefined) return forge
    return (await import('../../forges/linear/index.ts')).withLinear(
      forge,
      { env, settings: own, now: this.#now },
      settings,
    )
  }

  /** Ends the checks that are running. They start again when their pull request is next looked at. */
  async stop(): Promise<void> {
    this.#stopping.abort()
    await Promise.all([...this.#queues.values()].map((queue) => queue.idle()))
  }

  #load(kind: ForgeKind): Promise<OpenForge> {
    const { settings, env, secretPaths } = this.#machine
    const localCi = (repository: Repository) =>
      kept(this.#queues, repository.root, () => new CheckQueue(this.#machine, repository, this.#stopping.signal)).start
    return kind.load({ settings, env, secretPaths, now: this.#now, localCi })
  }
}
