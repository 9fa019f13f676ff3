import { BullpenError } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Forge } from '../forge.ts'
import type { Repository } from '../git.ts'
import { type Clone, findClone } from '../remotes.ts'
import { type Access, fetchBranch, pushCommit } from './transfer.ts'

export function repoOf({ repo, multiRepo }: Settings, { root }: Repository): string {
  if (repo) return repo
  const hint = multiRepo ? 'Name one, as OWNER/NAME.' : 'Set `repo`, or run `bullpen init` there.'
  throw new BullpenError('invalid_settings', `The project at ${root} does not say which repository is meant.`, hint)
}

/** Falling back would send a token that is meant for one server to another. */
export function assertNotIgnored(setting: string, warnings: string[]): void {
  const ignored = warnings.find((warning) => warning.includes(setting))
  if (ignored) throw new BullpenError('invalid_settings', ignored)
}

/** A hosted repository's clone on this machine. Its base comes from the repository, and other branches may live in a fork. */
export class HostedClone {
  readonly #project: Repository
  readonly #repo: string
  readonly #remote: string
  readonly #access: Access

  constructor(project: Repository, repo: string, remote: string, access: Access) {
    this.#project = project
    this.#repo = repo
    this.#remote = remote
    this.#access = access
  }

  async find(): Promise<Clone> {
    const found = await findClone(this.#project, this.#remote, this.#repo)
    if (found) return found
    const message = `Neither ${this.#project.root} nor a directory in it has ${this.#repo} as its remote "${this.#remote}".`
    const hint = 'Clone it there, or change `repo` or `remote`. In the clone of a fork, add it as another remote.'
    throw new BullpenError('invalid_settings', message, hint)
  }

  /** OWNER/NAME of the repository that branches are pushed to. */
  async pushesTo(): Promise<string> {
    return (await this.find()).fork?.repo ?? this.#repo
  }

  methods(baseBranch: Forge['baseBranch']): Pick<Forge, 'checkout' | 'baseBranch' | 'fetch' | 'push'> {
    return {
      baseBranch,
      checkout: async () => (await this.find()).repository.root,
      fetch: async (branch) => {
        const { repository, fork } = await this.find()
        const remote = fork && branch === (await baseBranch()) ? fork.upstream : this.#remote
        return fetchBranch(this.#access, repository, remote, branch)
      },
      push: async (branch, commit, replacing) =>
        pushCommit(this.#access, (await this.find()).repository, this.#remote, { branch, commit, replacing }),
    }
  }
}
