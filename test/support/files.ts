import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'
import which from 'which'

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url))

export function temporaryDirectory() {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'bullpen-test-')))
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }))
  return directory
}

export function writeFiles(root: string, files: Record<string, string | Buffer>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 })
  }
  return root
}

/** The path of a system program. Without it the test is skipped, except in CI, where it fails. */
export function systemProgram(name: string, skip: (reason: string) => never) {
  const path = which.sync(name, { nothrow: true, path: `${process.env.PATH}:/usr/sbin` })
  if (path) return path
  if (process.env.CI === 'true') throw new Error(`${name} is not installed; .ci/run should install it`)
  return skip(`${name} is not installed`)
}

/** A picture of 2 by 1 pixels. */
export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAIAAAB7QOjdAAAADUlEQVR4nGP4zwAE/wEHAAH/4iOeWQAAAABJRU5ErkJggg==',
  'base64',
)

/** Made up, and in pieces, so that no scanner takes this file for a leak. */
export const TOKEN = ['ghp', 'Zx8Qw3Er5Ty7Ui9Op1As2Df4Gh6Jk8Lz0Xc1'].join('_')
