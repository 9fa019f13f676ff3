import { closeSync, constants, existsSync, fstatSync, openSync, readFileSync, readlinkSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, relative } from 'node:path'
import { checkoutAround } from '../lib/checkout.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import { isWithin, leadsToSecret, linksOnTheWay, realPath } from './paths.ts'

// For the files that Bullpen itself reads or writes where an agent could have put a link.

/** Node has no `openat`, but a path through here stays on an open file or directory whatever is done to its name. */
export const OPEN_FILES = existsSync('/proc/self/fd') ? '/proc/self/fd' : null

export interface Opened {
  /** Where the file really is. */
  real: string
  /** A path to work on. On Linux it stays the same file, so a command cannot swap in a link once `real` has been judged. */
  pinned: string
  close(): void
}

export function openPinned(path: string): Opened {
  if (!OPEN_FILES) {
    const real = realPath(path)
    return { real, pinned: real, close: () => undefined }
  }
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
  if (!fstatSync(file).isFile()) {
    closeSync(file)
    // Whoever opened a named pipe again would wait for ever.
    throw new BullpenError('invalid_input', `${path} is not a regular file.`)
  }
  const pinned = `${OPEN_FILES}/${file}`
  return { real: readlinkSync(pinned).replace(/ \(deleted\)$/, ''), pinned, close: () => closeSync(file) }
}

export function withOpened<T>(path: string, use: (real: string, pinned: string) => T): T {
  const { real, pinned, close } = openPinned(path)
  try {
    return use(real, pinned)
  } finally {
    close()
  }
}

/** For content that an agent will see. `secrets` have no links in them. */
export function unlessSecret<T>(path: string, secrets: readonly string[], use: (pinned: string) => T): T {
  return withOpened(path, (real, pinned) => {
    if (!leadsToSecret(real, secrets)) return use(pinned)
    throw new BullpenError('forbidden', `${path} leads to a file that is closed to agents.`, 'Remove the link.')
  })
}

export function readerAvoiding(secrets: readonly string[]): (path: string) => Buffer {
  return (path) => unlessSecret(path, secrets, (pinned) => readFileSync(pinned))
}

/** A link in the project at `root`, or in another checkout, may take a write only to an ordinary place there: to no settings or hook. */
export function assertNotDiverted(path: string, root: string): void {
  const real = realPath(path)
  const staysInside = (link: string) => {
    // The links of a home are the person's, even if it is a repository of dot files.
    const top = [root, checkoutAround(dirname(link))].find(
      (one) => one && isWithin(one, link) && !isWithin(one, realPath(homedir())),
    )
    return !top || (isWithin(top, real) && !/(^|\/)\./.test(relative(top, real)))
  }
  if (linksOnTheWay(path).every(staysInside)) return
  throw new BullpenError(
    'forbidden',
    `${path} leads to ${real} by a link that an agent could have made.`,
    'Name that path itself.',
  )
}
