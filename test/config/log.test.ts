import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { Settings } from '../../src/protocol/settings.ts'
import { createLog } from '../../src/server/log.ts'
import { temporaryDirectory } from '../support/files.ts'

test('secrets are redacted, in fields and inside text, and the line stays JSON', async () => {
  const directory = temporaryDirectory()
  const log = await createLog(Settings.parse({}), join(directory, 'hub.log'))
  const secret = 'hunter2hunter2hunter2hunter2'
  const inText = [`bp_${secret}`, `bpi_${secret}`, `sk-${secret}`, `Bearer ${secret}`, `postgres://me:a@${secret}@db/x`]
  log.error({ err: new Error(inText.join(' "')), token: secret, spec: { env: { KEY: secret } } }, `password=${secret}`)
  const line = readFileSync(join(directory, 'current.log'), 'utf8')
  expect(line).not.toContain('hunter2')
  expect(JSON.parse(line).err.message).toContain('postgres://me:[redacted]@db/x')
})

test('files are rotated, and only the last few are kept', async () => {
  const directory = temporaryDirectory()
  const log = await createLog(Settings.parse({ logMegabytes: 0.001, logFiles: 2 }), join(directory, 'hub.log'))
  const numbers = () => readdirSync(directory).flatMap((name) => name.match(/\d+/)?.map(Number) ?? [])
  await expect
    .poll(() => {
      log.info({ filler: 'x'.repeat(1000) }, 'entry')
      return Math.max(...numbers())
    })
    .toBeGreaterThan(6)
  await expect.poll(() => numbers().length).toBeLessThanOrEqual(3)
})
