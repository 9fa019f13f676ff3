import { constants } from 'node:fs'
import { lstat, open } from 'node:fs/promises'
import { basename, resolve } from 'node:path'
import { assertAttachable, upload } from '../../../client/attachments.ts'
import { checkoutAround } from '../../../lib/checkout.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Attachment } from '../../../protocol/core/records.ts'
import { secretIn } from '../../../protocol/core/secrets.ts'
import { isWithin, isWithinAny, realPath } from '../../../workspace/paths.ts'
import type { HeadlessContext } from '../../core/feature.ts'

/** Uploads a file of an agent's workspace as that agent. The runner is outside the sandbox, so it applies the same rules. */
export async function takeFile({ spec, hub, secretPaths }: HeadlessContext, given: string): Promise<Attachment> {
  const cwd = realPath(spec.cwd)
  const path = realPath(resolve(cwd, given))
  const refuse = (why: string) => new BullpenError('forbidden', `${given} cannot be attached: ${why}.`)
  if (!isWithin(checkoutAround(cwd) ?? cwd, path)) throw refuse('it is outside your workspace')
  if (isWithinAny(secretPaths(), path)) throw refuse('your sandbox may not read it')

  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(() => {
    throw new BullpenError('not_found', `There is no file ${given} that can be read.`)
  })
  try {
    const [opened, named] = [await file.stat(), await lstat(path)]
    // A command that is still running could have put a link in its way since the check.
    if (!opened.isFile() || realPath(path) !== path || opened.ino !== named.ino || opened.dev !== named.dev)
      throw refuse('it is no ordinary file')
    assertAttachable([{ name: given, size: opened.size }])
    const content = await file.readFile()
    const secret = secretIn(content.toString('latin1'))
    if (secret) throw refuse(`it seems to hold ${secret}`)
    return await upload({ call: hub }, basename(path), new Blob([content]))
  } finally {
    await file.close()
  }
}
