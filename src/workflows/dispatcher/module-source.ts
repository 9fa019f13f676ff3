import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { z } from 'zod'
import { linkedAbort, within } from '../../lib/signals.ts'
import { storable } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { parseInput } from '../../protocol/core/parse.ts'
import { Actor, type WatchEvent } from '../../protocol/features/watches/watch.ts'
import type { Project } from '../../runner/machine/project.ts'
import { oneByOne } from './forge-source.ts'
import type { Source } from './source.ts'

const Polled = z.object({
  cursor: z.json(),
  events: z
    .array(
      z.object({
        text: z.string().min(1).transform(storable),
        trusted: z.boolean().default(false),
        wake: Actor.nullable().default(null),
      }),
    )
    .max(999),
})
const Kept = z.object({ cursor: z.json() }).nullable()

type Poll = (request: { target: string; cursor: unknown; signal: AbortSignal }) => unknown

/** A source of the project's own: a module, named in `watch_sources`, that exports `poll`. */
export async function moduleSource({ root, settings }: Project, name: string, stopping: AbortSignal): Promise<Source> {
  const path = Object.hasOwn(settings.watchSources, name) && settings.watchSources[name]
  if (!path)
    throw new BullpenError('invalid_settings', `"${name}" is not in watch_sources, or the project is not trusted.`)
  const { poll } = (await import(pathToFileURL(resolve(root, path)).href)) as { poll?: Poll }
  if (typeof poll !== 'function') throw new BullpenError('invalid_settings', `${path} exports no function "poll".`)

  return (watches) =>
    oneByOne(watches, async ({ target, cursor: stored }) => {
      const kept = Kept.parse(stored)
      const { signal, abort } = linkedAbort(stopping)
      const asking = async () => parseInput(Polled, await poll({ target, cursor: kept?.cursor ?? null, signal }), path)
      const polled = await within(settings.forgeTimeoutSeconds * 1000, asking(), signal).finally(abort)
      if (!polled) throw new BullpenError('timeout', `${path} did not answer within ${settings.forgeTimeoutSeconds} s.`)
      const events: WatchEvent[] = polled.events.map((event) => ({ type: 'other', ...event }))
      return {
        cursor: { cursor: polled.cursor },
        events: kept ? events : [{ type: 'started', state: '', remarks: 0 }, ...events],
      }
    })
}
