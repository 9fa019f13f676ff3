import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Command } from 'commander'
import type { Client } from '../../client/client.ts'
import { createClient } from '../../client/index.ts'
import { type Env, type Home, homePaths } from '../../config/home.ts'
import { inert } from '../../lib/text.ts'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import { suggest } from '../../protocol/core/names.ts'
import type { Input, OperationName, Output } from '../../protocol/operations.ts'
import { isSetUpShell } from '../../terminal/setup/places.ts'
import { connectionOf, skewWarnings } from './connect.ts'

export class UsageError extends BullpenError {
  constructor(message: string, hint: string | null = null) {
    super('invalid_input', message, hint)
  }
}

export function noSuchCommand(parent: Command, word: string): UsageError {
  const prefix = parent.parent ? `${parent.name()} ` : ''
  const names = parent.commands.map((command) => command.name())
  const hint = suggest(word, names) ?? `See \`bullpen help ${prefix.trim() || '--all'}\`.`
  return new UsageError(`There is no command "${prefix}${word}".`, hint)
}

const PROGRESS_MS = { first: 2000, repeated: 10_000 }

/** One run of the command: where it is, who it acts as, and how it prints. Nothing printed can steer the terminal. */
export class Shell {
  readonly env: Env
  readonly json: boolean
  /** The arguments after `--`. */
  readonly passedOn: string[]
  readonly home: Home
  readonly #warned = new Set<string>()
  #client: Promise<Client> | undefined
  #hasPrintedJson = false

  constructor(env: Env, json: boolean, passedOn: string[]) {
    // We do not start a session that set-up prepared, so its shell lacks the mark by which commands know an agent's.
    this.env = !env.BULLPEN_SESSION && isSetUpShell(env) ? { ...env, BULLPEN_SESSION: 'set-up' } : env
    this.json = json
    this.passedOn = passedOn
    this.home = homePaths(env)
  }

  /** Where the person is. `npm start` moves to the package's directory, and says where it came from. */
  get cwd(): string {
    const viaNpmStart = this.env.npm_package_name === 'bullpen-agents' && this.env.npm_lifecycle_event === 'start'
    return (viaNpmStart && this.env.INIT_CWD) || process.cwd()
  }

  get interactive(): boolean {
    return !this.json && process.stdin.isTTY && process.stdout.isTTY
  }

  path(given: string): string {
    return resolve(this.cwd, given.replace(/^~(?=\/|$)/, this.env.HOME ?? '~'))
  }

  /** The real path of a directory that has to exist. */
  directory(given: string): string {
    if (existsSync(this.path(given))) return realpathSync(this.path(given))
    throw new BullpenError('not_found', `There is no directory ${this.path(given)}.`)
  }

  /** Refuses what only a person may do to this machine. */
  assertPerson(deed: string): void {
    if (this.env.BULLPEN_SESSION) throw new BullpenError('forbidden', `An agent's session cannot ${deed}.`)
  }

  client(): Promise<Client> {
    this.#client ??= connectionOf(this).then(createClient)
    return this.#client
  }

  async call<N extends OperationName>(name: N, input: Input<N>): Promise<Output<N>> {
    const client = await this.client()
    try {
      return await client.call(name, input)
    } catch (error) {
      // This is how a hub of another version refuses an operation or a field that it does not know.
      const info =
        hasCode(error, 'not_found', 'invalid_input') && (await client.call('hub.info', {}).catch(() => undefined))
      if (info) this.warn(skewWarnings(info.version))
      throw error
    }
  }

  /** Says on stderr what is going on, once the work has taken long enough for someone to wonder. */
  async during<T>(doing: string, work: Promise<T>): Promise<T> {
    const startedAtMs = Date.now()
    const tell = () => {
      this.note(`${doing}… ${Math.round((Date.now() - startedAtMs) / 1000)} s`)
      timer = setTimeout(tell, PROGRESS_MS.repeated)
    }
    let timer = setTimeout(tell, PROGRESS_MS.first)
    return work.finally(() => clearTimeout(timer))
  }

  /** Prints the one JSON value that stdout gets. */
  printJson(value: unknown): void {
    this.#hasPrintedJson = true
    process.stdout.write(`${toJson(value)}\n`)
  }

  /** Prints the command's result: the value under --json, else its wording. */
  result<T>(value: T, wording: (value: T) => string): void {
    if (this.json) this.printJson(value)
    else this.say(wording(value))
  }

  /** Calls an operation, and prints what it gives as the command's result. */
  async show<N extends OperationName>(name: N, input: Input<N>, wording: (value: Output<N>) => string): Promise<void> {
    this.result(await this.call(name, input), wording)
  }

  /** Prints for a person. Under --json that is progress, and goes to stderr. */
  say(text: string): void {
    const stream = this.json ? process.stderr : process.stdout
    stream.write(`${inert(text)}\n`)
  }

  note(text: string): void {
    process.stderr.write(`${inert(text)}\n`)
  }

  warn(warnings: string[]): void {
    for (const warning of warnings) {
      if (!this.#warned.has(warning)) this.note(`Warning: ${warning}`)
      this.#warned.add(warning)
    }
  }

  fail(error: BullpenError): void {
    // A server that has said it is ready can still fail, and stdout has had its value by then.
    if (this.json && !this.#hasPrintedJson) this.printJson({ error })
    else this.note([`Error: ${error.message}`, error.hint].filter(Boolean).join('\n'))
  }
}

/** JSON escapes only some control characters. `inert` escapes the rest, in a form that is still JSON. */
function toJson(value: unknown): string {
  return inert(JSON.stringify(value))
}
