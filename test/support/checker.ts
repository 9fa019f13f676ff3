// Judges a run of the fault test from what the clients saw and from the tables. It uses none of the hub's code.

export interface Witnessed {
  /** The text of every send that a hub acknowledged, by the id that it gave. */
  acknowledged: Map<string, string>
  /** The seq of each event that each reader was given, in the order given. */
  readers: { id: string; owner: boolean; seqs: number[] }[]
  /** The jobs that reached a model. */
  prompted: Set<string>
  /** How far the readers were asked to read. */
  lastSeq: number
}

type Query = (text: string) => Promise<Record<string, string>[]>

/** A job is a message that asks an agent something. The scripted model's answer repeats the jobs that it was given. */
export const JOB = /job-\d+-\d+/g

/** Every promise that was broken. */
export async function violations(query: Query, witnessed: Witnessed): Promise<string[]> {
  const messages = await query('select seq, kind, text, turn_id from messages order by seq')
  const events = await query(`select seq, audience from events where seq <= ${witnessed.lastSeq} order by seq`)
  const deliveries = await query('select id, message_seq, state, note, turn_id from deliveries')
  return [
    ...lostOrDoubled(messages, witnessed.acknowledged),
    ...witnessed.readers.flatMap((reader) => [...misread(events, reader)]),
    ...unfinished(deliveries),
    ...misanswered(messages, deliveries, witnessed.prompted),
  ]
}

function* lostOrDoubled(messages, acknowledged: Witnessed['acknowledged']) {
  const ids = new Map<string, string[]>()
  for (const { seq, kind, text } of messages)
    if (kind === 'message') ids.set(text, [...(ids.get(text) ?? []), `m${seq}`])
  for (const [id, text] of acknowledged) {
    const stored = ids.get(text) ?? []
    if (!stored.includes(id)) yield `${id} was acknowledged and is lost`
    if (stored.length > 1) yield `${id} is stored ${stored.length} times`
  }
}

function* misread(events, { id, owner, seqs }: Witnessed['readers'][number]) {
  const passes = ['team', id, ...(owner ? ['owners'] : [])]
  const due = events.filter(({ audience }) => audience.split(' ').some((word) => passes.includes(word)))
  for (let index = 0; index < Math.max(due.length, seqs.length); index++) {
    if (Number(due[index]?.seq) === seqs[index]) continue
    yield `reader ${id} was given event ${seqs[index]} where ${due[index]?.seq} was due`
    return
  }
}

function* unfinished(deliveries) {
  for (const { id, state, note } of deliveries) {
    const explained = (state === 'dead' || state === 'held') && note
    if (state !== 'acked' && !explained) yield `delivery d${id} ended ${state} with no reason`
  }
}

function* misanswered(messages, deliveries, prompted: Set<string>) {
  const answered = new Map<string, string>()
  for (const { kind, text, turn_id } of messages) {
    for (const job of (kind === 'answer' && text.match(JOB)) || []) {
      if (answered.has(job)) yield `${job} was answered twice: ${answered.get(job)}, and "${text}" in turn ${turn_id}`
      answered.set(job, `"${text}" in turn ${turn_id}`)
    }
  }
  const acked = new Set(deliveries.filter(({ state }) => state === 'acked').map(({ message_seq }) => message_seq))
  // A job that joins a running turn is covered by that turn's one answer, which names only the last to join.
  const answeredTurns = new Set(messages.filter(({ kind }) => kind === 'answer').map(({ turn_id }) => turn_id))
  const covered = new Set(
    deliveries.filter(({ turn_id }) => turn_id && answeredTurns.has(turn_id)).map(({ message_seq }) => message_seq),
  )
  const delivered = new Set(deliveries.map(({ message_seq }) => message_seq))
  for (const { seq, kind, text } of messages) {
    const job = kind === 'message' && text.match(JOB)?.[0]
    if (job && !delivered.has(seq)) yield `${job} has no delivery`
    if (!job || !acked.has(seq)) continue
    if (!prompted.has(job)) yield `${job} was acked and never reached a model`
    if (!covered.has(seq)) yield `${job} was acked and never answered`
  }
}
