import { randomBytes } from 'node:crypto'
import type { Client } from '../../client/client.ts'
import type { Account } from '../../hub/features/bridges/gateway-api.ts'
import { recipientOf } from '../../hub/features/bridges/gateway-api.ts'
import { type NoticeRow, Notices } from '../../hub/features/notices/gateway-api.ts'
import { inert, oneLine } from '../../lib/text.ts'
import { maskCommand, maskSecrets } from '../../protocol/core/secrets.ts'
import type { ChangeState } from '../../protocol/features/changes/change.ts'
import { loadNeeds } from '../../ui/model/need-sources.ts'
import { type Answer, headingOf, type Need, partsOf } from '../../ui/model/needs.ts'
import { wholeDiff } from '../../ui/model/work/whole-diff.ts'
import { clientFor } from '../acting.ts'
import { isFinal, type Outgoing, postOnce, Refusal, withoutPings } from './service.ts'
import type { Sides } from './side.ts'

// What needs a person, in their private chat with the bot, with the answers of the UIs as buttons.

const LAND = 'l'
/** A settled request is remembered, so that a late or repeated reply to it is not taken for a message to an agent. */
const SETTLED = ''
const SETTLED_KEPT = 500
const LARGEST_DIFF = 5_000_000
/** In the place of a need's id, for a change that is on its way. It is settled again once that has ended. */
const MOVING = 'moving'
const CHECKED = 'it is being checked'
const FATES: Record<ChangeState, string> = {
  open: 'it is back with its author',
  checking: CHECKED,
  queued: CHECKED,
  ready: 'it waits for you again',
  landed: 'landed',
  dropped: 'dropped',
}

interface Facts {
  heading: string
  change?: string | undefined
  /** Of a change: the patch that was shown, which alone its button lands. */
  patchId?: string
  /** Whether a part of what the change adds was kept from the person, who then cannot say yes to it. */
  isMasked?: boolean
  /** The id there of the file that holds all of it. */
  file?: string | undefined
  /** Whether it may have been posted without our hearing of it. */
  isInDoubt?: boolean
}

const needsOf = async (client: Client) => loadNeeds(client, (await client.call('hub.info', {})).me)
const noticesOf = ({ hub, name }: Sides, { account }: Account) => hub.gatewayApi(Notices).of(recipientOf(name, account))

/** Posts what is new, and takes the buttons off what has been settled anywhere. One that fails holds up no other. */
export async function showRequests(sides: Sides, account: Account): Promise<void> {
  const client = clientFor(sides.hub, account.caller)
  const [needs, told] = [await needsOf(client), await noticesOf(sides, account)]
  const failures: unknown[] = []
  const note = (error: unknown) => void failures.push(error)

  for (const notice of told.filter(({ need_id }) => need_id !== SETTLED && !needs.some((need) => need.id === need_id)))
    await settle(sides, account, notice).catch(note)
  for (const need of needs) {
    const earlier = told.find(({ need_id }) => need_id === need.id)
    if (!earlier?.remote_id) await post(sides, account, need, earlier).catch(note)
  }
  const settled = told
    .filter(({ need_id }) => need_id === SETTLED)
    .sort((a, b) => Number(b.remote_id) - Number(a.remote_id))
  for (const { id } of settled.slice(SETTLED_KEPT)) await sides.hub.gatewayApi(Notices).forget(id)
  if (failures.length > 0) throw failures[0]
}

async function settle({ hub, service }: Sides, { chat, caller }: Account, notice: NoticeRow): Promise<void> {
  const { heading, file, change } = JSON.parse(notice.facts) as Facts
  const unlessRefused = (error: unknown) => (isFinal(error) ? undefined : Promise.reject(error))
  if (file) await service.remove(chat, file, 'file').catch(unlessRefused)
  if (!notice.remote_id) return hub.gatewayApi(Notices).forget(notice.id)
  const outcome = await outcomeOf(clientFor(hub, caller), notice.need_id, change)
  if (outcome === CHECKED && notice.need_id === MOVING) return
  const text = `Settled${outcome ? `: ${outcome}` : ''}.\n${heading}`
  await service.edit(chat, notice.remote_id, { key: notice.id, text }).catch(unlessRefused)
  const left =
    outcome === CHECKED
      ? { need_id: MOVING, facts: JSON.stringify({ heading, file, change }) }
      : { need_id: SETTLED, facts: JSON.stringify({ file }) }
  await hub.gatewayApi(Notices).keep({ ...notice, ...left })
}

async function outcomeOf(client: Client, id: string, change: string | undefined): Promise<string | undefined> {
  const approval = (await client.call('approvals.list', { closed: true })).find((one) => one.id === id)
  if (approval)
    return `${approval.answers ? 'answered' : approval.state}${approval.decidedBy ? ` by ${approval.decidedBy}` : ''}`
  const state = change && (await client.call('changes.get', { ref: change }).catch(() => undefined))?.state
  return state ? FATES[state] : undefined
}

