import { isUtf8 } from 'node:buffer'
import type { FileChange } from '../../protocol/features/runs/evidence.ts'
import { type Hunks, partsOf } from './compare.ts'
import { type Entry, hasNewContent, isHuge, type Side } from './entries.ts'
import type { Listed } from './listing.ts'

export interface FileDiff extends FileChange {
  /** A patch that git can apply, or a line in brackets, which git passes over. */
  patch: string
}

type Reason = NonNullable<FileChange['summarised']>

/** The most of one file's patch, as JSON: among other files, and when it was asked for by name. */
const PATCH_BYTES = { usual: 256_000, asked: 560_000 }
const MINIFIED = { name: /\.([cm]?js|css|map|json|svg)$/, bytes: 20_000, bytesPerLine: 2000 }
const WORDS: Record<Reason, string> = {
  generated: 'is generated',
  binary: 'is binary',
  large: 'is too large to show whole',
  encoding: 'is not UTF-8',
}

export const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value))

export function isReadable(file: Listed): boolean {
  return hasNewContent(file) && !file.isBinary && !isHuge(file)
}

/** Whether `shown` would use the file's hunks. */
export function needsHunks(file: Listed, isAsked: boolean): boolean {
  return isReadable(file) && (isAsked || (!file.isGenerated && !isSurelyLarge(file)))
}

/** A file as a person sees it. One that was asked for by name is shown even if it is generated or large. */
export function shown(file: Listed, hunks: Hunks | null, isAsked = false): FileDiff {
  if (!hasNewContent(file)) return { ...changeOf(file), patch: headerOf(file, false) }
  if (file.isBinary) return summarised(file, 'binary')
  if (file.isGenerated && !isAsked) return summarised(file, 'generated')
  if (!hunks) return summarised(file, 'large')
  const most = isAsked ? PATCH_BYTES.asked : PATCH_BYTES.usual
  const bytes = hunks.reduce((sum, part) => sum + part.length, 0)
  if (!isAsked && isMinified(file, bytes)) return summarised(file, 'generated')
  if (!isAsked && bytes > most) return summarised(file, 'large')

  const isText = hunks.every((part) => isUtf8(part) && !part.includes(0))
  const patch = partsOf(file)
    .map((part, at) => {
      const start = hunks[at]?.subarray(0, most + 1) ?? Buffer.alloc(0)
      return headerOf(part, start.length > 0) + (isText ? start.toString() : escaped(start))
    })
    .join('')
  if (isText && jsonBytes(patch) <= most) return { ...changeOf(file), patch }
  // What is left would not apply, so it is given as remarks.
  const remarks = patch.replace(/([^\n]*)(?:\n|$)/g, (whole, line: string) => (whole ? `# ${line}\n` : ''))
  if (!isText && jsonBytes(remarks) <= most) return summarised(file, 'encoding', remarks)
  return summarised(file, 'large', isAsked ? startOf(remarks, most) : '')
}

export function changeOf({ path, kind, before, added, removed }: Listed): FileChange {
  return { path, kind, ...(kind === 'renamed' && { from: before?.path }), added, removed }
}

function summarised(file: Listed, reason: Reason, remarks = ''): FileDiff {
  const { path, kind, before, after, added, removed } = file
  const facts = [
    kind === 'renamed' ? `renamed from ${JSON.stringify(before?.path)}` : kind,
    ...(before && after && before.mode !== after.mode ? [`mode ${before.mode} to ${after.mode}`] : []),
    reason === 'binary' ? `${(after ?? before)?.bytes} bytes` : `+${added} -${removed}`,
  ]
  const patch = `[${JSON.stringify(path)} ${WORDS[reason]}: ${facts.join(', ')}.]\n${remarks}`
  return { ...changeOf(file), summarised: reason, patch }
}

function isSurelyLarge({ before, after }: Listed): boolean {
  return Math.abs((after?.bytes ?? 0) - (before?.bytes ?? 0)) > PATCH_BYTES.usual
}

function isMinified({ path, added, removed }: Listed, bytes: number): boolean {
  return MINIFIED.name.test(path) && bytes > MINIFIED.bytes && bytes / (added + removed) > MINIFIED.bytesPerLine
}

function escaped(bytes: Buffer): string {
  const hex = (character: string) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`
  return bytes.toString('latin1').replace(/[\0\x80-\xff]/g, hex)
}

function startOf(text: string, bytes: number): string {
  let start = text
  for (let size = jsonBytes(start); size > bytes; size = jsonBytes(start)) {
    start = start.slice(0, Math.floor((start.length * bytes * 0.98) / size))
  }
  return `${start.toWellFormed().replace(/\n$/, '')}\n`
}

function headerOf({ before, after }: Pick<Entry, 'before' | 'after'>, hasHunks: boolean): string {
  const [old, now] = [(before ?? after) as Side, (after ?? before) as Side]
  const named = (prefix: string, { quoted }: Side) => quoted.replace(/^"?/, `$&${prefix}/`)
  // A tab ends a name that has a space in it.
  const label = (prefix: string, side: Side | null) =>
    side ? named(prefix, side) + (side.quoted.includes(' ') ? '\t' : '') : '/dev/null'
  const id = (side: Side | null) => side?.id.slice(0, 12) ?? '0'.repeat(12)
  const lines = [
    `diff --git ${named('a', old)} ${named('b', now)}`,
    !before && `new file mode ${now.mode}`,
    !after && `deleted file mode ${old.mode}`,
    old.mode !== now.mode && `old mode ${old.mode}\nnew mode ${now.mode}`,
    old.quoted !== now.quoted && `rename from ${old.quoted}\nrename to ${now.quoted}`,
    before?.id !== after?.id &&
      `index ${id(before)}..${id(after)}${before?.mode === after?.mode ? ` ${now.mode}` : ''}`,
    hasHunks && `--- ${label('a', before)}\n+++ ${label('b', after)}`,
  ]
  return `${lines.filter(Boolean).join('\n')}\n`
}
