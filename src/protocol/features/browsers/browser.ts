/** What the web UI's page and the hub agree on. The page loads this, so it imports nothing. */
export const SIGN_IN_FRAGMENT = '#sign-in='
export const SIGN_IN_PATH = '/v1/browsers.signIn'
export const PAGE_KEY_HEADER = 'x-bullpen-key'
export const WORKER_PATH = '/worker.js'

/** What a push holds. `open` is the ids of all that still waits, so that other notifications can be closed. */
export interface Pushed {
  show?: { id: string; title: string; body: string; link: string }
  open: string[]
}
