import { onTestFinished, test } from 'vitest'
import { openHub } from '../../scripts/samples/machine.ts'
import { temporaryDirectory } from '../support/files.ts'
import { expectAnswers, released, VERSIONS } from '../support/released.ts'
import { newDatabase } from '../support/stores.ts'

test.each(VERSIONS)('a backup that %s made of SQLite opens whole in PostgreSQL', async (version) => {
  const { restore, recorded } = released(version)
  const [directory, url] = [temporaryDirectory(), await newDatabase('')]
  await restore(directory, { BULLPEN_DATABASE_URL: url })
  const team = await openHub(url)
  onTestFinished(team.close)
  const { token, store } = recorded(directory)
  await expectAnswers(team.as(token), store)
})
