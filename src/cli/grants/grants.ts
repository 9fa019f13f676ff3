import { existsSync, realpathSync } from 'node:fs'
import { hostname } from 'node:os'
import { sep } from 'node:path'
import { projectRoot } from '../../config/home.ts'
import { loadProjectSettings } from '../../config/settings.ts'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import { distinct, type Grant, grantText, type StoredGrant } from '../../protocol/core/grant.ts'
import { parseGrants, parseWords } from '../../protocol/features/grants/parser.ts'
import { grantEffect, grantWarnings } from '../../protocol/features/grants/wording.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { table } from '../shell/wording.ts'

export async function listGrants(shell: Shell): Promise<void> {
  const [grants, rules] = await Promise.all([shell.call('grants.list', {}), shell.call('rules.list', {})])
  const { grantSources, warnings } = loadProjectSettings(shell.home, shell.env, shell.cwd)
  shell.warn(warnings)
  const settings = grantSources.map(({ grant, source }) => ({ ...grant, source }))
  shell.result({ grants, settings, rules }, () => {
    const stored = grants.map((one) => [one.id, one.root ?? 'every project', one.createdBy, grantText(one)])
    const written = settings.map((one) => [one.source, grantText(one)])
    const exact = rules.map(({ id, agent, tool, createdBy, subject }) => [id, agent, tool, createdBy, subject])
    const tables = [
      table(['GRANT', 'PROJECT', 'BY', 'ALLOWS'], stored, ''),
      table(['SETTING FROM', 'ALLOWS'], written, ''),
      table(['RULE', 'AGENT', 'TOOL', 'BY', 'ALLOWS'], exact, ''),
    ]
    return tables.filter(Boolean).join('\n\n') || 'No grants. `bullpen grant add port 5432` is how to add one.'
  })
}

export async function addGrants(shell: Shell, kind: string, values: string[], everywhere: boolean): Promise<void> {
  shell.assertPerson('add a grant')
  const grants = distinct(typedGrants(kind, values, shell.path('~')))
  if (grants.length === 0) throw new UsageError('That needs a kind and a value.', 'For example: port 5432.')
  const root = everywhere ? null : projectHere(shell)

  const stored: StoredGrant[] = []
  for (const grant of grants) stored.push(await shell.call('grants.add', { root, grant }))
  const lines = [...stored.map((one) => `${one.id} lets ${grantEffect([one], root)}.`), ...grantWarnings(grants)]
  shell.result(stored, () => lines.join('\n'))
  if (shell.json) shell.warn(grantWarnings(grants))
}

export async function removeGrant(shell: Shell, id: string): Promise<void> {
  try {
    if (/^r\d+$/.test(id)) await shell.show('rules.remove', { id }, () => `Removed ${id}.`)
    else await shell.show('grants.remove', { id }, (grant) => `Removed ${id}: ${grantText(grant)}`)
  } catch (error) {
    if (!hasCode(error, 'not_found')) throw error
    const hint = '`bullpen grant list` shows the ids. A grant in settings has none: delete it where it is written.'
    throw new BullpenError('not_found', `No grant or rule with the id "${id}".`, hint)
  }
}

function typedGrants(kind: string, values: string[], userHome: string): Grant[] {
  if (kind.toLowerCase() === 'unsandboxed') {
    if (values.length > 0) throw new UsageError('"unsandboxed" takes no value: it is for this machine.')
    return [{ kind: 'unsandboxed', value: hostname() }]
  }
  // One word can hold both, as `port:5432` does.
  if (values.length === 0) return parseGrants(kind)
  // The shell has expanded a lone "~", which is refused as too wide.
  const words = values.map((value) => (value.replace(/\/+$/, '') === userHome ? '~' : value))
  return parseWords(kind, words)
}

/** A grant for one of Bullpen's worktrees would never apply: work there counts as its repository's. */
function projectHere({ cwd, home }: Shell): string {
  const root = projectRoot(realpathSync(cwd))
  if (!existsSync(home.worktrees) || !root.startsWith(realpathSync(home.worktrees) + sep)) return root
  throw new UsageError(
    "This is an agent's worktree, not a project.",
    'Run this in the repository that it was made from.',
  )
}
