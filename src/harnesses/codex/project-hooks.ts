import { z } from 'zod'
import { confinedCommand, decidesOnCalls, runsUnconfined } from '../project/programs.ts'
import { AppServer } from './app-server.ts'
import type { ProjectOptions } from './project.ts'

const Hook = z.object({
  key: z.string(),
  eventName: z.string(),
  source: z.string(),
  command: z.string().nullish(),
  matcher: z.string().nullish(),
  timeoutSec: z.number().nullish(),
  async: z.boolean().nullish(),
  enabled: z.boolean(),
  currentHash: z.string(),
  trustStatus: z.string(),
})
type Hook = z.infer<typeof Hook>
const Listed = z.object({ data: z.array(z.object({ hooks: z.array(Hook) })) })

/**
 * Settings that switch off the project's hooks, and put confined ones in the place of those that the person has
 * approved in Codex. `isLoaded` says whether the thread will read the project's own.
 */
export async function confinedHooks(
  server: Pick<AppServer, 'ask'>,
  options: ProjectOptions,
  project: string,
  isLoaded: boolean,
): Promise<Record<string, unknown>> {
  if (isLoaded && runsUnconfined(options) && !options.toolless) return {}
  const ofProject = (await hooksOf(server, project)).filter(({ source }) => source === 'project')
  const approved = ofProject.filter(({ enabled, trustStatus }) => enabled && trustStatus === 'trusted')
  const replaced = approved.filter(({ command, eventName }) => command || !isLoaded || decidesOnCalls(eventName))
  const copies = replaced.flatMap((hook) => {
    const command = hook.command && !options.toolless && confinedCommand(hook.command, options, hook.eventName)
    return command ? { ...hook, command } : []
  })
  const events = [...new Set(copies.map(eventOf))].map(
    (event) => [`hooks.${event}`, copies.filter((hook) => eventOf(hook) === event).map(groupOf)] as const,
  )
  // A hook runs only under the hash by which it was approved, and only a Codex that starts with it can tell that.
  const args = [...(options.args ?? []), ...events.flatMap(([key, groups]) => ['-c', `${key}=${inlineToml(groups)}`])]
  const listed = events.length === 0 ? [] : await hooksOfNewServer({ ...options, args })
  const ours = listed.filter(
    ({ source, command }) => source === 'sessionFlags' && copies.some((copy) => copy.command === command),
  )
  const state = [
    ...replaced.map(({ key }) => [key, { enabled: false }]),
    ...ours.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]),
  ]
  return state.length === 0 ? {} : { ...Object.fromEntries(events), 'hooks.state': Object.fromEntries(state) }
}

async function hooksOf(server: Pick<AppServer, 'ask'>, cwd: string): Promise<Hook[]> {
  return (await server.ask('hooks/list', { cwds: [cwd] }, Listed)).data.flatMap(({ hooks }) => hooks)
}

function hooksOfNewServer(options: ProjectOptions): Promise<Hook[]> {
  return AppServer.with(options, async (server) => {
    const hooks = await hooksOf(server, options.cwd)
    await server.lines.child.end()
    return hooks
  })
}

function eventOf({ eventName }: Hook): string {
  return eventName.replace(/^./, (first) => first.toUpperCase())
}

function groupOf({ matcher, command, timeoutSec: timeout, async }: Hook): object {
  const hook = { type: 'command', command, ...(timeout && { timeout }), ...(async && { async }) }
  return { ...(matcher && { matcher }), hooks: [hook] }
}

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(',')}]`
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  return `{${Object.entries(value).map(([key, one]) => `${key}=${inlineToml(one)}`)}}`
}
