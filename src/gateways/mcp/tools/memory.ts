import { z } from 'zod'
import { count, inert } from '../../../lib/text.ts'
import type { MemoryWritten } from '../../../protocol/features/memory/memory.ts'
import { type Member, required, text, tool } from '../tool.ts'

export const memory = tool(
  'memory',
  'Your notes, kept across sessions. system/* is always shown to you, project/*.md when relevant. read with no path lists. write replaces.',
  { action: z.enum(['read', 'search', 'append', 'write']), path: text, text, query: text },
  async (member, { action, path, text, query }) => {
    if (action === 'read') return inert(path ? await read(member, path) : await list(member))
    if (action === 'search') return inert(await search(member, required(query ?? text, 'query')))
    const mode = action === 'write' ? 'replace' : 'append'
    return showWritten(
      await member.call('memory.write', { path: required(path, 'path'), text: required(text, 'text'), mode }),
    )
  },
)

async function read(member: Member, path: string): Promise<string> {
  const { text, limit, readOnly, ...file } = await member.call('memory.read', { path })
  return `${file.path} (${text.length} of ${limit} characters${readOnly ? ', read-only' : ''})\n\n${text}`
}

async function list(member: Member): Promise<string> {
  const { files, count: all } = await member.call('memory.status', {})
  const more = all > files.length ? [`And ${all - files.length} more, which search finds.`] : []
  return [...files.map(({ path, description }) => `${path}: ${description}`), ...more].join('\n')
}

async function search(member: Member, query: string): Promise<string> {
  const hits = await member.call('memory.search', { query })
  return hits.map(({ path, description, excerpt }) => `${path}: ${description}\n${excerpt}`).join('\n\n') || 'No match.'
}

function showWritten({ path, characters, limit, commit, kept }: MemoryWritten): string {
  const outcome = commit ? `Saved ${path} as ${commit}` : `No change to ${path}`
  const others =
    kept > 0 ? ` It keeps ${count(kept, 'line')} that you had not seen. Read it before you rewrite it.` : ''
  return `${outcome} (${characters} of ${limit} characters).${others}`
}
