import type { Forge } from '../../forges/forge.ts'
import { Repository } from '../../forges/git.ts'
import type { GitHubApi } from '../../forges/github/index.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { usesGitHub } from '../../protocol/features/forges/choice.ts'
import { harnessEnvironment } from '../../runner/machine/environment.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import type { Project } from '../../runner/machine/project.ts'
import { CheckQueue } from './local-ci.ts'

export interface Wanted {
  /** A repository on GitHub, or null for the local forge. By default the settings decide. */
  repo?: string | null | undefined
  /** The local forge, with this backlog. */
  backlog?: string | undefined
}

const ofMachine = new WeakMap<Machine, Forges>()

/** The dispatcher and every milestone on a machine share these, and with them rate limits, caches and local CI. */
export function forgesOf(machine: Machine): Forges {
  return kept(ofMachine, machine, () => new Forges(machine))
}

export class Forges {
  readonly #machine: Machine
  readonly #now: () => number
  readonly #stopping = new AbortController()
  readonly #apis = new Map<string, GitHubApi>()
  readonly #onGitHub = new Map<string, Forge>()
  readonly #queues = new Map<string, CheckQueue>()

  constructor(machine: Machine, now: () => number = Date.now) {
    this.#machine = machine
    this.#now = now
  }

  /** The forge of the project at a directory, by its settings as they are now. */
  async open(directory: string, { repo, backlog }: Wanted = {}): Promise<Forge> {
    const project = this.#machine.project(directory)
    const isLocal = repo === undefined ? backlog !== undefined || !usesGitHub(project.settings) : repo === null
    return isLocal ? this.#local(project, backlog) : this.#gitHub(project, repo ?? project.settings.repo)
  }

  /** Ends the checks that are running. They start again when their pull request is next looked at. */
  async stop(): Promise<void> {
    this.#stopping.abort()
    await Promise.all([...this.#queues.values()].map((queue) => queue.idle()))
  }

  async #local({ root, settings }: Project, backlog = settings.backlog): Promise<Forge> {
    const { localForge } = await import('../../forges/local/index.ts')
    const repository = this.#repository(root)
    const queue = kept(this.#queues, root, () => new CheckQueue(this.#machine, repository, this.#stopping.signal))
    return localForge({ repository, settings: { ...settings, backlog }, ci: queue.start })
  }

  async #gitHub({ root, settings, warnings }: Project, repo: string | undefined): Promise<Forge> {
    // Falling back would send a token that is meant for another server to github.com.
    const ignored = warnings.find((warning) => warning.includes('github_api_url'))
    if (ignored) throw new BullpenError('invalid_settings', ignored)
    if (!repo) {
      const hint = settings.multiRepo ? 'Name one, as OWNER/NAME.' : 'Set `repo`, or run `bullpen init` there.'
      throw new BullpenError('invalid_settings', `The project at ${root} does not say which repository is meant.`, hint)
    }
    const { GitHubApi, gitHubForge } = await import('../../forges/github/index.ts')
    const { githubApiUrl, remote, baseBranch, approvers, mergeMethod, ciGraceSeconds } = settings
    const api = kept(this.#apis, githubApiUrl, () => {
      const { env } = this.#machine
      return new GitHubApi({ settings: { ...this.#machine.settings, githubApiUrl }, env, now: this.#now })
    })
    const own = { remote, baseBranch, approvers, mergeMethod, ciGraceSeconds }
    return kept(this.#onGitHub, JSON.stringify([githubApiUrl, root, repo, own]), () =>
      gitHubForge({ api, repo, project: this.#repository(root), settings: own }),
    )
  }

  #repository(root: string): Repository {
    return new Repository(root, harnessEnvironment(this.#machine.env, {}), this.#machine.settings.forgeGitSeconds)
  }
}

function kept<K, V>(all: { get(key: K): V | undefined; set(key: K, value: V): unknown }, key: K, make: () => V): V {
  const value = all.get(key) ?? make()
  all.set(key, value)
  return value
}
