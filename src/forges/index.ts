import type { ForgeName } from '../protocol/features/forges/forge.ts'
import type { DispatcherSetup } from '../protocol/features/watches/watch.ts'
import type { Settings } from '../protocol/settings.ts'
import { gitea } from './gitea/index.ts'
import { github } from './github/index.ts'
import type { ForgeKind } from './kind.ts'
import { local } from './local/index.ts'

export const FORGES: Record<ForgeName, ForgeKind> = { github, gitea, local }

export interface Wanted {
  /** A hosted repository, or null for the local forge. By default the settings decide. */
  repo?: string | null | undefined
  /** The local forge, with this backlog. */
  backlog?: string | undefined
}

/** A repository is on GitHub unless the settings name another forge that could have it. */
export function chooseForge(
  settings: Pick<Settings, 'forge' | 'repo' | 'multiRepo'>,
  { repo, backlog }: Wanted = {},
): ForgeKind {
  const usual = FORGES[settings.forge ?? (settings.repo || settings.multiRepo ? 'github' : 'local')]
  if (repo) return usual.hosted ? usual : github
  return repo === null || backlog !== undefined ? local : usual
}

export function dispatcherSetup(settings: Settings): DispatcherSetup {
  const { hosted } = chooseForge(settings)
  return {
    repo: (hosted && settings.repo) || null,
    multiRepo: hosted && settings.multiRepo,
    senders: settings.dispatcherSenders ?? null,
    sources: Object.keys(settings.watchSources),
  }
}
