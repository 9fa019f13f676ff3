import { askGit, commitAt, committer, currentBranch, fieldsOf, gitWith } from '../git/git.ts'
import { baseOf } from '../worktree/base.ts'
import { messageFrom, partsOf } from './trailers.ts'

const DCO_FILE = /^(\.github\/|docs\/)?(DCO(\.(md|txt|rst))?|dco\.ya?ml)$/i
const GUIDE = /^(\.github\/|docs\/)?CONTRIBUTING(\.\w+)?$/i
const GUIDE_BYTES = 256 * 1024
const MENTION = /signed-off-by|certificate of origin|\bDCO\b|--signoff\b/i
/** Lower case only: `-S` signs with a key. */
const COMMAND = /\bgit commit (-\S+ )*-[a-z]*s[a-z]*\b/
const WAIVER =
  /\b(optional|unnecessary|no need|no longer|not (required|needed|necessary)|(do not|don't|does not|doesn't) (need|require|use|have to|ask|add)|no (DCO|sign-?off|`?signed-off-by))\b/i
const HISTORY = { looked: 20, least: 3, share: 0.9 }

/** The message with the user's `Signed-off-by`, if the project asks for one. */
export async function withSignOff(cwd: string, message: string): Promise<string> {
  return signedOff(message, await signOffFor(cwd))
}

export function signedOff(message: string, signOff: string | null): string {
  if (!signOff || message.split('\n').some((line) => line.trim().toLowerCase() === signOff.toLowerCase()))
    return message
  const { text, trailers } = partsOf(message)
  return messageFrom({ text, trailers: [...trailers, signOff] })
}

/** The line that the project wants in each commit, or null. It is read from the base, which no agent has written. */
export async function signOffFor(cwd: string, base?: string): Promise<string | null> {
  const isSet = (await askGit(cwd, 'config', '--type=bool', 'format.signOff')) === 'true'
  if (!isSet && !(await isAskedFor(cwd, base ?? (await baseAround(cwd))))) return null
  const { stdout } = await gitWith(cwd, ['var', 'GIT_COMMITTER_IDENT'], { env: await committer(cwd) })
  return `Signed-off-by: ${stdout.slice(0, stdout.lastIndexOf('>') + 1)}`
}

async function baseAround(cwd: string): Promise<string | null> {
  const branch = await currentBranch(cwd)
  const base = branch ? await baseOf(cwd, branch) : null
  return base?.since ?? (await commitAt(cwd, 'main-worktree/HEAD'))
}

async function isAskedFor(cwd: string, base: string | null): Promise<boolean> {
  if (!base) return false
  return (await Promise.all([isWrittenDown(cwd, base), isCustom(cwd, base)])).includes(true)
}

async function isWrittenDown(cwd: string, base: string): Promise<boolean> {
  const listing = await gitWith(cwd, ['ls-tree', '-z', '--name-only', '--full-tree', base, '.', '.github/', 'docs/'])
  const names = fieldsOf(listing.stdout)
  if (names.some((name) => DCO_FILE.test(name))) return true
  for (const name of names.filter((one) => GUIDE.test(one))) {
    const args = ['cat-file', 'blob', `${base}:${name}`]
    const { stdout } = await gitWith(cwd, args, { maxBytes: GUIDE_BYTES, allow: [128] })
    // A heading says what a section is about, and not whether it is wanted.
    const sentences = stdout.replace(/^#.*$/gm, '').split(/(?<=[.!?])\s+|\n\s*\n|\n\s*[-*] /)
    const about = sentences
      .map((one) => one.replace(/\s+/g, ' '))
      .filter((one) => MENTION.test(one) || COMMAND.test(one))
    if (about.some((sentence) => !WAIVER.test(sentence))) return true
  }
  return false
}

/** Bots sign off whatever the project's custom is. */
async function isCustom(cwd: string, base: string): Promise<boolean> {
  const format = '--format=%an%n%(trailers:key=Signed-off-by)'
  const { stdout } = await gitWith(cwd, ['log', '-z', '--no-merges', `-${HISTORY.looked}`, format, base, '--'])
  const commits = fieldsOf(stdout).filter((commit) => !/^.*\[bot\]\n/.test(commit))
  const signed = commits.filter((commit) => /\nsigned-off-by:/i.test(commit))
  return signed.length >= HISTORY.least && signed.length >= commits.length * HISTORY.share
}
