import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { VARIANTS } from '../support/offline.ts'
import { bench } from '../support/session.ts'

const [, CODEX] = VARIANTS

test('a Codex whose managed settings forbid "never" takes turns under the next stricter policy', async () => {
  const { open, launch, directory, script } = await bench(CODEX)
  // Codex reads them only from /etc, so it is given one of its own.
  const etc = `--tmpfs /etc --ro-bind /etc/passwd /etc/passwd --ro-bind ${directory}/managed /etc/codex`
  writeFiles(directory, {
    'managed/requirements.toml': 'allowed_approval_policies = ["on-request", "untrusted"]\n',
    codex: `#!/bin/sh\nexec bwrap --dev-bind / / ${etc} ${launch.program} "$@"\n`,
  })
  chmodSync(join(directory, 'codex'), 0o755)
  const { turn } = await open({ program: join(directory, 'codex'), permissions: 'full', sandbox: undefined })
  script(() => ({ say: 'Done.' }))
  for (const rights of ['read', 'write']) expect(await turn('go', rights)).toEqual({ kind: 'completed', text: 'Done.' })
})
