import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

export const MAIN = fileURLToPath(new URL('../main.js', import.meta.url))
export const DIST = resolve(MAIN, '../..')
export const PACKAGE_ROOT = resolve(DIST, '..')

/** A clone of the repository has scripts that an installed package lacks. */
export function isCheckout(): boolean {
  return existsSync(join(PACKAGE_ROOT, 'scripts'))
}
