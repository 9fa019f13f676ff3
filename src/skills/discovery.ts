import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { z } from 'zod'
import { jsonFields } from '../config/json-source.ts'
import { readTextFile } from '../config/text-file.ts'
import { checked } from '../config/values.ts'
import { fault } from '../config/yaml-source.ts'
import { suggest } from '../protocol/core/names.ts'
import type { SkillScope } from '../protocol/features/skills/skill.ts'
import { readerAvoiding } from '../workspace/opened.ts'
import { isWithin } from '../workspace/paths.ts'
import { type Origin, untrusted } from './skill-file.ts'
import type { Survey } from './survey.ts'

export interface Source {
  directory: string
  scope: SkillScope
  /** For a project that is not trusted: its root, out of which no link may lead. */
  confinedTo?: string | undefined
  secrets?: string[]
  /** Of every skill there. Otherwise a nested skill takes that of its top folder. */
  namespace?: string
}

const DEEPEST = 5

/** The SKILL.md files under a directory. What is inside a skill's own folder belongs to that skill. */
export function skillsIn(source: Source, survey: Survey): Origin[] {
  const { scope, confinedTo, secrets = [] } = source
  const visited = new Set<string>()
  const mayFollow = (path: string) => {
    const isAllowed = !confinedTo || !existsSync(path) || isWithin(confinedTo, realpathSync(path))
    if (!isAllowed) survey.problems.push(untrusted(`Ignored ${path}, which links out of the project`))
    return isAllowed
  }
  const walk = (folder: string, trail: string[]): Origin[] => {
    if (!existsSync(folder) || !statSync(folder).isDirectory() || !mayFollow(folder)) return []
    if (visited.has(realpathSync(folder)) || trail.length > DEEPEST) return []
    visited.add(realpathSync(folder))
    const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => a.name.localeCompare(b.name))
    const own = entries.find(({ name }) => name.toLowerCase() === 'skill.md')
    if (own && (trail.length > 0 || source.namespace)) {
      const path = join(folder, own.name)
      const namespace = source.namespace ?? (trail.length > 1 ? trail[0] : null) ?? null
      return mayFollow(path) ? [{ path, scope, namespace, trusted: !confinedTo, secrets }] : []
    }
    if (own)
      survey.problems.push({
        message: `Ignored ${join(folder, own.name)}.`,
        cure: 'Move it into a folder named for the skill.',
      })
    return entries
      .filter((entry) => !entry.isFile() && !/^\.|^node_modules$/.test(entry.name))
      .flatMap(({ name }) => survey.attempt(join(folder, name), () => walk(join(folder, name), [...trail, name])) ?? [])
  }
  return survey.attempt(source.directory, () => walk(source.directory, [])) ?? []
}

const Plugins = z.array(
  z.looseObject({
    name: z.string().min(1),
    source: z.union([z.string(), z.looseObject({})]),
    skills: z.union([z.string(), z.array(z.string())]).optional(),
  }),
)
const Metadata = z.looseObject({ pluginRoot: z.string().optional() })

/** Where the local plugins of a directory's marketplace keep their skills. Nothing is ever fetched. */
export function pluginSources(root: string, trusted: boolean, secrets: string[], survey: Survey): Source[] {
  const path = join(root, '.claude-plugin', 'marketplace.json')
  const read = () => {
    const text = readTextFile(path, readerAvoiding(secrets))
    if (text === undefined) return []
    if (!trusted) {
      survey.problems.push(untrusted(`Ignored the plugins in ${path}`))
      return []
    }
    const fields = jsonFields(path, text)
    const listed = fields.find(({ key }) => key === 'plugins')
    const misspelt = fields.find(({ key }) => suggest(key, ['plugins']))
    if (!listed)
      throw fault(misspelt?.where ?? `${path}, line 1`, 'it has no "plugins".', misspelt && 'Did you mean "plugins"?')
    const { pluginRoot = '' } = Metadata.safeParse(fields.find(({ key }) => key === 'metadata')?.value).data ?? {}
    const plugins = checked(Plugins, listed.value, `${listed.where}: "plugins"`, true) as z.infer<typeof Plugins>
    return plugins.flatMap(({ name, source, skills = 'skills' }): Source[] => {
      if (typeof source !== 'string' || source.includes('://')) return []
      const home = [resolve(root, pluginRoot, source), resolve(root, source)].find((place) => existsSync(place))
      const directories = home ? [skills].flat().map((folder) => resolve(home, folder)) : []
      if (home && directories.every((directory) => isWithin(root, directory)))
        return directories.map((directory) => ({ directory, scope: 'plugin', namespace: name, secrets }))
      const message = `${listed.where}: the plugin "${name}" is not a folder inside ${basename(root)}.`
      survey.problems.push({ message, cure: 'Correct its "source".' })
      return []
    })
  }
  return survey.attempt(path, read) ?? []
}
