import { PROFILES, profileConfig } from '../../harnesses/codex/profiles.ts'
import type { UserConfig } from '../../harnesses/codex/wire.ts'
import { type Access, personsAccess } from './access.ts'
import { type Filter, opensThread } from './relay.ts'

/** The arguments with which a person chooses a sandbox mode. Codex itself puts that ahead of their profile. */
const CHOOSES_A_MODE =
  /^(-s|--sandbox|--dangerously-bypass-approvals|--yolo|--full-auto|--approve-for-me)|sandbox_mode\s*=/
const NAMES_A_PROFILE = /^(?:-c|--config=)?default_permissions\s*=\s*["']?([^"']+)/

/** Keeps a person's permission profile in force in their own session, and has read-only wakes extend it. */
export function ownProfile(cwd: string, config: UserConfig, args: string[]): { access: Access; filter: Filter } {
  const named = args.flatMap((arg) => NAMES_A_PROFILE.exec(arg)?.[1] ?? []).at(-1)
  const user = { ...config, default_permissions: named ?? config.default_permissions }
  if (!user.permissions?.[user.default_permissions ?? '']) {
    return { access: personsAccess(), filter: { toServer: async (message) => message } }
  }
  const key = `permissions.${PROFILES.read}`
  const readOnly = profileConfig({ cwd, secretPaths: [], lockedPaths: [] }, user)[key]
  const hasChosenMode = args.some((arg) => CHOOSES_A_MODE.test(arg))
  return {
    access: personsAccess({ permissions: PROFILES.read }),
    filter: {
      async toServer(message) {
        if (!opensThread(message)) return message
        const { params } = message
        const config = { ...Object(params?.config), default_permissions: user.default_permissions, [key]: readOnly }
        return { ...message, params: { ...params, config, ...(!hasChosenMode && { sandbox: null }) } }
      },
    },
  }
}
