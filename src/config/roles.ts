import { readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { BullpenError, explain, systemCode } from '../protocol/core/errors.ts'
import type { Permissions } from '../protocol/core/fields.ts'
import { nameKey, suggest } from '../protocol/core/names.ts'
import { isLooser, NOT_TRUSTED } from '../protocol/core/permissions.ts'
import { type AgentRole, ROLE_OPTIONS } from '../protocol/core/role.ts'
import { CHANNEL_KEYS, fieldNamed, readAgentFields } from './agent-fields.ts'
import { readFrontMatter } from './front-matter.ts'
import type { Home } from './home.ts'
import { fileKey } from './spellings.ts'
import { readTextFile } from './text-file.ts'
import { fault } from './yaml-source.ts'

type RoleFile = Pick<AgentRole, 'name' | 'source' | 'path'>

const BUNDLED = fileURLToPath(new URL('../../prompts/roles', import.meta.url))
const KEYS = [...ROLE_OPTIONS, 'description', 'channels', 'wake'] as const
/** What a repository that nobody has vouched for may give. Anything not listed, it may not. */
const HARMLESS = ['harness', 'model', 'effort', 'cacheTtl', 'steerCompact', 'description', 'channels', 'wake']

/** The roles that can be used in one project. Only the file of the one that is asked for is read. */
export class Roles {
  readonly #home: Home
  readonly #project: { root: string; trusted: boolean; permissions: Permissions }

  constructor(home: Home, project: { root: string; trusted: boolean; permissions: Permissions }) {
    this.#home = home
    this.#project = project
  }

  /** One file a name: a project's takes the place of a global one, and that of a bundled one. */
  files(): RoleFile[] {
    const own = join(this.#project.root, '.bullpen', 'roles')
    const all = [
      ...filesIn(BUNDLED, 'bundled'),
      ...filesIn(this.#home.roles, 'global'),
      ...(own === this.#home.roles ? [] : filesIn(own, 'project')),
    ]
    const strongest = new Map(all.map((file) => [nameKey(file.name), file]))
    return [...strongest.values()].sort((a, b) => a.name.localeCompare(b.name))
  }

  get(name: string): AgentRole {
    const files = this.files()
    const file = files.find((one) => nameKey(one.name) === nameKey(name))
    if (file)
      return file.source === 'project' && !this.#project.trusted ? this.#distrust(readRole(file)) : readRole(file)
    const names = files.map((one) => one.name)
    const hint = [suggest(name, names), `The roles are ${names.join(', ')}.`].filter(Boolean).join(' ')
    throw new BullpenError('not_found', `No role named "${name}".`, hint)
  }

  #distrust(role: AgentRole): AgentRole {
    const usual = this.#project.permissions
    const needsTrust = (key: (typeof KEYS)[number]) =>
      key === 'permissions' ? isLooser(role.permissions ?? usual, usual) : role[key] && !HARMLESS.includes(key)
    const ignored = KEYS.filter(needsTrust)
    for (const key of ignored) delete role[key]
    if (ignored.length > 0)
      role.warnings.push(`Ignored ${ignored.map(fileKey).join(', ')} in ${role.path}: ${NOT_TRUSTED}.`)
    return role
  }
}

function filesIn(directory: string, source: RoleFile['source']): RoleFile[] {
  try {
    return (
      readdirSync(directory, { recursive: true, withFileTypes: true })
        .filter((entry) => /^(?!\.|readme\.).+\.md$/i.test(entry.name))
        // A cloned repository could otherwise link a role to any file of the user's, and so put it into a prompt.
        .filter((entry) => entry.isFile() || (entry.isSymbolicLink() && source !== 'project'))
        .map((entry) => ({ name: basename(entry.name).slice(0, -3), source, path: join(entry.parentPath, entry.name) }))
        .sort((a, b) => b.path.length - a.path.length)
    )
  } catch (error) {
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR') return []
    throw new BullpenError('invalid_settings', `Cannot read ${directory}: ${explain(error)}`)
  }
}

function readRole(file: RoleFile): AgentRole {
  const content = readTextFile(file.path)
  if (content === undefined) throw fault(file.path, 'it links to a file that is not there.')
  const { fields, text } = readFrontMatter(file.path, content, {
    channelKeys: CHANNEL_KEYS,
    wants: (key) => fieldNamed(key, KEYS) !== undefined,
  })
  const warnings: string[] = []
  // Claude Code's agent files can be used as they are, so their keys are passed over rather than refused.
  const meant = fields.filter(({ key, value }) => key !== 'name' && !(key === 'model' && value === 'inherit'))
  const options = readAgentFields(meant, KEYS, ({ key, where }, suggestion) => {
    warnings.push(`${where}: ignored "${key}", which a role does not have.${suggestion ? ` ${suggestion}` : ''}`)
  })
  return { ...file, ...options, text, warnings }
}
