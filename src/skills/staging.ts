import { constants, copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { stringify } from 'yaml'
import { sha256 } from '../lib/sha256.ts'
import { oneLine } from '../lib/text.ts'
import { outsideBlock, outsideLine } from '../protocol/features/forges/outside-text.ts'
import { unlessSecret } from '../workspace/opened.ts'
import { stampOf } from '../workspace/stamps.ts'
import { DESCRIPTION_CHARACTERS, type SkillFile } from './skill-file.ts'
import type { Survey } from './survey.ts'

/** A skill as a harness is given it. */
export interface Staged {
  skill: SkillFile
  /** In the spelling that every harness takes. */
  name: string
  path: string
  /** Changes when any of its files does. */
  version: string
}

const MOST_FILES = 500
const UNTRUSTED_NOTE = fileURLToPath(new URL('../../prompts/learning/skill-untrusted.md', import.meta.url))

/**
 * Makes `root/skills` hold these skills and no others, each as clean UTF-8 however it was saved. Copies rather than
 * links: an untrusted skill is marked as outside text, and a harness must not be led to the originals.
 */
export function stage(root: string, skills: SkillFile[], survey: Survey, before: Staged[] = []): Staged[] {
  const folder = join(root, 'skills')
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const staged: Staged[] = []
  for (const skill of skills) {
    const plain = nativeName(skill.name)
    const isTaken = plain === '' || staged.some(({ name }) => name === plain)
    const name = isTaken ? `${plain.slice(0, 55) || 'skill'}-${sha256(skill.name).slice(0, 8)}` : plain
    const path = join(folder, name, 'SKILL.md')
    survey.attempt(dirname(skill.path), () => {
      const content = contentOf(skill, name)
      const resources = resourcesOf(skill, survey)
      const version = sha256(
        [content, ...resources.map((file) => file + stampOf(join(dirname(skill.path), file)))].join(),
      )
      if (!before.some((one) => one.path === path && one.version === version)) copy(skill, path, content, resources)
      staged.push({ skill, name, path, version })
    })
  }
  for (const name of readdirSync(folder))
    if (!staged.some((one) => one.name === name)) rmSync(join(folder, name), { recursive: true, force: true })
  return staged
}

function nativeName(name: string): string {
  const words =
    name
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? []
  return words.join('-').slice(0, 64).replace(/-$/, '')
}

function contentOf(skill: SkillFile, name: string): string {
  const { description, extras, text } = skill.trusted ? skill : asOutsideText(skill)
  const head = { name, description, ...(!skill.invocable && { 'disable-model-invocation': true }), ...extras }
  return `---\n${stringify(head, { lineWidth: 0 })}---\n\n${text}\n`
}

/** Its other keys go, but for one switch: a harness may show the model any that holds words. */
function asOutsideText({ description, extras, text }: SkillFile): Pick<SkillFile, 'description' | 'extras' | 'text'> {
  // Claude Code runs !`command` and ```! blocks as it loads a skill.
  const inert = text.replace(/!(?=`)/g, '! ').replace(/(?<=```\s*)!/g, 'sh')
  return {
    description: describedFromOutside(description),
    extras: Object.fromEntries(
      Object.entries(extras).filter(([key, value]) => key === 'user-invocable' && typeof value === 'boolean'),
    ),
    text: `${readFileSync(UNTRUSTED_NOTE, 'utf8')}\n${outsideBlock(inert)}`,
  }
}

/** Escapes lengthen it, and a harness drops a skill whose description is too long. */
function describedFromOutside(description: string): string {
  for (let length = DESCRIPTION_CHARACTERS; ; length = Math.floor(length * 0.9)) {
    const marked = outsideLine(oneLine(description, length))
    if (marked.length <= DESCRIPTION_CHARACTERS) return marked
  }
}

/** Its scripts, references and assets, relative to its folder. */
function resourcesOf({ path, trusted }: SkillFile, survey: Survey): string[] {
  const found: string[] = []
  const walk = (folder: string) => {
    for (const entry of readdirSync(join(dirname(path), folder), { withFileTypes: true })) {
      const file = join(folder, entry.name)
      const place = join(dirname(path), file)
      if (/^\.|^node_modules$|^skill\.md$/i.test(entry.name)) continue
      survey.note(place)
      if (entry.isDirectory()) walk(file)
      else if (entry.isFile() || (trusted && statSync(place, { throwIfNoEntry: false })?.isFile())) found.push(file)
      if (found.length > MOST_FILES) throw new Error(`${dirname(path)} holds more than ${MOST_FILES} files.`)
    }
  }
  walk('')
  return found
}

function copy(skill: SkillFile, path: string, content: string, resources: string[]): void {
  rmSync(dirname(path), { recursive: true, force: true })
  for (const file of ['SKILL.md', ...resources]) mkdirSync(dirname(join(dirname(path), file)), { recursive: true })
  for (const file of resources)
    unlessSecret(join(dirname(skill.path), file), skill.secrets, (pinned) =>
      copyFileSync(pinned, join(dirname(path), file), constants.COPYFILE_FICLONE),
    )
  writeFileSync(path, content)
}
