import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { writePrivateFile } from '../../lib/private-file.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'

/** How a harness starts `bullpen mcp`. The command is the home's launcher. */
export interface ServerCommand {
  command: string
  args: string[]
  env: Record<string, string>
}

export interface Edit {
  path: string
  /** From the file's text, which is empty if there is none. It throws if the file is broken. Empty text removes it. */
  change(text: string): string
}

const BOM = '\uFEFF'

/** Makes every edit or, if any file is broken, none. Gives the files that changed. */
export function applyEdits(edits: Edit[], dryRun = false): string[] {
  const planned = edits.map(({ path, change }) => {
    try {
      const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })
      const before = existsSync(path) ? decoder.decode(readFileSync(path)) : ''
      const after = before.startsWith(BOM) ? BOM + change(before.slice(1)) : change(before)
      return { path, before, after }
    } catch (error) {
      const message = `Cannot change ${path}: ${explain(error).split('\n')[0]}`
      throw new BullpenError('invalid_settings', message, 'No file was touched. Mend that one, and try again.')
    }
  })
  const changed = planned.filter(({ before, after }) => before !== after)
  for (const { path, after } of dryRun ? [] : changed) replace(path, after)
  return changed.map(({ path }) => path)
}

/** Whole or not at all, keeping the file's mode and any link to it. */
function replace(path: string, text: string): void {
  const exists = existsSync(path)
  const target = exists ? realpathSync(path) : path
  if (text === '' && !lstatSync(path).isSymbolicLink()) {
    rmSync(path)
    return
  }
  mkdirSync(dirname(target), { recursive: true })
  writePrivateFile(target, text, exists ? { mode: statSync(target).mode } : {})
}
