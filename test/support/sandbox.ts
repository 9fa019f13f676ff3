import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { Sandbox } from '../../src/workspace/sandbox/sandbox.ts'
import { workspaceAt } from '../../src/workspace/sandbox/workspace.ts'

/** A real sandbox on a world's repository, with no hub. Nobody grants what it refuses. */
export async function openSandbox(world, { cwd = world.repo, env = world.env, ...options } = {}) {
  const sandbox = await Sandbox.open({
    workspace: await workspaceAt(cwd, world.repo, env),
    env,
    passed: [],
    grants: [],
    own: { secretPaths: [], lockedPaths: [] },
    trusted: false,
    directories: { sandboxes: join(world.directory, 'sandboxes'), caches: join(world.directory, 'caches') },
    onRefused: async () => false,
    ...options,
  })
  onTestFinished(() => sandbox.close())
  return sandbox
}
