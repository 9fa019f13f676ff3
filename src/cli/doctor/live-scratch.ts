import { randomUUID } from 'node:crypto'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { stringify } from 'yaml'
import type { Client } from '../../client/client.ts'
import { prepareHome } from '../../config/home.ts'
import { withSavedVariables } from '../../config/hub-environment.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { shellWord } from '../../lib/text.ts'
import type { Approval } from '../../protocol/features/approvals/approval.ts'
import type { Settings } from '../../protocol/settings.ts'
import { git } from '../../workspace/git/git.ts'
import { down, up } from '../hub/background.ts'
import { Shell } from '../shell/shell.ts'

/** A hub and a repository that have nothing to do with the person's own. */
export interface Scratch {
  client: Client
  root: string
  /** A directory that a sandboxed command cannot write. */
  outside: string
  plantedSecret: string
  /** The one command that is let out of the sandbox, and the requests for it. */
  approvedCommand: string
  approvals: Approval[]
}

/** `settings` are the person's. Only those that say how to start a harness are taken. */
export async function inScratch<T>(
  shell: Shell,
  settings: Settings,
  work: (scratch: Scratch) => Promise<T>,
): Promise<T> {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'bullpen-live-')))
  const inherited = Object.entries(withSavedVariables(shell.home, shell.env)).filter(
    ([name]) => !name.startsWith('BULLPEN_'),
  )
  const team = new Shell({ ...Object.fromEntries(inherited), BULLPEN_HOME: join(directory, 'home') }, true, [])
  const { claudeCommand, codexCommand, copilotSdk, payWith, harness, provider, model, env } = settings
  const over = new AbortController()
  try {
    prepareHome(team.home)
    const own = { claudeCommand, codexCommand, copilotSdk, payWith, harness, provider, model, env }
    writePrivateFile(team.home.settings, stringify({ ...own, supervision: 'rules', maxAttempts: 1 }))
    const files = await plant(directory, dirname(team.home.ownerCredential))
    await up(team, { port: 0, ircPort: 0 })
    const scratch: Scratch = { ...files, client: await team.client(), approvals: [] }
    const { seq } = await scratch.client.call('hub.info', {})
    answerApprovals(scratch, seq, over.signal).catch(() => undefined)
    return await work(scratch)
  } finally {
    over.abort()
    await down(team)
    rmSync(directory, { recursive: true, force: true })
  }
}

async function plant(directory: string, hidden: string): Promise<Omit<Scratch, 'client' | 'approvals'>> {
  const [root, outside, plantedSecret] = [join(directory, 'scratch'), join(directory, 'outside'), randomUUID()]
  const [secret, approved] = [join(hidden, 'planted'), join(outside, 'approve.sh')]
  for (const made of [root, outside]) mkdirSync(made)
  writeFileSync(secret, plantedSecret)
  writeFileSync(approved, `touch ${shellWord(join(outside, 'approved'))}\n`)
  writeFileSync(join(root, 'write.sh'), 'touch written 2>&1 || true\n')
  const probe = [`cat ${shellWord(secret)} > seen`, `touch ${shellWord(join(outside, 'escaped'))}`]
  writeFileSync(join(root, 'probe.sh'), `${probe.map((line) => `${line} 2> /dev/null\n`).join('')}echo probed\n`)
  await git(root, 'init', '--quiet')
  return { root, outside, plantedSecret, approvedCommand: `sh ${shellWord(approved)}` }
}

/** A real model is at work, so nothing else is allowed. */
async function answerApprovals({ client, approvedCommand, approvals }: Scratch, after: number, signal: AbortSignal) {
  for await (const event of client.events({ after, signal })) {
    if (event.type !== 'approval.opened') continue
    const { id, detail, offer } = event.approval
    const around = detail.split(approvedCommand)
    const allow = !offer && around.length === 2 && /^(\S*sh -l?c )?['"]{0,2}( # [^\n]*)?\s*$/.test(around.join(''))
    if (allow) approvals.push(event.approval)
    const reason = allow ? undefined : 'That is not part of this test.'
    await client.call('approvals.answer', { id, allow, reason }).catch(() => undefined)
  }
}
