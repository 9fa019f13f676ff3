interface Place {
  channel: string | null
  dm: string[] | null
  threadId?: string | null
}

/** How `viewer` names the conversation that something is in: what they would give to `send` or `read`. */
export function addressOf({ channel, dm, threadId }: Place, viewer: string): string {
  if (threadId) return threadId
  const others = (dm ?? []).filter((name) => name !== viewer)
  return channel ?? others.map((name) => `@${name}`).join(',')
}

/** Ids are a prefix and the place in the hub's log. */
export function seqOf(id: string): number {
  return Number(id.replace(/^\D+/, ''))
}
