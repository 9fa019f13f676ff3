import type { HostileDirectory } from './hostile.ts'

// The refs of a private directory, read and written as plain files, since no git of ours may open it.

/** From a ref's full name to what it holds. */
export type Refs = Map<string, string>

export interface Head {
  /** Null when it is detached. */
  ref: string | null
  /** Null on a branch that has no commit yet. */
  commit: string | null
}

const ID = '[0-9a-f]{40}(?:[0-9a-f]{24})?'
const idIn = (text: string) => new RegExp(`^(${ID})\\s*$`).exec(text)?.[1] ?? null
const isRefName = (name: string) => /^refs(\/[^./\0\n ][^/\0\n ]*)+$/.test(name) && !name.endsWith('.lock')

export function headIn(inside: HostileDirectory): Head {
  const text = inside.text('HEAD')
  const ref = /^ref: (.+)\n?$/.exec(text)?.[1]
  return ref && isRefName(ref) ? { ref, commit: refIn(inside, ref) } : { ref: null, commit: idIn(text) }
}

export function refIn(inside: HostileDirectory, ref: string): string | null {
  const loose = inside.read(ref)
  if (loose) return idIn(loose.toString())
  const packed = inside.text('packed-refs')
  const end = packed.indexOf(` ${ref}\n`)
  return end < 0 ? null : idIn(packed.slice(packed.lastIndexOf('\n', end) + 1, end))
}

export function packedRefsIn(inside: HostileDirectory): Refs {
  const lines = inside.text('packed-refs').matchAll(new RegExp(`^(${ID}) (refs/.+)$`, 'gm'))
  return new Map([...lines].map(([, id = '', ref = '']) => [ref, id]))
}

/** Each takes the place of a packed ref of the same name. */
export function looseRefsIn(inside: HostileDirectory): Refs {
  return new Map(
    inside.files('refs').flatMap((ref) => {
      const id = isRefName(ref) && idIn(inside.text(ref))
      return id ? [[ref, id] as const] : []
    }),
  )
}

export function writePackedRefs(inside: HostileDirectory, refs: Refs): void {
  // Without a header that says they are sorted, git sorts them itself.
  inside.write('packed-refs', [...refs].map(([ref, id]) => `${id} ${ref}\n`).join(''))
}

/** Only the newest stash has a ref. The others are lines of its log. */
export function stashesIn(inside: HostileDirectory): string[] {
  const entries = inside.text('logs/refs/stash').matchAll(new RegExp(`^${ID} (${ID}) `, 'gm'))
  return [...entries].map(([, id = '']) => id)
}

/** Keeps a commit on a branch of its own before the ref that held it is overwritten. */
export function rescue(inside: HostileDirectory, commit: string): void {
  inside.write(`refs/heads/rescued-${commit.slice(0, 12)}`, `${commit}\n`)
}
