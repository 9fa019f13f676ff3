import { useHashLocation } from 'wouter/use-hash-location'

// Where the person is lives in the fragment, so the hub serves one page and logs no place. shell/view.tsx has the routes.

type Section =
  | 'needs'
  | 'agents'
  | 'changes'
  | 'turn'
  | 'recap'
  | 'runs'
  | 'board'
  | 'decisions'
  | 'spend'
  | 'search'
  | 'message'
  | 'channel'
  | 'dm'
  | 'thread'

export function href(section: Section, ...parts: (string | undefined)[]): string {
  return ['#', section, ...parts.flatMap((part) => (part ? encodeURIComponent(part) : []))].join('/')
}

export function conversationHref(address: string, messageId?: string): string {
  if (address.startsWith('#')) return href('channel', address.slice(1), messageId)
  return address.startsWith('@') ? href('dm', address.slice(1), messageId) : href('thread', address, messageId)
}

/** Gives a test for whether the person is at a link, or somewhere below it. */
export function useIsAt(): (link: string) => boolean {
  const [path] = useHashLocation()
  return (link) => `#${path}/`.startsWith(`${link}/`)
}
