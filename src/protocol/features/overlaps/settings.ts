import { seconds } from '../../core/settings/values.ts'

export const hubWide = {
  editOverlapMinutes: seconds
    .default(10)
    .describe("How close two agents' edits of one file must be for both to be told"),
}
