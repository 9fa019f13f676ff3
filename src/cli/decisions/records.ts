import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { checkoutRoot } from '../../config/home.ts'
import { count, inert } from '../../lib/text.ts'
import { BullpenError, explain, systemCode } from '../../protocol/core/errors.ts'
import { LIMITS } from '../../protocol/core/limits.ts'
import type { Message } from '../../protocol/core/records.ts'
import { withoutSecrets } from '../../protocol/core/secrets.ts'
import type { Decision } from '../../protocol/features/decisions/decision.ts'
import { assertNotDiverted } from '../../workspace/opened.ts'
import { realPath } from '../../workspace/paths.ts'
import type { Shell } from '../shell/shell.ts'

const SLUG_CHARACTERS = 50

export async function exportDecisions(shell: Shell, directory: string, filter: { in?: string; tag?: string }) {
  // The records are meant for a repository, so a DM is exported only when it is named.
  const decisions = withoutSecrets(await listAll(shell, filter))
    .filter(({ channel }) => channel !== null || filter.in)
    .reverse()
  const fileOf = new Map(decisions.map((decision) => [decision.threadId, fileName(decision)]))
  const files: string[] = []
  for (const decision of decisions) {
    const [opening] = await shell.call('messages.list', { in: decision.threadId, after: 'm0', limit: 1, peek: true })
    const text = decisionRecord(decision, opening && withoutSecrets(opening), fileOf)
    files.push(write(shell, join(directory, fileName(decision)), text))
  }
  const wrote = `Wrote ${count(files.length, 'decision record')} to ${directory}.`
  shell.result({ directory, files }, () => (files.length > 0 ? wrote : 'There are no decisions to export.'))
}

async function listAll(shell: Shell, filter: { in?: string; tag?: string }): Promise<Decision[]> {
  const all: Decision[] = []
  for (;;) {
    const page = await shell.call('decisions.list', {
      ...filter,
      before: all.at(-1)?.threadId,
      limit: LIMITS.listItems,
    })
    all.push(...page)
    if (page.length < LIMITS.listItems) return all
  }
}

function write({ cwd }: Shell, path: string, text: string): string {
  assertNotDiverted(path, checkoutRoot(realPath(cwd)))
  try {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, text)
    return path
  } catch (error) {
    if (!systemCode(error)) throw error
    throw new BullpenError('invalid_input', `Cannot write ${path}: ${explain(error)}`, 'Name another directory.')
  }
}

/** A decided thread's title never changes, so exporting again writes the same file. */
function fileName({ threadId, title }: Decision): string {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []
  const slug = [...words.join('-')].slice(0, SLUG_CHARACTERS).join('').replace(/-$/, '')
  return `${[threadId, slug].filter(Boolean).join('-')}.md`
}

function decisionRecord(decision: Decision, opening: Message | undefined, fileOf: Map<string, string>): string {
  const { title, supersedes, supersededBy, reviewedIn, tags, artifacts } = decision
  const link = (thread: string) => (fileOf.has(thread) ? `[${thread}](${fileOf.get(thread)})` : thread)
  const review = reviewedIn.length > 0 ? `, under review in ${reviewedIn.join(', ')}` : ''
  const facts = [
    `Status: ${supersededBy ? `superseded by ${link(supersededBy)}` : `accepted${review}`}`,
    supersedes && `Supersedes: ${link(supersedes)}`,
    `Date: ${decision.decidedAt.slice(0, 10)}`,
    `Written by: ${plain(decision.author)}`,
    `Decided by: ${plain(decision.decidedBy)}`,
    `Source: ${decision.messageId} in thread ${decision.threadId} of ${plain(decision.channel ?? 'a DM')}`,
    tags.length > 0 && `Tags: ${tags.map(plain).join(', ')}`,
  ]
  const sections = [
    `# ${plain(title)}`,
    facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join('\n'),
    opening && opening.id !== decision.messageId && `## Context\n\n${quoted(opening)}`,
    `## Decision\n\n${quoted(decision)}`,
    artifacts.length > 0 && `## Artifacts\n\n${artifacts.map((path) => `- ${plain(path)}`).join('\n')}`,
  ]
  return `${inert(sections.filter(Boolean).join('\n\n'))}\n`
}

/** As a block quote, a message keeps its Markdown and cannot pass for a part of the record. */
function quoted({ text, details }: Pick<Message, 'text' | 'details'>): string {
  return [text, details].filter(Boolean).join('\n\n').replace(/^/gm, '> ').replace(/^> $/gm, '>')
}

function plain(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*<>[\]]|\b_|_\b/g, '\\$&')
}
