import { expect, test } from 'vitest'
import { startTeam } from '../support/team.ts'

test('a command prints no warning, however many calls it makes at once', async () => {
  const team = await startTeam()
  expect(await team.run(['recap'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Since'), stderr: '' })
  expect(await team.run(['status'])).toMatchObject({ code: 0, stdout: expect.stringContaining('You are'), stderr: '' })
})
