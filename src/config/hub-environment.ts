import { parseEnv } from 'node:util'
import type { Env, Home } from './home.ts'
import { readTextFile } from './text-file.ts'

/** A hub or a runner that starts at login has no shell to get its tokens from, so it also reads them from a file. */
export function withSavedVariables(home: Home, env: Env): Env {
  return { ...(parseEnv(readTextFile(home.variables) ?? '') as Env), ...env }
}
