import { existsSync, mkdirSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { rootCertificates } from 'node:tls'
import which from 'which'
import type { Rights } from '../../protocol/fields.ts'
import type { Grant } from '../../protocol/grant.ts'
import { shellWord } from '../../protocol/text.ts'
import { homeOf, isWithinAny, realPath } from '../paths.ts'
import { folderFor } from '../private-git/places.ts'
import { type PrivateGit, usePrivateGit } from '../private-git.ts'
import { type Authority, authority } from './authority.ts'
import { defaultRegistries } from './default-registries.ts'
import { Dialler } from './dialler.ts'
import { SandboxDirectory } from './directory.ts'
import { committedSettings, excludesText, type GitSettings, gitConfigText, gitSettingsFor } from './git-settings.ts'
import { LIMITS_FILE, type Limits, launcherText } from './launcher.ts'
import { hostOf, isLoopback, type OwnDomains, originToOpen, portOf, type Reach } from './network.ts'
import { gitShimText, HOOKS, hookLimits, hookShimText } from './outside-git.ts'
import { lockedWithin, type Policy, policyFor, type Site } from './policy.ts'
import { HAS_OWN_LOOPBACK, INNER_PROXY_PORT, preludeText, READ_ONLY_OUTSIDE } from './prelude.ts'
import { SandboxProxy } from './proxy.ts'
import { dummiesFor, type Registries, registriesOf } from './registries.ts'
import { textOf } from './text-file.ts'
import { placeStandIns } from './stand-ins.ts'
import { authorityVariables, cacheVariables, proxyVariables, QUIET } from './variables.ts'

export interface SandboxOptions extends Site {
  /** Whether the person has trusted the project, so that its committed settings may name registries. */
  trusted: boolean
  /** Under `full`, work that may write has no sandbox. */
  onlyForReading?: boolean | undefined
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
  ownDomains: OwnDomains = { allowed: [], denied: [] }
  readonly options: SandboxOptions
  readonly registries: Registries
  readonly directory: SandboxDirectory
  readonly caches: string
  readonly proxy: SandboxProxy
  /** A program that runs its arguments in the sandbox. */
  readonly launcher: string
  /** A script for a command's shell to read first. It tells by itself whether it is inside a sandbox. */
  readonly prelude: string
  readonly #git: GitSettings
  readonly #variables: Record<string, string>
  #unhidden: string[] = []
  #kept: string[] = []
  #privateGit: PrivateGit | undefined

  static async open(options: SandboxOptions): Promise<Sandbox> {
    const { workspace, env, trusted } = options
    const [git, committed] = await Promise.all([
      gitSettingsFor(workspace, env),
      trusted ? committedSettings(workspace.project) : {},
    ])
    const registries = registriesOf(env, committed)
    const sandbox = new Sandbox(options, git, registries, needsAuthority(registries) ? await authority() : undefined)
    try {
      await sandbox.proxy.listen(sandbox.directory.socket)
      sandbox.#write()
      return sandbox
    } catch (error) {
      await sandbox.close()
      throw error
    }
  }

  private constructor(
    options: SandboxOptions,
    git: GitSettings,
    registries: Registries,
    signer: Authority | undefined,
  ) {
    const { workspace, env, directories } = options
    this.options = options
    this.registries = registries
    this.#git = git
    this.policy = policyFor(options)
    this.caches = realPath(join(directories.caches, folderFor(workspace.project)))
    // A sandbox passes over a writable path that is missing.
    for (const path of [this.caches, ...this.policy.writable])
      if (!existsSync(path)) mkdirSync(path, { recursive: true })

    const directory = new SandboxDirectory(directories.sandboxes)
    const authorities = [...registries.authorities, env.NODE_EXTRA_CA_CERTS ?? '', env.SSL_CERT_FILE ?? '']
      .map(textOf)
      .filter(Boolean)
    this.directory = directory
    this.proxy = new SandboxProxy(this, new Dialler(env, authorities), (host) =>
      (signer as Authority).certificateFor(host),
    )
    this.launcher = directory.write('run', launcherText(directory.path), 0o700)
    this.prelude = join(directory.path, 'prelude.sh')
    const bundle = [signer?.certificate ?? '', ...authorities, ...rootCertificates].join('\n')
    this.#variables = {
      ...QUIET,
      ...dummiesFor(workspace.root, this.policy.withheld),
      ...registries.variables,
      ...((signer || registries.authorities.length > 0) &&
        authorityVariables(directory.write('authorities.pem', bundle))),
      npm_config_userconfig: directory.write('npmrc', registries.npmrc),
      ...(env.NPM_CONFIG_USERCONFIG && { NPM_CONFIG_USERCONFIG: join(directory.path, 'npmrc') }),
      PIP_CONFIG_FILE: directory.write('pip.conf', registries.pipConf),
      GIT_CONFIG_GLOBAL: directory.write('gitconfig', gitConfigText(git, directory.write('excludes', git.excludes))),
      TMPDIR: directory.temporary,
      TMPPREFIX: join(directory.temporary, 'zsh'),
    }
    const program = which.sync('git', { path: this.#safePath, nothrow: true })
    if (program) directory.write('bin/git', gitShimText(workspace, program, join(directory.path, 'hooks')), 0o700)
    for (const hook of HOOKS) directory.write(`hooks/${hook}`, hookShimText(this.launcher), 0o700)
  }

  /** Whether work with these rights is sandboxed. */
  covers(rights: Rights): boolean {
    return rights === 'read' || !this.options.onlyForReading
  }

  writable(rights: Rights): string[] {
    return [this.directory.temporary, ...(rights === 'write' ? [this.caches, ...this.policy.writable] : [])]
  }

  /** For a harness that can hide only what exists as it starts. */
  hiddenNow(): string[] {
    this.#unhidden = this.policy.hidden.filter((path) => !existsSync(path))
    return this.policy.hidden.filter((path) => !this.#unhidden.includes(path))
  }

  /** Whether a secret has appeared since, so that such a harness has to start again. */
  get isOutgrown(): boolean {
    return this.#unhidden.some((path) => existsSync(path))
  }

  /** For a harness, or a command that a person has let out: it finds no program that an agent wrote, and our `git`. */
  get outerPath(): string {
    return this.options.onlyForReading
      ? (this.options.env.PATH ?? '')
      : `${join(this.directory.path, 'bin')}:${this.#safePath}`
  }

  /** What a command gets besides the user's variables, less the way to the proxy. */
  variables(rights: Rights): Record<string, string> {
    const { env } = this.options
    const scratch = rights === 'write' ? this.caches : join(this.directory.temporary, 'caches')
    return { ...cacheVariables(this.caches, scratch, env, homeOf(env)), ...this.#variables }
  }

  /** Call it before each piece of work. */
  async enter(rights: Rights): Promise<void> {
    this.rights = rights
    this.#write()
    if (!this.covers(rights)) return
    if (rights === 'write') {
      const locked = lockedWithin(this.policy)
      this.directory.needStandIns([...this.#kept, ...locked])
      this.directory.write('excludes', excludesText(this.#git, this.policy.root, placeStandIns(locked)))
    }
    if (this.options.workspace.git?.private) this.#privateGit ??= await usePrivateGit(this.policy.root)
  }

  /** Brings the commits made so far into the person's repository. If that fails, `leave` will say why. */
  async share(): Promise<void> {
    await this.#privateGit?.sync().catch(() => undefined)
  }

  /** The same once the work has ended, which also makes the worktree an ordinary one again. */
  async leave(): Promise<void> {
    const use = this.#privateGit
    this.#privateGit = undefined
    await use?.release()
  }

  /** Call it only when no command is running. */
  tidy(): void {
    this.directory.needStandIns(this.#kept)
  }

  /** Makes directories that a harness would otherwise make and leave behind. They go when the sandbox closes. */
  keepStandIns(paths: string[]): void {
    this.#kept = paths
    this.tidy()
    placeStandIns(paths)
  }

  /** Hosts, ports and commands hold from the next connection or command. The rest is for the next sandbox. */
  regrant({ hosts, ports, commands }: Policy): void {
    this.policy = { ...this.policy, hosts, ports, commands }
    this.#write()
  }

  async close(): Promise<void> {
    this.proxy.close()
    await this.leave().finally(() => this.directory.remove())
  }

  defaultRegistries(): Promise<URL[]> {
    return defaultRegistries({ ...this.options.env, PATH: this.#safePath })
  }

  onRefused(grant: Grant): Promise<boolean> {
    return this.options.onRefused(grant)
  }

  get #programs(): { safe: string[]; unsafe: string[] } {
    const all = (this.options.env.PATH ?? '').split(':').filter(Boolean)
    const safe = all.filter((entry) => isAbsolute(entry) && !isWithinAny(this.policy.writable, realPath(entry)))
    return { safe, unsafe: all.filter((entry) => !safe.includes(entry)) }
  }

  get #safePath(): string {
    return this.#programs.safe.join(':')
  }

  #write(): void {
    const { directory, policy, rights, proxy } = this
    const { safe, unsafe } = this.#programs
    const { git } = this.options.workspace
    const local = this.registries.urls.filter((url) => isLoopback(hostOf(url))).map(portOf)
    const address = `http://${proxy.login}@127.0.0.1:${HAS_OWN_LOOPBACK ? INNER_PROXY_PORT : proxy.port}`
    const inside = preludeText({
      withheld: policy.withheld,
      variables: { ...this.variables(rights), ...proxyVariables(address), BULLPEN_SANDBOX: rights },
      programs: unsafe,
      ports: rights === 'write' ? [...new Set([...policy.ports, ...local])] : [],
      login: directory.write('login', proxy.login),
    })
    const outside =
      rights === 'read'
        ? `echo ${shellWord(READ_ONLY_OUTSIDE)} >&2; exit 1`
        : `export PATH=${shellWord(join(directory.path, 'bin'))}:"$PATH"`
    const both = `if [ -n "\${BULLPEN_SANDBOX-}" ]; then :\nelif ${this.isOutside}; then\n${outside}\nelse\n${inside}fi\n`
    directory.write('prelude.sh', this.covers(rights) ? both : '')
    const limits: Limits = {
      hidden: policy.hidden,
      writable: this.writable(rights),
      locked: rights === 'write' ? lockedWithin(policy) : [],
      withheld: policy.withheld,
      hook: git && rights === 'write' ? hookLimits(git) : undefined,
      proxy: { port: proxy.port, socket: directory.socket },
      prelude: this.prelude,
      path: safe.join(':'),
    }
    directory.write(LIMITS_FILE, JSON.stringify(limits))
  }

  /** A shell's test for being in no sandbox. */
  get isOutside(): string {
    return `[ -w ${shellWord(this.directory.path)} ]`
  }
}

function needsAuthority(registries: Registries): boolean {
  const hosts = registries.credentials.flatMap(({ prefix }) =>
    URL.canParse(`https:${prefix}`) ? new URL(`https:${prefix}`) : [],
  )
  const named = registries.urls.map((url) => originToOpen(registries, hostOf(url), portOf(url)))
  const unnamed = hosts.filter(({ host }) => !registries.urls.some((url) => url.host === host))
  return unnamed.length > 0 || named.some((origin) => origin?.startsWith('https:'))
}
