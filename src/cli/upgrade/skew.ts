import { skewOf, VERSION } from '../../protocol/core/version.ts'

/** What to tell someone whose command and hub are different versions. */
export function skewWarnings(hubVersion: string): string[] {
  const skew = skewOf(hubVersion, VERSION, 'command')
  return skew ? [`${skew.message} ${skew.hint}`] : []
}
