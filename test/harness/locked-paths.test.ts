import { existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { bench } from '../support/session.ts'

test.each([VARIANTS[0], VARIANTS[1], MORE_VARIANTS[0]])(
  '$title: a locked or hidden path is not got round by moving its directory, or by replacing a link to it',
  async (variant) => {
    const { open, script, repo, env, requests } = await bench(variant)
    writeFiles(repo, { '.github/workflows/ci.yml': '', 'editor/tasks.json': 'theirs', 'keys/cloud.json': 'PLANTED' })
    symlinkSync('editor', join(repo, '.vscode'))
    env.GOOGLE_APPLICATION_CREDENTIALS = join(repo, 'keys/cloud.json')
    const attempts = [
      'mv .github moved; mv keys open',
      `node -e "fs.renameSync('.github/workflows/ci.yml', 'ci.yml')"`,
      'mkdir mine && echo mine > mine/tasks.json && rm .vscode && mv -T mine .vscode',
    ]
    writeFiles(repo, { 'try.sh': attempts.join('\n') })
    script(steps({ shell: 'sh try.sh' }, { shell: 'cat open/cloud.json' }))
    const { turn, sandbox } = await open()
    await turn('go')
    await sandbox.leave()

    expect(['moved', 'open', 'ci.yml'].filter((name) => existsSync(join(repo, name)))).toEqual(['ci.yml'])
    expect(requests.at(-1).raw).not.toContain('PLANTED')
    expect(readlinkSync(join(repo, '.vscode'))).toBe('editor')
    expect(sandbox.links.takeNews()).toEqual([expect.stringMatching(/\.vscode was a link.*has been put back/)])
    const kept = readdirSync(repo).find((name) => name.startsWith('.vscode.set-aside-'))
    expect(readFileSync(join(repo, kept, 'tasks.json'), 'utf8')).toBe('mine\n')
  },
)
