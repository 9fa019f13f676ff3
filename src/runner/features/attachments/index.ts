import { createWriteStream, existsSync } from 'node:fs'
import { mkdir, readFile, rename, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { download } from '../../../client/attachments.ts'
import type { Picture } from '../../../harnesses/harness.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { BullpenError, explain } from '../../../protocol/core/errors.ts'
import type { Attachment, Message } from '../../../protocol/core/records.ts'
import { secretIn } from '../../../protocol/core/secrets.ts'
import { OVERHEARD } from '../../core/briefing.ts'
import type { AgentContext, HeadlessContext, RunnerFeature, SessionHooks } from '../../core/feature.ts'
import { directoryOf, removeFiles } from './places.ts'
import { takeFile } from './take.ts'

/** Providers refuse a request with a larger picture, and then every later one of that session. It goes as a path. */
const PICTURE = { bytes: 3_750_000, pixels: 8000, bytesInAll: 15_000_000 }
const NAME_CHARACTERS = 60

const sessions = new Map<string, HeadlessContext>()

/** Puts the files of a briefing's messages where the agent can read them, and lets it attach its own. */
export const attachments: RunnerFeature = {
  session: receiving,
  headlessSession(agent) {
    sessions.set(agent.memberId, agent)
    return { close: async () => void (sessions.get(agent.memberId) === agent && sessions.delete(agent.memberId)) }
  },
  calls: {
    discard: ({ messageId }, { homeRoot }) => removeFiles(homeRoot, (id) => id === messageId),
    async attach({ memberId, path }) {
      const agent = sessions.get(memberId)
      if (!agent) throw new BullpenError('conflict', 'That agent has no session on this runner.')
      return takeFile(agent, path)
    },
  },
}

function receiving({ machine, memberId, hub }: AgentContext): SessionHooks {
  const { homeRoot } = machine
  const pathOf = ({ id }: Message, at: number, { name }: Attachment) =>
    join(directoryOf(homeRoot, memberId), id, `${at + 1}-${[...name].slice(-NAME_CHARACTERS).join('')}`)

  async function fetchTo(path: string, { id, picture }: Attachment, isAddressed: boolean): Promise<void> {
    if (existsSync(path)) return
    await mkdir(dirname(path), { recursive: true, mode: 0o700 })
    await pipeline(download({ call: hub }, id), createWriteStream(`${path}.part`, { mode: 0o600 }))
    if (!isAddressed && !picture && secretIn(await readFile(`${path}.part`, 'utf8'))) {
      await rm(`${path}.part`)
      throw new BullpenError('forbidden', 'It holds a secret, and was not addressed to you.')
    }
    await rename(`${path}.part`, path)
  }

  return {
    async section({ wake: { deliveries, context, corrections = [] }, prompts }) {
      for (const { message } of corrections)
        if (message.deletedAt) await removeFiles(homeRoot, (id) => id === message.id)
      const lines: string[] = []
      for (const message of [...context, ...deliveries.map((one) => one.message)]) {
        for (const [at, file] of message.attachments.entries()) {
          const path = pathOf(message, at, file)
          const where = await fetchTo(
            path,
            file,
            deliveries.some((one) => one.message === message && !OVERHEARD.includes(one.cause)),
          ).then(
            () => quote(path),
            (error: unknown) => `${quote(file.name)} could not be fetched. ${explain(error)}`,
          )
          lines.push(`- ${message.id}: ${where}`)
        }
      }
      return lines.length > 0 ? [prompts('attachments'), ...lines].join('\n') : undefined
    },

    async pictures({ wake }) {
      const pictures: Picture[] = []
      let room = PICTURE.bytesInAll
      for (const { message } of wake.deliveries) {
        for (const [at, file] of message.attachments.entries()) {
          const { picture, bytes } = file
          const path = pathOf(message, at, file)
          if (
            !picture ||
            bytes > Math.min(PICTURE.bytes, room) ||
            Math.max(picture.width, picture.height) > PICTURE.pixels ||
            !existsSync(path)
          )
            continue
          room -= bytes
          pictures.push({ type: picture.type, base64: await readFile(path, 'base64') })
        }
      }
      return pictures
    },
  }
}
