import { SIGN_IN_FRAGMENT, SIGN_IN_PATH } from '../../../protocol/features/browsers/browser.ts'
import { post } from './request.ts'

const KEY = 'bullpen.key'
const WANTED = 'bullpen.wanted'

/** Keeps the place that a link led to, so that signing in goes on to it. */
export function keepPlace(): void {
  if (location.hash.startsWith('#/') && location.hash.length > 2) localStorage.setItem(WANTED, location.hash)
}

/** The code of the link that opened this page. It is taken out of the address bar at once. */
export function takeCode(): string | undefined {
  if (!location.hash.startsWith(SIGN_IN_FRAGMENT)) return undefined
  const code = location.hash.slice(SIGN_IN_FRAGMENT.length)
  const wanted = localStorage.getItem(WANTED) ?? ''
  localStorage.removeItem(WANTED)
  history.replaceState(null, '', `/${wanted}`)
  return code
}

export async function signIn(code: string): Promise<string> {
  const { key } = (await post(SIGN_IN_PATH, { code })) as { key: string }
  localStorage.setItem(KEY, key)
  return key
}

/** The half of this browser's credential that is not in the cookie. */
export function storedKey(): string | undefined {
  return localStorage.getItem(KEY) ?? undefined
}

/** Another tab may have signed in again since, and its key stays. */
export function forgetKey(key: string): void {
  if (storedKey() === key) localStorage.removeItem(KEY)
}

/** Tells of a sign-in or sign-out in another tab. */
export function onKeyChange(listener: () => void): void {
  addEventListener('storage', ({ key }) => (key === KEY || key === null) && listener())
}
