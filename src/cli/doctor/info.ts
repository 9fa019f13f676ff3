import { projectFiles, projectRoot } from '../../config/home.ts'
import { loadProjectSettings } from '../../config/settings.ts'
import { fileKey, SETTING_NAMES } from '../../config/spellings.ts'
import { trustedRoots } from '../../config/trust.ts'
import { oneLine } from '../../lib/text.ts'
import { credentialIn, withoutSecrets } from '../../protocol/core/secrets.ts'
import { VERSION } from '../../protocol/core/version.ts'
import type { SettingName } from '../../protocol/settings.ts'
import { MAIN } from '../shell/installation.ts'
import type { Shell } from '../shell/shell.ts'
import { table } from '../shell/wording.ts'
import { gitVersion } from './machine.ts'

/** People paste this command's output into reports. */
const SECRET: readonly SettingName[] = ['databaseUrl', 'env']
const DEFAULT = 'default'

export async function infoOf(shell: Shell) {
  const { home, env } = shell
  const root = projectRoot(shell.cwd)
  const { settings, sources, warnings } = loadProjectSettings(home, env, root)
  const hub = await shell.call('hub.info', {}).catch(() => undefined)
  const { settings: file, agents, store, hubLog: log, worktrees, agentHomes: memory, skills, roles, prompts } = home
  return {
    versions: { bullpen: VERSION, hub: hub?.version ?? null, node: process.versions.node, git: await gitVersion() },
    paths: {
      program: MAIN,
      home: home.root,
      settings: file,
      agents,
      store,
      log,
      worktrees,
      memory,
      skills,
      roles,
      prompts,
    },
    project: { root, trusted: trustedRoots(home).includes(root), files: projectFiles(home, root) },
    settings: SETTING_NAMES.map((name) => {
      const source = sources[name] ?? DEFAULT
      const isSecret = SECRET.includes(name) || credentialIn(JSON.stringify(settings[name] ?? null))
      const value: unknown = isSecret && source !== DEFAULT ? '(hidden)' : (settings[name] ?? null)
      return { name: fileKey(name), value, source }
    }),
    warnings: withoutSecrets(warnings),
  }
}

export function showInfo({ versions, paths, project, settings }: Awaited<ReturnType<typeof infoOf>>, all: boolean) {
  const shown = settings.filter(({ source }) => all || source !== DEFAULT)
  const rows = shown.map(({ name, value, source }) => [name, oneLine(JSON.stringify(value), 60), source])
  const place = `${project.root} (${project.trusted ? 'trusted' : 'not trusted'})`
  return [
    table(['PROGRAM', 'VERSION'], Object.entries(versions), ''),
    table(['WHAT', 'WHERE'], [...Object.entries(paths), ['project', place]], ''),
    table(['SETTING', 'VALUE', 'FROM'], rows, 'Every setting has its default.'),
    !all && '`bullpen info --all` also shows the defaults.',
  ]
    .filter(Boolean)
    .join('\n\n')
}
