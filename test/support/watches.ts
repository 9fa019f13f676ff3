export const SETUP = { repo: 'acme/app', multiRepo: false, senders: null, sources: [] }

/** A live runner, and the dispatcher of the project "app" on it. */
export async function withDispatcher(team, { root = '/src/app', ...setup } = {}) {
  const runner = team.as((await team.alice.call('runners.add', { name: 'desk' })).token)
  const { id: hostId } = await runner.call('hosts.register', { name: 'desk' })
  await team.alice.call('dispatchers.ensure', { root, name: 'app', setup: { ...SETUP, ...setup } })
  const command = async (text: string, project = 'app') =>
    (await team.alice.call('dispatchers.command', { project, text })).reply
  return { ...team, runner, hostId, command }
}
