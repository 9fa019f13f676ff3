import { recapSince, recapText } from '../../ui/model/recap.ts'
import type { Shell } from '../shell/shell.ts'
import { UsageError } from '../shell/shell.ts'

export async function showRecap(shell: Shell, given: string | undefined): Promise<void> {
  if (given !== undefined && !(/^\d{4}-\d\d-\d\d/.test(given) && Date.parse(given)))
    throw new UsageError(`"${given}" is no time.`, 'Give a date, a time, or a while ago such as 12h or 7d.')
  const { awaySince } = await shell.call('visits.mark', {})
  // A date alone starts at this machine's midnight.
  const since = given ? new Date(given.includes('T') ? given : `${given}T00:00`).toISOString() : awaySince
  shell.result(await recapSince(since).load(await shell.client(), undefined, new AbortController().signal), recapText)
}
