import { z } from 'zod'
import type { Rights } from '../../protocol/core/fields.ts'
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts'
import type { JsonLines } from '../json-lines.ts'
import { domainsIn, OwnSettings, sandboxSettings, writableIn } from './sandbox.ts'

const Settings = z.object({ effective: OwnSettings })

/** Keeps a running Claude Code's sandbox in step with the turn's rights. It acts before a command, so a wake does not wait. */
export class SandboxSwitch {
  readonly #lines: JsonLines
  readonly #sandbox: Sandbox
  readonly #sessionId: string
  /** It starts set for writing. Each switch puts the whole policy into the model's context again. */
  #rights: Rights | undefined = 'write'
  #last: Promise<unknown> = Promise.resolve()

  constructor(lines: JsonLines, sandbox: Sandbox, sessionId: string) {
    this.#lines = lines
    this.#sandbox = sandbox
    this.#sessionId = sessionId
  }

  /** Gives the settings that then hold. */
  to(rights: Rights): Promise<OwnSettings> {
    const switched = this.#last.then(() => this.#switchTo(rights))
    this.#last = switched.catch(() => undefined)
    return switched
  }

  async #switchTo(rights: Rights): Promise<OwnSettings> {
    const sandbox = this.#sandbox
    await sandbox.entered
    if (rights !== this.#rights) {
      this.#rights = undefined
      const alsoWritable = writableIn(await this.#settings()).filter((path) => path !== sandbox.directory.temporary)
      const extras = { alsoWritable, sessionId: this.#sessionId }
      const settings = { sandbox: sandbox.covers(rights) ? sandboxSettings(sandbox, rights, extras) : null }
      await this.#control({ subtype: 'apply_flag_settings', settings })
      this.#rights = rights
    }
    const settings = await this.#settings()
    sandbox.ownDomains = domainsIn(settings)
    return settings
  }

  async #settings(): Promise<OwnSettings> {
    return Settings.parse(await this.#control({ subtype: 'get_settings' })).effective
  }

  #control(request: object): Promise<unknown> {
    return this.#lines.request((id) => ({ type: 'control_request', request_id: id, request }))
  }
}
