import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'

/** The nearest directory that has a `.git`, from this one up. Links are not followed. */
export function checkoutAround(directory: string): string | undefined {
  if (existsSync(join(directory, '.git'))) return directory
  return directory === dirname(directory) ? undefined : checkoutAround(dirname(directory))
}
