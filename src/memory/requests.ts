import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { sha256 } from '../lib/sha256.ts'
import { clip, oneLine } from '../lib/text.ts'
import { BullpenError, explain } from '../protocol/core/errors.ts'
import { suggest } from '../protocol/core/names.ts'
import {
  type Episode,
  type MemoryCall,
  type MemoryStatus,
  type MemoryWrite,
  type MemoryWritten,
  OPERATOR_PROFILE,
} from '../protocol/features/memory/memory.ts'
import { sameStatement } from '../protocol/features/memory/statements.ts'
import { type Edited, edited } from './edits.ts'
import { episodeNote, episodeSuffix, lessonOf, withLessons } from './episodes.ts'
import { contentOf, FOLDERS, isSystem, memoryPath, newNote, PROJECT_CONTEXT, titleOf } from './files.ts'
import { forget } from './forget.ts'
import type { Memories } from './memories.ts'
import type { Change, Memory } from './memory.ts'
import { fileProblems } from './problems.ts'
import { entriesOf, entryFor } from './profile.ts'
import { search } from './recall.ts'
import type { Seen } from './seen.ts'

type Asker = MemoryCall['by']

const FILES_LISTED = 100
const DIFF_CHARACTERS = 100_000

/** Carries out what the hub asks of a memory. */
export async function answer(
  memories: Memories,
  memory: Memory,
  { request, by, preferences }: MemoryCall,
): Promise<unknown> {
  const seen = memories.seenBy(by.id, memory)
  // A broken profile or repository must not keep anyone from the other files. `status` reports it.
  await memory.copyPreferences(preferences).catch(() => undefined)
  switch (request.action) {
    case 'status':
      return status(memory)
    case 'read':
      return read(memory, memoryPath(request.path), seen)
    case 'search':
      await memory.catalogue.refresh(true)
      return search(memory.catalogue, request.query, request.limit)
    case 'write':
      return write(memory, { ...request, path: memoryPath(request.path) }, seen, by)
    case 'learn':
      return learn(memory, request)
    case 'log':
      await memory.pickUp()
      return memory.repository.log(request.limit)
    case 'diff':
      return diff(memory, request.commit)
    case 'remember':
      return remember(memory, request.text, by)
    case 'forget':
      return forget(memories, memory, request.text, by.name)
  }
}

async function status(memory: Memory): Promise<MemoryStatus> {
  const { catalogue, repository, directory } = memory
  const failures = await memory.pickUp().then(
    () => [],
    (error: unknown) => [{ message: explain(error), cure: 'Run `bullpen doctor`.' }],
  )
  await catalogue.refresh(true)
  const rank = (path: string) => FOLDERS.findIndex((folder) => path.startsWith(folder))
  const files = [...catalogue.notes.values()]
    .sort((a, b) => rank(a.path) - rank(b.path) || a.path.localeCompare(b.path))
    .slice(0, FILES_LISTED)
    .map(({ head: _, text, ...file }) => ({ ...file, characters: text.length }))
  const [lastCommit = null] = await repository.log(1).catch(() => [])
  return { directory, count: catalogue.notes.size, files, lastCommit, problems: [...failures, ...fileProblems(memory)] }
}

async function read(memory: Memory, path: string, seen: Seen) {
  const note = memory.read(path)
  if (note) seen.set(path, note.text)
  if (note) return note
  await memory.catalogue.refresh()
  throw new BullpenError('not_found', `There is no ${path}.`, suggest(path, [...memory.catalogue.notes.keys()]))
}

async function write(memory: Memory, asked: MemoryWrite, seen: Seen, by: Asker): Promise<MemoryWritten> {
  const { path, mode } = asked
  const edit = () => edited(memory.read(path), asked, seen, memory.usualLimit)
  let result: Edited = edit()
  const commit = await memory.change(() => {
    result = edit()
    const { note, own } = result
    const goes = note.text === '' && !isSystem(path)
    const verb = goes ? 'Remove' : mode === 'append' ? 'Add to' : 'Write'
    const cause = by.answering.length > 0 ? `${by.name}, answering ${by.answering.join(', ')}` : by.name
    const subject = `${verb} ${path} (${cause})${own && `: ${oneLine(titleOf(own), 60)}`}`
    return { files: { [path]: goes ? null : contentOf(note) }, subject, author: by.name }
  })
  const { note, own, kept } = result
  if (mode === 'append') seen.add(path, own)
  else seen.set(path, own)
  return { path, characters: note.text.length, limit: note.limit, commit, kept: kept.length }
}

async function learn(memory: Memory, episode: Episode) {
  const { usualLimit, directory } = memory
  const date = new Date().toISOString().slice(0, 10)
  const folder = join(directory, 'episodes')
  const suffix = episodeSuffix(episode.run)
  const earlier = existsSync(folder)
    ? readdirSync(folder).find((name) => name.slice(date.length) === suffix)
    : undefined
  const path = `episodes/${earlier ?? date + suffix}`
  const run = `run ${episode.run}`
  await memory.change(() => ({
    files: memory.read(path)?.readOnly ? {} : { [path]: contentOf(episodeNote(path, episode, usualLimit)) },
    subject: `Record the episode of ${run}`,
  }))

  let lessons = 0
  await memory.change(() => {
    const context = memory.system(PROJECT_CONTEXT)
    const { text, added, moved } = withLessons(context, episode.lessons, date)
    const files: Change['files'] =
      context.readOnly || added.length === 0 ? {} : { [PROJECT_CONTEXT]: contentOf({ ...context, text }) }
    // What has no room there gets a file of its own, and is still recalled where it is relevant.
    for (const line of context.readOnly ? added : moved) {
      const lesson = lessonOf(line)
      const own = `project/lessons/${sha256(lesson).slice(0, 12)}.md`
      if (!memory.read(own)) files[own] = contentOf(newNote(own, usualLimit, titleOf(lesson), line))
    }
    lessons = added.length
    return { files, subject: `Consolidate the lessons of ${run}` }
  })
  return { episode: path, lessons }
}

async function diff(memory: Memory, id: string | undefined) {
  await memory.pickUp()
  const [commit = null] = await memory.repository.log(1, id)
  if (id && !commit) throw new BullpenError('not_found', `No commit ${id}.`, '`bullpen memory log` lists them.')
  return { commit, diff: commit ? clip(await memory.repository.diff(commit.id), DIFF_CHARACTERS) : '' }
}

async function remember(memory: Memory, text: string, { name }: Asker) {
  const commit = await memory.change((): Change => {
    const profile = memory.system(OPERATOR_PROFILE)
    const subject = `Remember, as ${name} asked: ${text}`
    if (entriesOf(profile.text).some((entry) => sameStatement(entry.text, text))) return { files: {}, subject }
    const longer = `${profile.text}\n${entryFor({ person: name, text, createdAt: new Date().toISOString() })}`.trim()
    if (longer.length > profile.limit) {
      const hint = `Consolidate it with \`bullpen memory forget\`, or raise the limit in ${join(memory.directory, OPERATOR_PROFILE)}.`
      throw new BullpenError('limit_exceeded', `The profile is at its limit of ${profile.limit} characters.`, hint)
    }
    return { files: { [OPERATOR_PROFILE]: contentOf({ ...profile, text: longer }) }, subject, author: name }
  })
  return { text, added: commit !== null }
}
