import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { SessionEvent, SessionOptions } from './harness.ts'

type ToolCall = Extract<SessionEvent, { type: 'tool-call' }>

const SKILL_TOOL = /^(skill|activate_skill)$/i
/** Claude Code puts the name of the plugin before that of the skill. */
const NAMED = /"(?:skill|name)":"(?:bullpen:)?([^"/]+)"/g
const SKILL_FILE = /([^\s/'"]+)\/SKILL\.md/g

export function skillsDirectory(skillsRoot: string): string {
  return join(skillsRoot, 'skills')
}

/** Adds `skill-used` to a session's events, after each call that succeeded in loading one. */
export function reportingSkills(options: SessionOptions): SessionOptions {
  if (!options.skillsRoot) return options
  const directory = skillsDirectory(options.skillsRoot)
  const loading = new Map<string | undefined, string[]>()
  return {
    ...options,
    onEvent(event) {
      options.onEvent(event)
      if (event.type === 'tool-call') loading.set(event.callId, skillsIn(event, directory))
      if (event.type === 'turn-ended') loading.clear()
      if (event.type !== 'tool-result' || event.failed) return
      for (const name of loading.get(event.callId) ?? []) options.onEvent({ type: 'skill-used', name })
    },
  }
}

/** A model loads a skill with its harness's tool for that or, as under Codex, by reading the file. */
function skillsIn({ tool, input = '', edits }: ToolCall, directory: string): string[] {
  const pattern = SKILL_TOOL.test(tool) ? NAMED : !edits && input.includes(directory) ? SKILL_FILE : undefined
  const names = pattern ? [...input.matchAll(pattern)].map(([, name = '']) => name) : []
  return [...new Set(names)].filter((name) => existsSync(join(directory, name, 'SKILL.md')))
}
