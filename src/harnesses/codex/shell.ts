import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { shellWord } from '../../lib/text.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import { type Child, execute, start } from '../../workspace/exec/exec.ts'
import { codexHome } from '../../workspace/paths.ts'
import { SHIM_FOLDER } from '../../workspace/sandbox/bwrap-shim.ts'
import { isGranted, plainWords } from '../../workspace/sandbox/prefixes.ts'
import {
  forwarder,
  HAS_OWN_LOOPBACK,
  INNER_PROXY_PORT,
  isOutside,
  PROXY_HOST,
} from '../../workspace/sandbox/prelude.ts'
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts'
import type { Notification, UserConfig } from './wire.ts'

const MUST_SAY_WHY = 'To run a command outside the sandbox, give a justification.'
/** Only these read our prelude, and only the system's own are surely what their names say. */
const SHELLS = /^(\/usr(\/local)?|\/opt\/homebrew)?\/bin\/(bash|zsh)$/
const CALL_ID = /^[\w-]+$/
const WAIT_STEPS = 3000
/** Codex tells us nothing of a command that fails within 150 ms in words that suggest a sandbox. So none fails that soon. */
const FAIL_SLOWLY = "trap '{ [ $? = 0 ] || sleep 0.25 || :; } 2>/dev/null' EXIT"

/**
 * What Codex's shell does before each command. Under a profile that denies paths, Codex keeps even an approved command
 * from the network and from sockets. So we run such a command ourselves, and its shell only passes on the output.
 */
export class CodexShell {
  readonly sandbox: Sandbox
  readonly #calls: string
  readonly #outside = new Map<string, Promise<Child | undefined>>()
  /** The value of BULLPEN_SESSION in Codex, so that what we start ends with it. */
  mark = ''
  /** The start of Codex's PATH, where it finds our `bwrap`. */
  readonly #shim: string
  #rights: Rights = 'read'

