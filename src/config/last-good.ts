import type { Log } from '../lib/log.ts'
import { hasCode } from '../protocol/core/errors.ts'
import type { AgentRole } from '../protocol/core/role.ts'
import { type Env, type Home, projectRoot } from './home.ts'
import { loadProjectSettings, type ProjectSettings } from './settings.ts'

/**
 * Reads projects' settings and roles afresh each time, for a process that lives long. Where a file has gone bad, its
 * last good reading stands, so that a slip in an editor stops nothing. New work asks `strictly`, and is told the fault.
 */
export function projectReader(home: Home, env: Env, log: Pick<Log, 'warn'>) {
  const projects = new Map<string, ProjectSettings>()
  const roles = new Map<string, AgentRole>()
  let reported: string | undefined

  return (directory: string, { strictly = false } = {}) => {
    function reading<T>(known: Map<string, T>, key: string, read: () => T): T {
      try {
        const value = read()
        known.set(key, value)
        return value
      } catch (error) {
        const earlier = known.get(key)
        if (strictly || !earlier || !hasCode(error, 'invalid_settings', 'limit_exceeded')) throw error
        if (error.message !== reported) log.warn({ err: error }, 'kept the last good settings')
        reported = error.message
        return earlier
      }
    }
    const project = reading(projects, projectRoot(directory), () => loadProjectSettings(home, env, directory))
    const get = (name: string) => reading(roles, `${project.root}\0${name}`, () => project.roles.get(name))
    return { ...project, roles: { get } }
  }
}
