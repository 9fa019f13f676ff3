import type { Settings } from '../../settings.ts'
import type { DispatcherSetup } from '../watches/watch.ts'

type Choice = Pick<Settings, 'forge' | 'repo' | 'multiRepo'>

export function usesGitHub({ forge, repo, multiRepo }: Choice): boolean {
  return forge === undefined ? repo !== undefined || multiRepo : forge === 'github'
}

export function dispatcherSetup(settings: Settings): DispatcherSetup {
  const onGitHub = usesGitHub(settings)
  return {
    repo: (onGitHub && settings.repo) || null,
    multiRepo: onGitHub && settings.multiRepo,
    senders: settings.dispatcherSenders ?? null,
    sources: Object.keys(settings.watchSources),
  }
}
