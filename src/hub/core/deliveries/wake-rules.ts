import type { Intent, Rights, WakePolicy } from '../../../protocol/core/fields.ts'
import type { Cause } from '../../../protocol/core/records.ts'
import { isMachinery } from '../members.ts'
import type { Asker, Party, Wake } from '../message-types.ts'

export interface Listener {
  member: Party
  policy: WakePolicy
}

export interface Facts {
  author: Party
  intent: Intent
  /** The rights of the turn that sends the message. */
  rights: Rights
  isAnswer: boolean
  askers: Asker[]
  mentioned: Party[]
  dmPeer?: Party | undefined
  /** The agent that a person is talking to without naming it. */
  followUp?: Party | undefined
  listeners: Listener[]
  /** Those woken by the line before, of which this one is the rest. */
  pastedTo?: Wake[] | undefined
}

/** Who gets a delivery, and on what terms. Where several rules name a member, the first one stands. */
export function whoIsWoken(facts: Facts): Wake[] {
  const { author, isAnswer, dmPeer, followUp } = facts
  const intent = effectiveIntent(facts)
  const rights: Rights = intent === 'task' ? 'write' : 'read'
  const addressed = (member: Party, cause: Cause): Wake => ({ member, cause, intent, rights, asked: intent !== 'fyi' })

  const wakes = [
    ...facts.askers.map((asker) => backTo(asker, 'answer')),
    ...facts.mentioned.map((member) => addressed(member, 'mention')),
  ]
  if (!isAnswer) {
    wakes.push(...(facts.pastedTo ?? []))
    if (dmPeer) wakes.push(addressed(dmPeer, 'dm'))
    if (followUp && author.kind === 'human' && facts.mentioned.length === 0)
      wakes.push(addressed(followUp, 'follow-up'))
    wakes.push(...facts.listeners.flatMap(overheard))
  }
  return wakes.filter(({ member }, index) => {
    const isFirst = wakes.findIndex((wake) => wake.member.id === member.id) === index
    return isFirst && member.id !== author.id && member.archived_at === null && !isMachinery(member)
  })
}

/** Wakes an asker where it left off. */
export function backTo({ member, inheritance }: Asker, cause: 'answer' | 'notice'): Wake {
  const rights = inheritance?.rights ?? 'read'
  const asking: Intent = rights === 'write' ? 'task' : 'question'
  return { member, inheritance, cause, rights, intent: inheritance?.asks.length ? asking : 'fyi', asked: false }
}

function overheard({ member, policy }: Listener): Wake[] {
  if (policy === 'mentions') return []
  return [{ member, cause: policy === 'all' ? 'policy' : 'digest', intent: 'fyi', rights: 'read', asked: false }]
}

/** Nobody can hand on more than they have: a task from a guest or from a read-only turn is a question. */
function effectiveIntent({ author, intent, rights }: Facts): Intent {
  if (intent === 'fyi') return intent
  if (author.role === 'guest') return 'question'
  return intent === 'task' && rights === 'read' ? 'question' : intent
}

/** The hop of what an agent sends while it handles these messages. */
export function nextHop(handled: { hop: number; fromHuman: boolean }[]): number {
  if (handled.some(({ fromHuman }) => fromHuman)) return 1
  return Math.max(0, ...handled.map(({ hop }) => hop)) + 1
}

/** The limit stops agents from waking each other. It never keeps a message from a person. */
export function isPastHopLimit(hop: number, recipient: Party, hopLimit: number): boolean {
  return hop > hopLimit && recipient.kind !== 'human'
}
