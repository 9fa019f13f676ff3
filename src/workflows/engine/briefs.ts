import { randomUUID } from 'node:crypto'
import { clip, storable } from '../../lib/text.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import { outsideBlock } from '../../protocol/features/forges/outside-text.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import type { CheckResult } from '../../protocol/features/runs/evidence.ts'

export type Section = [name: string, text: string | false | null | undefined]

const BRIEF_CHARACTERS = 190_000

/** The tags carry a random suffix, so that no file, output or answer can close its section or forge another. */
export function compose(orders: (string | false)[], sections: Section[]): string {
  const suffix = randomUUID().slice(0, 6)
  const parts = sections.flatMap(([name, text]) => (text ? `<${name}-${suffix}>\n${text}\n</${name}-${suffix}>` : []))
  return storable(clip([...orders.filter(Boolean), ...parts].join('\n\n'), BRIEF_CHARACTERS))
}

/** For what a model wrote, before it enters a workflow's state, which has to fit into one request. */
export const cut = (text: string, characters: number) => storable(clip(maskSecrets(text.trim()), characters))

export const bullets = (items: string[]) => items.map((item) => `- ${item}`).join('\n')

export function results(checks: CheckResult[], showPassed: boolean): string {
  const shown = (check: CheckResult) => (showPassed || check.exitCode !== 0 ? outsideBlock(check.output) : '')
  return checks.map((check) => `$ ${check.command}\n${verdictOf(check)}\n${shown(check)}`.trim()).join('\n\n')
}
