import { expect, test } from 'vitest'
import { operations } from '../../src/protocol/operations.ts'
import { hubWithRunner } from '../support/placed.ts'

/** Each operation that the table says its handler keeps from people, with an input that an owner could give. */
const NARROWED = {
  'agents.spawn': { name: 'kid' },
  'agents.stop': { name: 'ann' },
  'agents.context': { name: 'ann', action: 'usage' },
  'agents.interrupt': { name: 'ann' },
  'grants.remove': { id: 'g1' },
  'grants.offer': { root: '/app', grants: [{ kind: 'port', value: '5432' }], reason: 'Tests' },
  'grants.withdraw': { machine: 'laptop' },
  'memory.status': { agent: 'ann' },
  'skills.list': {},
  'skills.reload': {},
}

test('hub.info lists what the caller may use, and the hub refuses a person what it leaves out', async () => {
  const { alice, add, spawn } = await hubWithRunner()
  const [ann, maya] = [await spawn('ann'), await add('maya', 'human')]
  const allowedTo = async ({ call }) => (await call('hub.info', { allowed: true })).allowed
  expect(await alice.call('hub.info', {})).not.toHaveProperty('allowed')
  expect(await allowedTo(alice)).toEqual(expect.arrayContaining(['runs.start', 'agents.spawn']))
  expect(await allowedTo(ann)).toContain('agents.context')

  const hers = await allowedTo(maya)
  expect(hers).toContain('threads.decide')
  for (const name of Object.keys(operations).filter((one) => !hers.includes(one))) {
    await expect(maya.call(name, NARROWED[name] ?? {}), name).rejects.toMatchObject({ code: 'forbidden' })
  }
  for (const name of Object.keys(NARROWED)) expect(hers).not.toContain(name)
})
