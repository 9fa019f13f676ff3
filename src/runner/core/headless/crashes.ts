import type { Settings } from '../../../protocol/settings.ts'

/** The crashes that count after one more at `now`, and whether they are too many to restart again. */
export function afterCrash(
  earlier: readonly number[],
  now: number,
  { crashLimit, crashWindowMinutes }: Pick<Settings, 'crashLimit' | 'crashWindowMinutes'>,
): { crashes: number[]; giveUp: boolean } {
  const crashes = [...earlier, now].filter((at) => now - at < crashWindowMinutes * 60_000)
  return { crashes, giveUp: crashes.length >= crashLimit }
}
