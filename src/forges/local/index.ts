import type { ForgeKind } from '../kind.ts'

/** The forge that needs no account: a Markdown backlog, branches, and the project's own checks. */
export const local: ForgeKind = {
  name: 'local',
  title: 'the local forge',
  hosted: false,
  pollSeconds: (settings) => settings.localPollSeconds,
  template: 'backlog: BACKLOG.md',
  async load(machine) {
    const { localForge } = await import('./forge.ts')
    return ({ repository, settings }) => localForge(repository, settings, machine)
  },
}
