import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, dirname, isAbsolute, join, resolve } from 'node:path'
import { shellWord } from '../../lib/text.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { askGit, type GitOptions, git, gitWith } from '../git/git.ts'
import { statsOf } from '../stamps.ts'

/** Time enough to touch a hardware key. */
const TIMEOUT_SECONDS = 30
const NO_PROMPT = { SSH_ASKPASS_REQUIRE: 'never', SSH_ASKPASS: undefined, GPG_TTY: undefined, DISPLAY: undefined }
const GNUPG = /^gpg(2|sm)?$/

export async function isSetToSign(cwd: string): Promise<boolean> {
  return (await askGit(cwd, 'config', '--type=bool', 'commit.gpgSign')) === 'true'
}

/** Runs `git commit-tree` with the user's key. It never asks for a passphrase. */
export async function signedCommit(cwd: string, args: string[], options: GitOptions): Promise<string> {
  const places = await git(cwd, 'rev-parse', '--path-format=absolute', '--git-dir', '--git-common-dir')
  const [own = '', common = ''] = places.split('\n')
  const format = (await askGit(cwd, 'config', 'gpg.format')) ?? 'openpgp'
  const key = await askGit(cwd, 'config', 'user.signingKey')
  const scratch = await mkdtemp(join(tmpdir(), 'bullpen-signing-'))
  try {
    const settings =
      format === 'ssh' ? keyInCheckout(key, dirname(common)) : await withoutPinentry(cwd, format, scratch)
    // It runs in an empty directory, so that no relative path in the settings leads to a file of an agent's.
    const { stdout } = await gitWith(scratch, ['commit-tree', '-S', ...args], {
      ...options,
      env: { ...options.env, ...NO_PROMPT, GIT_DIR: own },
      config: [...(options.config ?? []), ...settings],
      timeoutSeconds: TIMEOUT_SECONDS,
    })
    return stdout.trim()
  } catch (cause) {
    const words = explain(cause).replace(`\`git commit-tree\` failed in ${scratch}: `, '')
    if (/not a valid|is not a tree|empty ident/.test(words)) throw cause
    const message = `Git is set to sign commits, and the key is locked or missing: ${words}`
    throw new BullpenError('unavailable', message, hintFor(format, key), { cause })
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
}

function keyInCheckout(key: string | null, checkout: string): string[] {
  if (!key || isAbsolute(key) || !statsOf(resolve(checkout, key))) return []
  return [`user.signingKey=${resolve(checkout, key)}`]
}

/** GnuPG's agent would open a window, or take over a terminal, and git has no setting for its options. */
async function withoutPinentry(cwd: string, format: string, scratch: string): Promise<string[]> {
  const names = format === 'x509' ? '^gpg\\.x509\\.program$' : '^gpg\\.(openpgp\\.)?program$'
  const named = (await askGit(cwd, 'config', '--type=path', '--get-regexp', names))?.split('\n').at(-1)
  const program = named?.replace(/^\S+ /, '') ?? (format === 'x509' ? 'gpgsm' : 'gpg')
  if (!GNUPG.test(basename(program))) return []
  const path = join(scratch, 'sign')
  await writeFile(path, `#!/bin/sh\nexec ${shellWord(program)} --batch --pinentry-mode error "$@"\n`, { mode: 0o700 })
  return [`gpg.${format}.program=${path}`]
}

function hintFor(format: string, key: string | null): string {
  const otherwise = 'To commit unsigned, run `git config commit.gpgSign false` in the repository.'
  if (format !== 'ssh') {
    const unlock = `echo | ${format === 'x509' ? 'gpgsm' : 'gpg'} --sign${key ? ` -u ${shellWord(key)}` : ''} >/dev/null`
    return `Unlock it with \`${unlock}\`, or name another in git's user.signingKey. ${otherwise}`
  }
  const file = key && !/^(key::|ssh-)/.test(key) ? key.replace(/\.pub$/, '') : null
  const add = file ? `ssh-add ${file.startsWith('~/') ? `~/${shellWord(file.slice(2))}` : shellWord(file)}` : 'ssh-add'
  const unlock = process.env.SSH_AUTH_SOCK
    ? `Load it with \`${add}\``
    : `Bullpen was started without an ssh-agent. In a shell that has one, run \`${add}\`, \`bullpen down\` and \`bullpen up\``
  return `${unlock}, or name another in git's user.signingKey. ${otherwise}`
}
