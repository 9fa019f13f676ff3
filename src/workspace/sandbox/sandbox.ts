import { existsSync, mkdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Rights } from '../../protocol/core/fields.ts'
import type { Grant } from '../../protocol/core/grant.ts'
import { noteWorkspaces, pathOutside } from '../exec/own-path.ts'
import type { Command } from '../exec/processes.ts'
import { folderFor } from '../git/private/places.ts'
import { isWithinAny, realPath } from '../paths.ts'
import { writeCommandFiles } from './command-files.ts'
import { defaultRegistries } from './default-registries.ts'
import { Dialler } from './dialler.ts'
import { SandboxDirectory } from './directory.ts'
import { excludesText, type GitSettings } from './git-settings.ts'
import { writeGitShims } from './git-shims.ts'
import { KeptLinks } from './kept-links.ts'
import { launcherText } from './launcher.ts'
import { writeLinkLocks } from './link-locks.ts'
import type { OwnDomains, Reach } from './network.ts'
import { lockedWithin, type Policy, policyFor, type Site } from './policy.ts'
import { PrivateGitUse } from './private-git-use.ts'
import { SandboxProxy } from './proxy.ts'
import { dummiesFor, type Registries } from './registries.ts'
import { readUserSettings, type UserSettings, writeCopies } from './settings-copies.ts'
import { placeStandIns } from './stand-ins.ts'
import { refuseUnfitWorkspace } from './unfit-workspace.ts'
import { type Caches, cacheVariables, QUIET } from './variables.ts'
import { detourYarn } from './yarn.ts'

export interface SandboxOptions extends Site {
  /** Whether the person has trusted the project, so that its committed settings may name registries. */
  trusted: boolean
  /** Under `full`, work that may write has no sandbox. */
  onlyForReading?: boolean | undefined
  /** Whether it is for a project's checks or set-up, and not for an agent's own commands. */
  isCheck?: boolean | undefined
  /** Where the files of open sandboxes go, and where projects' package caches do. */
  directories: { sandboxes: string; caches: string }
  /** Hears of a connection that no grant covers, and says whether it may go on after all. */
  onRefused(grant: Grant): Promise<boolean>
}

/**
 * A policy made ready for commands: the proxy, the prelude and the settings that stand in for hidden ones. A harness
 * with a sandbox of its own applies the policy and reads the prelude. Any other command goes through `launcher`.
 */
export class Sandbox implements Reach {
  policy: Policy
  rights: Rights = 'read'
  /** Settles once it is ready for the work that it last entered. */
  entered = Promise.resolve()
  ownDomains: OwnDomains = { allowed: [], denied: [] }
  readonly options: SandboxOptions
  readonly registries: Registries
  readonly gitSettings: GitSettings
  readonly directory: SandboxDirectory
  readonly proxy: SandboxProxy
  readonly privateGit = new PrivateGitUse()
  readonly links: KeptLinks
  /** A program that runs its arguments in the sandbox. */
  readonly launcher: string
  /** A script for a command's shell to read first. It tells by itself whether it is inside a sandbox. */
  readonly prelude: string
  readonly #caches: Caches
  readonly #variables: Record<string, string>
  #unhidden: string[] = []

  static async open(options: SandboxOptions): Promise<Sandbox> {
    if (!options.onlyForReading) refuseUnfitWorkspace(options)
    const sandbox = new Sandbox(options, await readUserSettings(options, options.trusted))
    try {
      await sandbox.proxy.listen(sandbox.directory.socket)
      await writeGitShims(sandbox)
      writeCommandFiles(sandbox)
      return sandbox
    } catch (error) {
      await sandbox.close()
      throw error
    }
  }

