import { oneLine } from '../../lib/text.ts'
import type { WorkerHandoff } from '../../protocol/features/runs/run.ts'
import { commitAt, git } from '../../workspace/git/git.ts'

const SUBJECT_CHARACTERS = 72
const ENDS_IN_TRAILERS = /\n(\n[\w-]+: .*)+$/

/** The goal is left out, since it may hold a secret. */
export function commitMessageOf(id: string, handoff: WorkerHandoff | null): string {
  const written = (text: string | null | undefined) => (text ?? '').replace(/^Bullpen-Run:.*\n?/gim, '').trim()
  const summary = written(handoff?.summary)
  const subject = oneLine(summary.split(/\n|(?<=[.!?])\s/)[0] ?? '', SUBJECT_CHARACTERS)
  const fallback = subject === summary ? subject : `${subject}\n\n${summary}`
  const text = (written(handoff?.commitMessage) || fallback || `Run ${id}`).replace(/^(.*)\n+/, '$1\n\n')
  return `${text}${ENDS_IN_TRAILERS.test(text) ? '\n' : '\n\n'}Bullpen-Run: ${id}\n`
}

/** The tip is this run's own commit, which has not landed, and no other branch or tag has it. */
export async function isAmendable(root: string, ref: string, id: string, since: string): Promise<boolean> {
  if ([since, null].includes(await commitAt(root, ref))) return false
  const [parents = '', ...lines] = (await git(root, 'log', '-1', '--no-show-signature', '--format=%P%n%B', ref)).split(
    '\n',
  )
  if (!/^\w+$/.test(parents) || !lines.includes(`Bullpen-Run: ${id}`)) return false
  const holders = ['--format=%(refname)', '--contains', ref, 'refs/heads', 'refs/remotes', 'refs/tags']
  return (await git(root, 'for-each-ref', ...holders)) === ref
}
