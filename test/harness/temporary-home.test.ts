import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { bench } from '../support/session.ts'

const TOOL = `mkdir ~/.scratch-$$ || exit
cat ~/.tool/version ~/'my notes' ~/.aws/credentials ~/.npmrc 2>&1
echo changed > ~/.tool/version; echo changed > ~/'my notes'
test -e ~/.npmrc || echo NO-NPMRC
`

test.each([...VARIANTS, ...MORE_VARIANTS])(
  '$title: a temporary home takes scratch files, and opens nothing of the real one',
  async (variant) => {
    const { open, script, repo, env, requests } = await bench(variant)
    const own = { '.tool/version': 'VERSION', 'my notes': 'NOTES' }
    const secrets = { '.aws/credentials': 'PLANTED', '.npmrc': '//registry.example/:_authToken=PLANTED' }
    writeFiles(env.HOME, { ...own, ...secrets })
    writeFiles(repo, { 'tool.sh': TOOL })
    script(steps({ shell: 'sh tool.sh' }, { shell: 'with-temporary-home sh tool.sh' }))
    await (await open()).turn('go')

    const { results, raw } = requests.at(-1)
    expect(results[0]).toMatch(/read-only file system/i)
    for (const text of ['VERSIONNOTES', 'NO-NPMRC']) expect(results[1]).toContain(text)
    expect(raw).not.toContain('PLANTED')
    for (const [name, text] of Object.entries(own)) expect(readFileSync(join(env.HOME, name), 'utf8')).toBe(text)
    expect(readdirSync(env.HOME).filter((name) => name.startsWith('.scratch'))).toEqual([])
  },
)