/** `earlier` is an attempt that did not finish. It is carried on, unless what there is to show has changed since. */
async function post(sides: Sides, account: Account, need: Need, earlier: NoticeRow | undefined): Promise<void> {
  const { hub, service, name } = sides
  const { detail, ...facts } = await shownOf(clientFor(hub, account.caller), need)
  const before = JSON.parse(earlier?.facts ?? '{}') as Partial<Facts>
  const isSame = earlier !== undefined && before.heading === facts.heading && before.patchId === facts.patchId
  if (earlier && !isSame) await settle(sides, account, earlier)
  const row = {
    id: isSame ? earlier.id : randomBytes(9).toString('hex'),
    recipient: recipientOf(name, account.account),
    need_id: need.id,
    remote_id: null,
    facts: JSON.stringify(facts),
  }

  // Nobody is asked to approve what they have not been shown whole.
  const fits = facts.heading.length + withoutPings(detail).length < service.room - 300
  let file = isSame ? before.file : undefined
  if (!fits)
    file ??= await service.upload(
      account.chat,
      need.change ? 'change.diff' : 'request.txt',
      Buffer.from(detail),
      undefined,
    )
  const keep = (isInDoubt: boolean, remote_id: string | null = null) =>
    hub.gatewayApi(Notices).keep({ ...row, remote_id, facts: JSON.stringify({ ...facts, file, isInDoubt }) })

  const wasInDoubt = isSame && before.isInDoubt === true
  const outgoing = wordingOf(need, row, fits ? detail : 'All of it is in the file above.')
  await keep(true)
  try {
    await keep(false, await postOnce(service, account.chat, outgoing, wasInDoubt))
  } catch (error) {
    if (error instanceof Refusal) await keep(wasInDoubt)
    throw error
  }
}

async function shownOf(client: Client, need: Need): Promise<Facts & { detail: string }> {
  const { from, title, detail, effect, change, kind, answers } = need
  const heading = oneLine(maskSecrets(headingOf({ from, title })), 200)
  const shown = (...parts: (string | undefined)[]) => ({
    heading,
    change,
    detail: inert(parts.filter(Boolean).join('\n\n')),
  })
  if (!change || kind !== 'review') return shown(maskCommand(detail), effect)
  const [diff, { concerns }] = await Promise.all([
    wholeDiff(client, { ref: change, peek: true }).catch(() => undefined),
    client.call('changes.show', { ref: change }),
  ])
  const warnings = concerns.map(({ text }) => maskSecrets(text)).filter((text) => !detail.includes(text))
  const hasSecret = concerns.some((concern) => concern.kind === 'secret')
  if (!diff || diff.patch.length > LARGEST_DIFF)
    return { ...shown(...warnings, maskSecrets(detail), effect), isMasked: hasSecret }
  // A milestone's request has its own way to say yes, and the start of the diff.
  const words = maskSecrets(partsOf(need).words)
  const patch = maskSecrets(diff.patch)
  if (hasSecret || addedLines(patch) !== addedLines(diff.patch)) {
    const remedy = `Part of it is masked here, so it cannot be landed from here. Read it with: bullpen diff ${change}`
    return { ...shown(words, ...warnings, remedy, patch), isMasked: true }
  }
  const lands = !answers.some(({ tone }) => tone === 'yes') && { patchId: diff.patchId }
  return { ...shown(words, ...warnings, patch), ...lands }
}

function addedLines(patch: string): string {
  return patch.match(/^\+.*/gm)?.join('\n') ?? ''
}

/** What cannot be undone is left to the UIs, which ask first. */
function answersTo({ answers, change }: Need, { facts }: NoticeRow): Answer[] {
  const { patchId, isMasked } = JSON.parse(facts) as Facts
  const land: Answer['give'] = (client) =>
    client.call('changes.land', { refs: [change ?? ''], patchIds: { [change ?? '']: patchId ?? '' }, waitSeconds: 0 })
  return [
    ...(patchId ? [{ key: LAND, label: 'Land', tone: 'yes' as const, give: land }] : []),
    ...answers.filter(({ confirms, tone }) => !confirms && !(isMasked && tone === 'yes')),
  ]
}

function wordingOf(need: Need, row: NoticeRow, detail: string): Outgoing {
  const answers = answersTo(need, row)
  const inWords = answers.find(({ asks }) => asks)
  const hint = inWords && `${inWords.label}: reply to this message.`
  return {
    key: row.id,
    text: [(JSON.parse(row.facts) as Facts).heading, detail, hint].filter(Boolean).join('\n\n'),
    buttons: answers.filter(({ asks }) => !asks).map(({ key, label }) => ({ label, value: `${row.id}:${key}` })),
  }
}

/** A button counts only for the account that it was sent to. It gives a reply if nothing came of it. */
export async function answerPress(sides: Sides, account: Account, value: string): Promise<string | undefined> {
  const [id, key] = value.split(':')
  const notice = (await noticesOf(sides, account)).find((one) => one.id === id)
  return (await give(sides, account, notice, (answer) => answer.key === key && !answer.asks, ''))
    ? undefined
    : 'That has been settled already.'
}

/** Undefined unless the message that it replies to is a request. It gives a reply if nothing came of it. */
export async function answerInWords(
  sides: Sides,
  account: Account,
  parent: string,
  words: string,
): Promise<{ reply?: string } | undefined> {
  const notice = (await noticesOf(sides, account)).find(({ remote_id, facts }) =>
    [remote_id, (JSON.parse(facts) as Facts).file].includes(parent),
  )
  if (!notice) return undefined
  const isGiven = words !== '' && (await give(sides, account, notice, ({ asks }) => asks !== undefined, words))
  return isGiven ? {} : { reply: 'Nothing was passed on. That has been settled already, or takes no such answer.' }
}

async function give(
  sides: Sides,
  { caller }: Account,
  notice: NoticeRow | undefined,
  isMeant: (answer: Answer) => boolean,
  words: string,
) {
  const client = clientFor(sides.hub, caller)
  const need = notice && (await needsOf(client)).find(({ id }) => id === notice.need_id)
  const answer = need && answersTo(need, notice).find(isMeant)
  await answer?.give(client, words)
  return answer !== undefined
}
