import type { ReactNode } from 'react'
import { inert } from '../../../lib/text.ts'
import type { Tone } from '../../model/work/runs.ts'

export function Tag({ tone = 'plain', children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="tag" data-tone={tone}>
      {children}
    </span>
  )
}

/** A state in a word, after a dot in its colour. */
export function Status({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <span className="status" data-tone={tone}>
      {children}
    </span>
  )
}

export function Callout({ tone, text }: { tone: Tone; text: string }) {
  return (
    <p className="callout" data-tone={tone}>
      {inert(text)}
    </p>
  )
}

/** People are round and agents square. The hue follows from the name. */
export function Avatar({ name, kind }: { name: string; kind: string }) {
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 7)
  return (
    <span
      className="avatar"
      data-kind={kind}
      style={{ color: `light-dark(oklch(0.42 0.09 ${hue}), oklch(0.82 0.08 ${hue}))` }}
      aria-hidden
    >
      {name.slice(0, kind === 'agent' ? 2 : 1)}
    </span>
  )
}

export function Meter({ fraction, label, warns = false }: { fraction: number; label: string; warns?: boolean }) {
  return <progress className="meter" data-tone={warns ? 'needs' : 'good'} value={fraction} aria-label={label} />
}

export function Logo() {
  return (
    <svg className="logo" viewBox="6 6 20 20" aria-hidden>
      <rect x="7" y="7" width="8" height="8" rx="2" />
      <rect x="17" y="7" width="8" height="8" rx="2" />
      <rect x="7" y="17" width="8" height="8" rx="2" />
      <circle cx="21" cy="21" r="4.2" />
    </svg>
  )
}
