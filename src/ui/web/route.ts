import { useSyncExternalStore } from 'react'

/** Where the person is. It lives in the fragment, so the hub serves one page and logs no place. */
export type Route =
  | { view: 'home' | 'needs' | 'spend' | 'missing' }
  | { view: 'conversation'; address: string; messageId?: string }
  | { view: 'message'; id: string }
  | { view: 'agents' | 'runs' | 'board'; id?: string }
  | { view: 'search' | 'decisions'; query?: string }

export function href(route: Route): string {
  const path = (...parts: (string | undefined)[]) =>
    `#/${parts.flatMap((part) => (part ? encodeURIComponent(part) : [])).join('/')}`
  switch (route.view) {
    case 'home':
      return path()
    case 'conversation': {
      const { address, messageId } = route
      if (address.startsWith('#')) return path('channel', address.slice(1), messageId)
      return address.startsWith('@') ? path('dm', address.slice(1), messageId) : path('thread', address, messageId)
    }
    case 'search':
    case 'decisions':
      return path(route.view, route.query)
    default:
      return path(route.view, 'id' in route ? route.id : undefined)
  }
}

export function routeOf(hash: string): Route {
  const [view = '', first, second] = decoded(hash.replace(/^#\/?/, '').split('/')) ?? ['missing']
  const sigil = { channel: '#', dm: '@', thread: '' }
  switch (view) {
    case '':
      return { view: 'home' }
    case 'needs':
    case 'spend':
      return { view }
    case 'agents':
    case 'runs':
    case 'board':
      return { view, id: first }
    case 'search':
    case 'decisions':
      return { view, query: first }
    case 'message':
      return first ? { view, id: first } : { view: 'missing' }
    case 'channel':
    case 'dm':
    case 'thread':
      return first ? { view: 'conversation', address: sigil[view] + first, messageId: second } : { view: 'missing' }
    default:
      return { view: 'missing' }
  }
}

function decoded(parts: string[]): string[] | undefined {
  try {
    return parts.map(decodeURIComponent)
  } catch {
    return undefined
  }
}

export const conversationHref = (address: string) => href({ view: 'conversation', address })
export const messageHref = (id: string) => href({ view: 'message', id })

export function go(route: Route, { replace = false } = {}): void {
  if (replace) location.replace(href(route))
  else location.assign(href(route))
}

function subscribe(listener: () => void) {
  addEventListener('hashchange', listener)
  return () => removeEventListener('hashchange', listener)
}

export function useRoute(): Route {
  return routeOf(useSyncExternalStore(subscribe, () => location.hash))
}
