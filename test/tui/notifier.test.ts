import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { runInNewContext } from 'node:vm'
import { expect, test } from 'vitest'
import { notifyDesktop } from '../../src/cli/tui/notifier.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { sessionBus } from '../support/session-bus.ts'

const RECORDER = '#!/bin/sh\necho "$@" > "$0.args"\n/bin/cat > "$0.input"\n'
const BODY = '漢字 "); throw 1; (" \\ <b> & \u2028'

function programs() {
  const PATH = writeFiles(temporaryDirectory(), { 'notify-send': RECORDER, osascript: RECORDER })
  return { PATH, read: (file: string) => readFileSync(join(PATH, file), 'utf8') }
}

test('a notification goes over the session bus, and to no program', async ({ skip }) => {
  const { PATH } = programs()
  const bus = await sessionBus(skip)
  // Each length puts what follows at another alignment.
  const titles = Array.from({ length: 8 }, (_, length) => 'b'.repeat(length + 1))
  for (const title of titles) await notifyDesktop({ PATH, ...bus.env }, title, '漢字 <b> &', 'linux')
  for (const title of titles)
    await expect.poll(bus.seen).toContain(`string "${title}" string "漢字 &lt;b> &amp;" array [ ] array [ ] int32 -1`)
  expect(bus.seen()).toContain(
    'path=/org/freedesktop/Notifications; interface=org.freedesktop.Notifications; member=Notify',
  )
  expect(existsSync(join(PATH, 'notify-send.args'))).toBe(false)
})

test('with no bus, notify-send says only that there is a message', async () => {
  const { PATH, read } = programs()
  await notifyDesktop({ PATH, XDG_RUNTIME_DIR: PATH }, 'bob', BODY, 'linux')
  expect(read('notify-send.args')).toBe('--app-name=Bullpen Bullpen There is a message for you.\n')
})

test('osascript reads the text from stdin, as data', async () => {
  const { PATH, read } = programs()
  await notifyDesktop({ PATH }, 'bob', BODY, 'darwin')
  expect(read('osascript.args')).toBe('-l JavaScript -\n')
  const shown = []
  const app = { displayNotification: (body, { withTitle }) => shown.push(withTitle, body) }
  runInNewContext(read('osascript.input'), { Application: { currentApplication: () => app } })
  expect(shown).toEqual(['bob', BODY])
})
