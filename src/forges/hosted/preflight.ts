import { BullpenError } from '../../protocol/core/errors.ts'
import { isSetToSign } from '../../workspace/commit/signing.ts'

/** What a hosted forge says of the way into one branch. */
export interface Terms {
  /** Where branches go, and whether the token may push there. */
  pushesTo: string
  mayPush: boolean
  mayMerge: boolean
  needsSignatures: boolean
  /** Approving reviews on the forge, which nobody can give to their own pull request. */
  approvals: number
}

export async function preflightOf(terms: Terms, base: string, checkout: string): Promise<string[]> {
  if (!terms.mayPush) {
    const hint = 'Use a token that may, or fork it and set `remote` to the remote of your fork.'
    throw new BullpenError('forbidden', `The token may not push to ${terms.pushesTo}.`, hint)
  }
  if (terms.needsSignatures && !(await isSetToSign(checkout))) {
    const hint = 'Give the forge your signing key, and run `git config commit.gpgsign true`.'
    throw new BullpenError('invalid_settings', `${base} takes only signed commits, and git is not set to sign.`, hint)
  }
  return [
    ...(terms.mayMerge
      ? []
      : [`The token may not merge into ${base}, so each pull request will wait for a maintainer.`]),
    ...(terms.approvals > 0
      ? [`Each pull request into ${base} also needs approval on the forge, by someone else.`]
      : []),
  ]
}
