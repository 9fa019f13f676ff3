import { count, oneLine } from '../../lib/text.ts'
import { agentHome } from '../../memory/memories.ts'
import type { Skill, SkillList } from '../../protocol/features/skills/skill.ts'
import { Skills } from '../../skills/skills.ts'
import { named, type WhoseFlags, warnOf } from '../memory/whose.ts'
import type { Shell } from '../shell/shell.ts'
import { table } from '../shell/wording.ts'

/** A project's skills are files on this machine, so only a named agent's need a hub. */
function here({ home, cwd: directory }: Shell, { role }: WhoseFlags) {
  return { directory, role: role ?? 'worker', agentHome: agentHome(home, { directory, role, shared: true }) }
}

export async function list(shell: Shell, flags: WhoseFlags): Promise<void> {
  const found = flags.agent
    ? await shell.call('skills.list', named(shell, flags))
    : new Skills(shell.home).list(here(shell, flags))
  report(shell, found, showSkills)
}

export async function show(shell: Shell, flags: WhoseFlags, name: string): Promise<void> {
  const skill = flags.agent
    ? await shell.call('skills.show', { ...named(shell, flags), name })
    : new Skills(shell.home).show(here(shell, flags), name)
  shell.result(skill, () => `${skill.name} (${skill.scope}): ${skill.path}\n${skill.description}\n\n${skill.text}`)
}

export async function reload(shell: Shell, flags: WhoseFlags): Promise<void> {
  const found = flags.agent
    ? await shell.call('skills.reload', named(shell, flags))
    : new Skills(shell.home).reload(here(shell, flags))
  report(shell, found, (all) => `Found ${count(all.length, 'skill')}. Agents take up changes at their next wake.`)
}

function report(shell: Shell, { skills, problems }: SkillList, wording: (skills: Skill[]) => string): void {
  warnOf(shell, problems)
  shell.result(skills, wording)
}

function showSkills(skills: Skill[]): string {
  const rows = skills.map(({ name, scope, uses, lastUsedAt, stale, avoided, description }) => [
    name,
    scope,
    [lastUsedAt ? `${uses}, last ${lastUsedAt.slice(0, 10)}` : 'never', stale && '(stale)', avoided && '(avoided)']
      .filter(Boolean)
      .join(' '),
    oneLine(description, 80),
  ])
  return table(['SKILL', 'SCOPE', 'USED', 'DESCRIPTION'], rows, 'No skills.')
}
