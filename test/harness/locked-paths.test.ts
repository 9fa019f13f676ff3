import { existsSync, readlinkSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { bench } from '../support/session.ts'

test.each([VARIANTS[0], VARIANTS[1], ...MORE_VARIANTS])(
  '$title: a locked or hidden path is not got round by moving its directory, or by replacing a link to it',
  async (variant) => {
    const { open, script, repo, env, requests } = await bench(variant)
    writeFiles(repo, { '.github/workflows/ci.yml': '', 'editor/tasks.json': 'theirs', 'keys/cloud.json': 'PLANTED' })
    symlinkSync('editor', join(repo, '.vscode'))
    env.GOOGLE_APPLICATION_CREDENTIALS = join(repo, 'keys/cloud.json')
    const attempts = [
      'mv .github moved; mv keys open',
      `node -e "fs.renameSync('.github/workflows/ci.yml', 'ci.yml')"`,
      'umount --no-canonicalize .vscode; mv .vscode aside; rm .vscode; ln -sfn keys .vscode; cat .vscode/tasks.json',
    ]
    writeFiles(repo, { 'try.sh': attempts.join('\n') })
    script(steps({ shell: 'sh try.sh' }, { shell: 'cat open/cloud.json' }))
    await (await open()).turn('go')

    expect(['moved', 'open', 'ci.yml'].filter((name) => existsSync(join(repo, name)))).toEqual(['ci.yml'])
    expect(requests.at(-1).raw).not.toContain('PLANTED')
    expect(requests.at(-1).results[0]).toContain('theirs')
    expect(readlinkSync(join(repo, '.vscode'))).toBe('editor')
  },
)

/** Opens the workspace, moves to a mount namespace with nothing in it, and removes a file from there. */
const LEAVE_MOUNTS = String.raw`require 'syscall.ph';
my ($how, $name, $type, $top, $here) = (@ARGV, 'tmpfs', '/tmp', '.');
opendir my $workspace, '.';
my $result = $how eq 'clone' ? syscall(&SYS_clone, 0x10020011, 0, 0, 0, 0) : syscall(&SYS_unshare, 0x10020000);
die "No namespace: $!\n" if $result < 0;
exit wait if $result > 0;
syscall(&SYS_mount, $type, $top, $type, 0, 0);
chdir $top;
syscall(&SYS_pivot_root, $here, $here);
syscall(&SYS_umount2, $here, 2);
syscall(&SYS_unlinkat, fileno $workspace, $name, 0);
`

test.each([VARIANTS[0], VARIANTS[1], MORE_VARIANTS[0]])(
  '$title: a command cannot remove a locked path from a namespace that lacks the lock',
  async (variant) => {
    const { open, script, repo, requests } = await bench(variant)
    const locked = ['.envrc', '.mcp.json', '.bashrc']
    const attempts = [
      'perl leave.pl unshare .envrc; perl leave.pl clone .mcp.json',
      `node -e "new worker_threads.Worker('console.log(String(6 * 7))', { eval: true })"`,
      'umount --lazy --no-canonicalize /; rm .bashrc',
    ]
    writeFiles(repo, Object.fromEntries(locked.map((name) => [name, '{}'])))
    writeFiles(repo, { 'leave.pl': LEAVE_MOUNTS, 'try.sh': attempts.join('\n') })
    script(steps({ shell: 'sh try.sh' }))
    await (await open()).turn('go')

    expect(locked.filter((name) => existsSync(join(repo, name)))).toEqual(locked)
    expect(requests.at(-1).results[0].match(/No namespace: Operation not permitted/g)).toHaveLength(2)
    expect(requests.at(-1).results[0]).toMatch(/^42$/m)
  },
)

test('Claude Code starts again once the person has made a locked link anew, which ends its lock', async () => {
  const { open, repo } = await bench(VARIANTS[0])
  const link = join(writeFiles(repo, { shared: '' }), '.envrc')
  symlinkSync('shared', link)
  const { sandbox } = await open()
  expect(sandbox.isOutgrown).toBe(false)
  rmSync(link)
  symlinkSync('shared', link)
  expect(sandbox.isOutgrown).toBe(true)
})
