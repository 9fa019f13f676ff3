import type { z } from 'zod'
import { isMapping, tryJson } from '../lib/json.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import { type SettingName, Settings } from '../protocol/settings.ts'

export function checkedValue(name: SettingName, given: unknown, where: string): Partial<Settings> {
  // A grant's fault names its own entry, and a pasted address may hold a password.
  return { [name]: checked(Settings.shape[name], given, where, name === 'env' || name === 'grants') }
}

/**
 * Checks one value. A variable or a flag is always text, and in a file `"30"` or `npm test` may stand for
 * `30` or `[npm test]`, so each plausible reading is tried.
 */
export function checked(schema: z.ZodType, given: unknown, where: string, isSecret: boolean): unknown {
  const results = readings(given).map((reading) => schema.safeParse(reading))
  const good = results.find((result) => result.success)
  if (good) return good.data

  const issues = results.flatMap((result) => result.error?.issues.slice(0, 1) ?? [])
  // The last reading of a mapping has its numbers as text, so its fault is the real one.
  const issue = isMapping(given) ? issues.at(-1) : (issues.find(({ code }) => code !== 'invalid_type') ?? issues[0])
  const key = isMapping(given) && issue?.path.length ? `${issue.path.join('.')}: ` : ''
  const shown = isSecret ? 'that value' : JSON.stringify(given)
  throw new BullpenError(
    'invalid_settings',
    `${where} cannot be ${shown}. ${key}${issue?.message.replace(/(?<!\?)$/, '.')}`,
  )
}

const WORDS: Record<string, boolean> = {
  true: true,
  yes: true,
  on: true,
  1: true,
  false: false,
  no: false,
  off: false,
  0: false,
}

function readings(given: unknown): unknown[] {
  if (typeof given === 'number') return [given, String(given)]
  if (isMapping(given))
    return [given, Object.fromEntries(Object.entries(given).map(([key, value]) => [key, asText(value)]))]
  if (typeof given !== 'string') return [given]
  const text = given.trim()
  const all = [text, /^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined, WORDS[text.toLowerCase()], asJson(text)]
  return [...all.filter((reading) => reading !== undefined), [text]]
}

function asText(value: unknown): unknown {
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value
}

function asJson(text: string): unknown {
  return /^[[{]/.test(text) ? tryJson(text) : undefined
}
