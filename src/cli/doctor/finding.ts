import type { Settings } from '../../protocol/settings.ts'
import type { Shell } from '../shell/shell.ts'

export interface Finding {
  level: 'ok' | 'warning' | 'error'
  text: string
  /** What a person can do about it. */
  cure?: string | undefined
  /** Does that for them. Only what cannot lose work has one. */
  fix?: (() => unknown) | undefined
}

export interface CheckContext {
  shell: Shell
  /** The project that the command was run in. */
  root: string
  /** That project's settings or, if they are broken, the defaults. */
  settings: Settings
  /** Whether a hub answers, so that checks which need one can be made. */
  hasHub: boolean
}

export type Check = (context: CheckContext) => Finding[] | Promise<Finding[]>

export function ok(text: string): Finding {
  return { level: 'ok', text }
}

export function warning(text: string, cure: string, fix?: Finding['fix']): Finding {
  return { level: 'warning', text, cure, fix }
}

export function failure(text: string, cure: string, fix?: Finding['fix']): Finding {
  return { level: 'error', text, cure, fix }
}

/** The faults, or one line to say that there are none. */
export function orOk(faults: Finding[], text: string): Finding[] {
  return faults.length > 0 ? faults : [ok(text)]
}