  private constructor(options: SandboxOptions, settings: UserSettings) {
    const { git, registries, authorities, signer } = settings
    const { workspace, env, directories } = options
    this.options = options
    this.links = new KeptLinks(workspace)
    this.registries = registries
    this.gitSettings = git
    this.policy = policyFor(options)
    noteWorkspaces(this.policy.writable)
    const directory = new SandboxDirectory(directories.sandboxes)
    this.directory = directory
    const kept = realPath(join(directories.caches, folderFor(workspace.project)))
    const caches = isWithinAny(lockedWithin(this.policy), kept) ? join(directory.temporary, 'kept') : kept
    this.#caches = { shared: join(caches, 'shared'), own: join(caches, options.isCheck ? 'checks' : 'agents') }
    for (const path of this.writable('write')) makeWritable(path)
    this.proxy = new SandboxProxy(
      this,
      new Dialler({ ...(registries.proxy && { http_proxy: registries.proxy }), ...env }, authorities),
      signer,
    )
    this.launcher = directory.write('run', launcherText(directory.path), 0o700)
    this.prelude = join(directory.path, 'prelude.sh')
    const copies = writeCopies(directory, settings)
    this.#variables = {
      ...QUIET,
      ...dummiesFor(workspace.root, this.policy.withheld),
      ...copies,
      ...detourYarn(directory, this.policy, env, copies.npm_config_userconfig as string),
      TMPDIR: directory.temporary,
      TMPPREFIX: join(directory.temporary, 'zsh'),
    }
  }

  /** Whether work with these rights is sandboxed. */
  covers(rights: Rights): boolean {
    return rights === 'read' || !this.options.onlyForReading
  }

  writable(rights: Rights): string[] {
    return [
      this.directory.temporary,
      ...(rights === 'write' ? [...Object.values(this.#caches), ...this.policy.writable] : []),
    ]
  }

  /** For a harness that can hide only what exists as it starts. */
  hiddenNow(): string[] {
    this.#unhidden = this.policy.hidden.filter((path) => !existsSync(path))
    return this.policy.hidden.filter((path) => !this.#unhidden.includes(path))
  }

  /** For a harness whose sandbox takes no mounts of ours: the command that starts it with the links locked. */
  withLinksLocked<T extends Pick<Command, 'program' | 'args' | 'env'>>(command: T): T {
    const links = this.covers('write') ? this.policy.links : []
    const locks = writeLinkLocks(this.directory, 'harness-links', links, this.safePath)
    if (!locks) return command
    this.links.noteLocked(links)
    const { program, args, env } = command
    return { ...command, program: locks, args: [program, ...args], env: { ...env, PERL_BADLANG: '0' } }
  }

  /** Whether its harness has to start again: a secret has appeared that it does not hide, or a link has changed. */
  get isOutgrown(): boolean {
    const isNew = (path: string) => !this.policy.records.includes(path) && existsSync(path)
    return this.links.hasChanged || this.#unhidden.some(isNew)
  }

  /** For a harness, or a command that a person has let out: it finds no program that an agent wrote, and our `git`. */
  get outerPath(): string {
    return this.options.onlyForReading
      ? (this.options.env.PATH ?? '')
      : `${join(this.directory.path, 'bin')}:${this.safePath}`
  }

  /** What a command gets besides the user's variables, less the way to the proxy. */
  variables(rights: Rights): Record<string, string> {
    const { env } = this.options
    const scratch = rights === 'write' ? undefined : join(this.directory.temporary, 'caches')
    return { ...cacheVariables(this.#caches, scratch, env), ...this.#variables }
  }

  /** Call it before each piece of work. */
  enter(rights: Rights): Promise<void> {
    this.entered = this.#enter(rights)
    return this.entered
  }

  async #enter(rights: Rights): Promise<void> {
    this.rights = rights
    writeCommandFiles(this)
    if (!this.covers(rights)) return
    if (rights === 'write') {
      const locked = lockedWithin(this.policy)
      this.links.keep(this.policy.links)
      this.directory.needStandIns(locked)
      this.directory.write('excludes', excludesText(this.gitSettings, this.policy.root, placeStandIns(locked)))
    }
    if (this.options.workspace.git?.private) await this.privateGit.begin(this.policy.root)
  }

  /** Call it once the work has ended. It shares the commits, and makes the worktree an ordinary one again. */
  async leave(): Promise<void> {
    await this.entered.catch(() => undefined)
    await this.privateGit.end().finally(() => this.links.restore())
  }

  /** Call it only when no command is running. */
  tidy(): void {
    this.links.forget()
    this.directory.needStandIns([])
  }

  /** Hosts, ports and commands hold from the next connection or command. The rest is for the next sandbox. */
  regrant({ hosts, ports, commands }: Policy): void {
    this.policy = { ...this.policy, hosts, ports, commands }
    writeCommandFiles(this)
  }

  async close(): Promise<void> {
    this.proxy.close()
    await this.leave().finally(() => {
      this.links.forget()
      return this.directory.remove()
    })
  }

  defaultRegistries(): Promise<URL[]> {
    return defaultRegistries({ ...this.options.env, PATH: this.safePath })
  }

  onRefused(grant: Grant): Promise<boolean> {
    return this.options.onRefused(grant)
  }

  /** The PATH less whatever an agent could have written. */
  get safePath(): string {
    return pathOutside(this.options.env.PATH ?? '', this.policy.writable).join(':')
  }
}

/** A sandbox passes over a writable path that is missing. One with a dot in its name may be meant for a file. */
function makeWritable(path: string): void {
  try {
    if (!basename(path).includes('.')) mkdirSync(path, { recursive: true })
  } catch {
    // It is a file, or nobody could write there.
  }
}
