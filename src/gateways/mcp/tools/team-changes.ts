import { clip, count } from '../../../lib/text.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import type { Change } from '../../../protocol/features/changes/change.ts'
import { outsideBlock } from '../../../protocol/features/forges/outside-text.ts'
import type { Input } from '../../../protocol/operations.ts'
import type { Member } from '../tool.ts'

// The team tool's actions on changes.

const PATCH_CHARACTERS = 40_000
const FILES_LISTED = 200

function showChange({ id, title, author, state, base, commit, detail }: Change): string {
  const facts = [state, base && `for ${quote(base)}`, state === 'ready' && `commit ${commit?.slice(0, 12)}`]
  return `${id} ${quote(title)} by ${author} (${facts.filter(Boolean).join(', ')})${detail && ` ${quote(detail)}`}`
}

export async function listChanges(member: Member): Promise<string> {
  return (await member.call('changes.list', { ended: 0 })).map(showChange).join('\n') || 'No changes.'
}

export async function offerChange(
  member: Member,
  message: string | undefined,
  reviewer: string | undefined,
): Promise<string> {
  const { id } = await member.call('changes.offer', { message, reviewer })
  return `${id} will be committed and checked when your turn ends. You are woken only if that fails.`
}

export async function readDiff(member: Member, ref: string, path: string | undefined): Promise<string> {
  const { id, files, patch, total, added, removed, next } = await member.call('changes.diff', {
    ref,
    paths: path ? [path] : [],
  })
  const isWhole = patch.length <= PATCH_CHARACTERS && next === null
  const listing = files.slice(0, FILES_LISTED).map((file) => `${quote(file.path)} +${file.added} -${file.removed}`)
  return [
    `${showChange(await member.call('changes.get', { ref: id }))}: ${count(total, 'file')}, +${added} -${removed}`,
    outsideBlock(clip(patch, PATCH_CHARACTERS)),
    ...(isWhole ? [] : ['That is only the start. Give a path as text to read one of these:', ...listing]),
  ].join('\n')
}

export async function reviewChange(member: Member, review: Input<'changes.review'>): Promise<string> {
  return showChange(await member.call('changes.review', review))
}

export async function answerComment(member: Member, id: string, text: string): Promise<string> {
  await member.call('comments.answer', { id, text })
  return `Answered ${id}.`
}