  constructor(sandbox: Sandbox) {
    this.sandbox = sandbox
    this.#calls = join(sandbox.directory.path, 'calls')
    this.#shim = `${join(sandbox.directory.path, SHIM_FOLDER)}:`
    // Codex makes its transcripts' directory only with the first turn, too late to hide it.
    for (const path of [this.#calls, join(codexHome(sandbox.options.env), 'sessions')])
      mkdirSync(path, { recursive: true })
  }

  /** For Codex itself. Its proxy is the only way out of its sandbox, and leads to ours if it takes that for its own way out. */
  get environment(): Record<string, string> {
    const { proxy, outerPath, options } = this.sandbox
    const { HTTPS_PROXY, https_proxy, HTTP_PROXY, http_proxy, ALL_PROXY, all_proxy } = options.env
    const address = `http://${proxy.harnessLogin}@127.0.0.1:${proxy.port}`
    const hasOwn = HTTPS_PROXY || https_proxy || HTTP_PROXY || http_proxy || ALL_PROXY || all_proxy
    // Its proxy pays no heed to NO_PROXY, so that keeps the rest of its traffic away from us.
    return {
      PATH: this.#shim + outerPath,
      HTTPS_PROXY: address,
      https_proxy: address,
      ...(!hasOwn && { NO_PROXY: '*', no_proxy: '*' }),
    }
  }

  /** Settings of Codex's, by their dotted keys. */
  config(user: UserConfig, rights: Rights = 'read'): Record<string, unknown> {
    const { policy, directory } = this.sandbox
    const script = this.prepare(rights)
    const zsh = directory.write('zsh/.zshenv', `. ${shellWord(script)}\n`)
    const set = { BASH_ENV: script, ZDOTDIR: dirname(zsh), TMPDIR: directory.temporary }
    const withheld = this.sandbox.covers('write') ? policy.withheld : []
    return {
      // A profile would undo the prelude, and a snapshot of one holds every variable.
      allow_login_shell: false,
      'features.shell_snapshot': false,
      'shell_environment_policy.exclude': [...(user.shell_environment_policy?.exclude ?? []), ...withheld],
      ...Object.fromEntries(
        Object.entries(set).map(([name, value]) => [`shell_environment_policy.set.${name}`, value]),
      ),
    }
  }

  /** Writes the script for the grants as they are now, and gives its path. Call it as each turn starts. */
  prepare(rights: Rights = 'read'): string {
    const sandbox = this.sandbox
    const { proxy, options, policy } = sandbox
    this.#rights = rights
    const target = `"PROXY:127.0.0.1:${PROXY_HOST}:443,proxyport=$(echo "\${HTTP_PROXY##*:}" | tr -dc 0-9)"`
    const granted =
      rights === 'write' ? policy.commands.map((prefix) => `${shellWord(prefix)}|${shellWord(`${prefix} `)}*`) : []
    const awaitWord = `case \${BASH_EXECUTION_STRING-$ZSH_EXECUTION_STRING} in ${granted.join('|')})
  (n=0; until [ -e "$call.known" ]; do [ $((n += 1)) -le ${WAIT_STEPS} ] && sleep 0.01 || exit 1; done) || exit 1
esac`
    const script = `if [ -z "\${BULLPEN_SANDBOX-}" ]; then
${FAIL_SLOWLY}
call=${shellWord(this.#calls)}/\${CODEX_TOOL_CALL_ID-}
${granted.length > 0 ? awaitWord : ''}
if [ -p "$call.out" ]; then cat "$call.out"; exit "$(cat "$call.exit" 2>/dev/null || echo 1)"; fi
if ${isOutside(sandbox.directory.path)}; then
  if [ -e "$call.inside" ]; then echo ${shellWord(MUST_SAY_WHY)} >&2; exit 1; fi
else
  ${HAS_OWN_LOOPBACK ? forwarder(`TCP4-LISTEN:${INNER_PROXY_PORT},bind=127.0.0.1`, target) : ':'}
  unset $(env | grep -i '^[a-z_]*proxy=' | cut -d = -f 1) call
fi
unset call
. ${shellWord(sandbox.prelude)}
fi
`
    // With no sandbox, commands must not find the way that we gave Codex to our proxy.
    const own = ['HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy', 'TMPDIR'].map((name) => {
      const value = options.env[name]
      return value === undefined ? `unset ${name}` : `export ${name}=${shellWord(value)}`
    })
    const restore = `case \${HTTPS_PROXY-} in *:${proxy.port}) ${own.join('; ')} ;; esac\n`
    const withoutShim = `_shim=${shellWord(this.#shim)}; PATH=\${PATH/"$_shim"/}; unset _shim\n`
    return sandbox.directory.write('codex.sh', withoutShim + (sandbox.covers(rights) ? script : restore))
  }

  /** The command that the model wrote, if Codex runs it in a shell that reads our script. */
  static commandIn(line: string): string | undefined {
    const [shell = '', flag, command, ...more] = plainWords(line) ?? []
    return SHELLS.test(shell) && flag === '-c' && more.length === 0 ? command : undefined
  }

  isGranted(line: string): boolean {
    return this.#rights === 'write' && isGranted(this.sandbox.policy.commands, CodexShell.commandIn(line) ?? '')
  }

  observe({ method, params }: Notification): void {
    if ((method !== 'item/started' && method !== 'item/completed') || params.item.type !== 'commandExecution') return
    const { id, command, cwd } = params.item
    // The session may be closing, and its files gone.
    void (method === 'item/started' ? this.#onCommand(id, command, cwd) : this.#onCommandEnded(id)).catch(
      () => undefined,
    )
  }

  /** A command that starts like a granted one waits to hear from us whether it leaves the sandbox. */
  async #onCommand(callId: string, line: string, cwd: string | null | undefined): Promise<void> {
    if (this.sandbox.policy.commands.length === 0 || !CALL_ID.test(callId)) return
    if (this.isGranted(line)) await this.runOutside(callId, line, cwd)
    this.sandbox.directory.write(`calls/${callId}.known`, '')
  }

  /** Makes sure that a command which Codex asks about runs in the sandbox or not at all. False if we cannot. */
  holdInside(callId: string, line: string): boolean {
    if (!CALL_ID.test(callId) || CodexShell.commandIn(line) === undefined) return false
    this.sandbox.directory.write(`calls/${callId}.inside`, '')
    return true
  }

  /** The command starts only once Codex's shell opens the pipe, so one that Codex refuses never runs. */
  async runOutside(callId: string, line: string, cwd: string | null | undefined): Promise<void> {
    if (!CALL_ID.test(callId) || CodexShell.commandIn(line) === undefined) return
    if (!this.#outside.has(callId))
      this.#outside.set(
        callId,
        this.#start(join(this.#calls, callId), line, cwd ?? this.sandbox.options.workspace.cwd).catch(() => undefined),
      )
    await this.#outside.get(callId)
  }

  /** Codex has done with the call. What the command left running in the background stays, unless it was cut short. */
  async #onCommandEnded(callId: string): Promise<void> {
    const child = await this.#outside.get(callId)
    this.#outside.delete(callId)
    if (child?.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGTERM')
  }

  async #start(call: string, line: string, cwd: string): Promise<Child | undefined> {
    const sandbox = this.sandbox
    const env = { ...sandbox.options.env, PATH: sandbox.outerPath, BULLPEN_SESSION: this.mark }
    await Promise.all([sandbox.privateGit.share(), execute('mkfifo', [`${call}.out`], { env, timeoutSeconds: 10 })])
    const script = 'exec >"$0.out" 2>&1; /bin/sh -c "$1"; echo $? >"$0.exit"'
    return start('/bin/sh', ['-c', script, call, line], { cwd, env, detached: true, stdio: 'ignore' }).on(
      'error',
      () => undefined,
    )
  }
}
