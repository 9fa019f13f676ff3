import { lstatSync, mkdirSync, realpathSync, renameSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { projectFiles, projectRoot } from '../../config/home.ts'
import { type NewProject, projectTemplate } from '../../config/project-template.ts'
import { readSettingsFile } from '../../config/settings-file.ts'
import { readTextFile } from '../../config/text-file.ts'
import { setTrust } from '../../config/trust.ts'
import { Repository } from '../../forges/git.ts'
import { chooseForge, dispatcherSetup, FORGES } from '../../forges/index.ts'
import { remoteOf } from '../../forges/remotes.ts'
import { orUndefined } from '../../lib/or-undefined.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { toName } from '../../protocol/core/names.ts'
import { projectNames } from '../../protocol/core/project-names.ts'
import { RepoName } from '../../protocol/features/forges/forge.ts'
import { Settings } from '../../protocol/settings.ts'
import { detectChecks } from '../../workspace/checks/detect.ts'
import { type Shell, UsageError } from '../shell/shell.ts'

export interface InitFlags {
  repo?: string
  multiRepo?: boolean
  project?: string
  dryRun?: boolean
  force?: boolean
}

interface Planned {
  path: string
  action: 'created' | 'replaced' | 'kept'
  text: string
}

const WOULD = { created: 'would create', replaced: 'would replace', kept: 'would keep' }

/** Sets a project up. It needs neither a hub nor a network. */
export async function init(shell: Shell, flags: InitFlags): Promise<void> {
  const { dryRun = false, force = false } = flags
  if (shell.env.BULLPEN_SESSION) throw new BullpenError('forbidden', "Trust is a person's to give, not an agent's.")
  const root = projectRoot(realpathSync(shell.cwd))
  if (projectFiles(shell.home, root).length === 0)
    throw new UsageError(`${root}/.bullpen is Bullpen's own home.`, "Run this in a project's directory.")

  const fresh = await describe(shell, root, flags)
  const files = Object.entries(projectTemplate(fresh)).map(([name, text]) =>
    plan(root, `.bullpen/${name}`, text, force),
  )
  const [settingsFile] = files as [Planned]
  const isKept = settingsFile.action === 'kept'
  const project = isKept ? asConfigured(root, join(root, settingsFile.path)) : fresh
  if (isKept && !force && (flags.repo || flags.multiRepo || flags.project))
    shell.warn([`${settingsFile.path} is there already, so the flags change nothing. Edit it, or add --force.`])
  if (!dryRun) {
    for (const file of files) if (file.action !== 'kept') write(root, file)
    setTrust(shell.home, root, true)
  }

  const { repo, multiRepo } = project
  const forge = project.forge.name
  const listed = files.map(({ path, action }) => ({ path, action }))
  shell.result({ root, project: project.project, forge, repo, multiRepo, dryRun, files: listed }, () =>
    [
      ...files.map(({ path, action }) => `${(dryRun ? WOULD[action] : action).padEnd(dryRun ? 13 : 8)}  ${path}`),
      '',
      ...summary(project),
      dryRun ? 'Nothing was written.' : 'It is now trusted: its settings can run commands and loosen permissions.',
    ].join('\n'),
  )
}

async function describe(
  shell: Shell,
  root: string,
  { repo, multiRepo = false, project }: InitFlags,
): Promise<NewProject> {
  if (repo !== undefined && multiRepo) throw new UsageError('Give --repo or --multi-repo, not both.')
  if (repo !== undefined && !RepoName.safeParse(repo).success)
    throw new UsageError(`--repo "${repo}" is not OWNER/NAME.`)
  const name = toName(project ?? basename(root), 'project')
  if (project !== undefined && name !== project.toLowerCase())
    throw new UsageError(`--project "${project}" cannot be the start of a name.`, `Try "${name}".`)

  const found = { project: name, repo: repo ?? null, multiRepo, checks: detectChecks(root) }
  if (multiRepo) return { ...found, forge: chooseForge({ multiRepo }) }
  const repository = new Repository(root, shell.env, Settings.shape.forgeGitSeconds.parse(undefined))
  const names = (await repository.ask('remote'))?.split('\n').filter(Boolean)
  if (!names) shell.warn([`${root} is not a git repository. Milestones need one: run \`git init\` there.`])
  const remoteName = names?.length === 1 ? (names[0] as string) : 'origin'
  const remote = await remoteOf(repository, remoteName)
  // By custom, the clone of a fork has the repository itself as `upstream`.
  const upstream = await remoteOf(repository, 'upstream')
  const forges = Object.values(FORGES)
  const known = forges.find((forge) => forge.isAt?.(remote?.host ?? ''))
  if (remote?.host && !known) {
    const advice = forges.flatMap((forge) => forge.selfHostedAdvice?.(repo ? undefined : remote.repo) ?? [])
    shell.warn([[`The remote is on ${remote.host}.`, ...advice].join(' ')])
  }
  return {
    ...found,
    forge: known ?? chooseForge({ repo, multiRepo }),
    repo: repo ?? (known && (upstream?.host === remote?.host ? upstream : remote)?.repo) ?? null,
    remote: remoteName === 'origin' ? undefined : remoteName,
  }
}

function asConfigured(root: string, path: string): NewProject {
  const settings = Settings.parse(readSettingsFile(path))
  const { repo, multiRepo } = dispatcherSetup(settings)
  const project = toName(settings.project ?? basename(root), 'project')
  return { project, forge: chooseForge(settings), repo, multiRepo, checks: [] }
}

function plan(root: string, path: string, text: string, force: boolean): Planned {
  const parent = lstatSync(join(root, dirname(path)), { throwIfNoEntry: false })
  // A cloned repository could link the directory to one of the user's own.
  if (parent && !parent.isDirectory())
    throw new BullpenError(
      'conflict',
      `${join(root, dirname(path))} is a file or a link, not a directory.`,
      'Move it away first.',
    )
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false })
  if (!stats) return { path, text, action: 'created' }
  const stays = !force || (stats.isFile() && orUndefined(() => readTextFile(join(root, path))) === text)
  return { path, text, action: stays ? 'kept' : 'replaced' }
}

function write(root: string, { path, action, text }: Planned): void {
  const target = join(root, path)
  try {
    mkdirSync(dirname(target), { recursive: true })
    if (action === 'replaced') renameSync(target, `${target}.bak`)
    writePrivateFile(target, text, { mode: 0o666 & ~process.umask() })
  } catch (error) {
    throw new BullpenError('invalid_input', `Cannot write ${target}: ${explain(error)}`)
  }
}

function summary({ project, forge, repo, multiRepo }: NewProject): string[] {
  const names = projectNames(project, multiRepo ? 'repo' : null)
  const what = multiRepo ? 'several repositories' : repo
  const uses = what ? `${what} on ${forge.title}` : forge.title
  return [
    `The project "${project}" uses ${uses}. Its names are like ${names.leads}, ${names.channel(42)} and ${names.worker(42)}.`,
  ]
}
