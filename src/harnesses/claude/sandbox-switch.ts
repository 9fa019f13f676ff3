import pLimit from 'p-limit'
import { z } from 'zod'
import type { Rights } from '../../protocol/core/fields.ts'
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts'
import type { JsonLines } from '../json-lines.ts'
import { domainsIn, OwnSettings, sandboxSettings, writableIn } from './sandbox.ts'

const Settings = z.object({ effective: OwnSettings })

/** Keeps a running Claude Code's sandbox in step with the turn's rights. It acts before a command, so a wake does not wait. */
export function sandboxSwitch(lines: JsonLines, sandbox: Sandbox, sessionId: string) {
  const control = (request: object) => lines.request((id) => ({ type: 'control_request', request_id: id, request }))
  const ownSettings = async () => Settings.parse(await control({ subtype: 'get_settings' })).effective
  const oneAtATime = pLimit(1)
  /** It starts set for writing. Each switch puts the whole policy into the model's context again. */
  let current: Rights | undefined = 'write'

  /** Gives the settings that then hold. */
  async function switchTo(rights: Rights): Promise<OwnSettings> {
    await sandbox.entered
    if (rights !== current) {
      current = undefined
      const alsoWritable = writableIn(await ownSettings()).filter((path) => path !== sandbox.directory.temporary)
      const extras = { alsoWritable, sessionId }
      const settings = { sandbox: sandbox.covers(rights) ? sandboxSettings(sandbox, rights, extras) : null }
      await control({ subtype: 'apply_flag_settings', settings })
      current = rights
    }
    const settings = await ownSettings()
    sandbox.ownDomains = domainsIn(settings)
    return settings
  }

  return (rights: Rights) => oneAtATime(switchTo, rights)
}
