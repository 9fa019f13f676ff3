import { z } from 'zod'
import { unlessDeclined } from '../hosted/failures.ts'
import { isMarked } from '../notes.ts'
import type { GitHubApi, Where } from './api.ts'

export const Authored = z.object({
  // A deleted account leaves none.
  user: z.object({ login: z.string() }).nullable(),
  author_association: z.string().optional(),
  body: z
    .string()
    .nullish()
    .transform((body) => body ?? ''),
  html_url: z.string(),
})
export type Authored = z.infer<typeof Authored>

export const loginOf = ({ user }: Authored) => user?.login ?? 'ghost'

/** Anyone can copy our mark, and people may share our login, so it takes both. */
export async function isOurs(api: GitHubApi, text: Authored, key?: string): Promise<boolean> {
  return isMarked(text.body, key) && loginOf(text).toLowerCase() === (await api.viewer()).toLowerCase()
}

/** Says whether an author has write access, asking once for each. Being a member or a collaborator is not enough. */
export function writeAccess(api: GitHubApi, where: Where): (text: Authored) => Promise<boolean> {
  const known = new Map<string, boolean>()
  const ask = async (username: string) => {
    const route = 'GET /repos/{owner}/{repo}/collaborators/{username}/permission'
    const request = api.rest(route, { ...where, username }, z.object({ permission: z.string() }))
    // 403 is for a token that may not ask, as in someone else's repository.
    const answer = await unlessDeclined(request, 403, 404)
    return answer?.permission === 'admin' || answer?.permission === 'write'
  }
  return async ({ user, author_association }) => {
    if (!user) return false
    if (author_association === 'OWNER') return true
    if (!known.has(user.login)) known.set(user.login, await ask(user.login))
    return known.get(user.login) === true
  }
}
