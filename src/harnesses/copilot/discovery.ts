import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { homeOf } from '../../workspace/paths.ts'
import { textOf } from '../../workspace/text-file.ts'
import type { SessionOptions } from '../harness.ts'
import { projectDirectories } from '../project/files.ts'

const Servers = z.object({ mcpServers: z.record(z.string(), z.looseObject({})) })

/**
 * In a project that is not trusted Copilot may discover nothing, since it would start the project's servers along with
 * the user's. This is the part that is safe, to be given to it by name.
 */
export function undiscovered({ cwd, env, trusted }: SessionOptions): { skills: string[]; servers: object } {
  if (trusted) return { skills: [], servers: {} }
  const home = env.COPILOT_HOME || join(homeOf(env), '.copilot')
  const places = projectDirectories(cwd).flatMap((top) =>
    ['.github', '.agents', '.claude'].map((name) => join(top, name)),
  )
  return {
    skills: [...places, home, join(homeOf(env), '.agents')].map((place) => join(place, 'skills')).filter(existsSync),
    servers: Servers.safeParse(tryJson(textOf(join(home, 'mcp-config.json')))).data?.mcpServers ?? {},
  }
}
