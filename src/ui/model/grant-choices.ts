import type { Approval } from '../../protocol/features/approvals/approval.ts'
import { areHosts, hasUnsandboxed } from '../../protocol/features/grants/kinds.ts'
import { grantEffect, grantWarnings } from '../../protocol/features/grants/wording.ts'

interface Choice {
  key: string
  label: string
  tone: 'yes' | 'no' | 'other'
  verdict: { allow: boolean; always?: boolean; everywhere?: boolean }
}

const ALWAYS = { allow: true, always: true }
const ONCE: Choice = { key: 'y', label: 'Allow once', tone: 'yes', verdict: { allow: true } }
const DENY: Choice = { key: 'n', label: 'Deny', tone: 'no', verdict: { allow: false } }
const EVERYWHERE: Choice = { key: 'e', label: 'Everywhere', tone: 'other', verdict: { allow: true, everywhere: true } }

/** The answers to a request that carries grants, and in plain text what the lasting ones do. */
export function grantChoices(approval: Approval): { choices: Choice[]; effect: string } {
  const { grants, root, offer } = approval
  const lasting = lastingChoice(approval)
  const wider = areHosts(grants) ? [EVERYWHERE] : []
  const effect = [
    `"${lasting.label}" lets ${grantEffect(grants, root)}.`,
    ...grantWarnings(grants),
    ...wider.map(({ label }) => `"${label}" does that for every project.`),
    ...(offer ? [`After "${DENY.label}" you are not asked again.`] : []),
  ]
  const rest = hasUnsandboxed(grants) ? [DENY, lasting] : [lasting, ...wider, DENY]
  return { choices: offer ? rest : [ONCE, ...rest], effect: effect.join(' ') }
}

/** Consent to work with no sandbox has a key of its own, so that a habit of pressing y or a cannot give it. */
function lastingChoice({ grants, offer }: Approval): Choice {
  if (hasUnsandboxed(grants)) return { key: 'u', label: 'Run with no sandbox', tone: 'other', verdict: ALWAYS }
  if (offer) return { key: 'y', label: 'Allow', tone: 'yes', verdict: ALWAYS }
  return { key: 'a', label: 'Always', tone: 'other', verdict: ALWAYS }
}
