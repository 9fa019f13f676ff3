import type { Client } from '../../src/client/client.ts'

const DIFF = `diff --git a/cart.js b/cart.js
--- a/cart.js
+++ b/cart.js
@@ -4,3 +4,3 @@ export function total(lines) {
   const sum = lines.reduce((all, line) => all + line.cents, 0)
-  return sum * 1.2
+  return Math.round(sum * (1 + vatRate))`

/** Gives a team a past, through the public API: a colleague, threads, a decision that replaced another, and tasks. */
export async function addSampleWork(owner: Client, connect: (token: string) => Client, channel: string) {
  const maya = connect((await owner.call('members.create', { name: 'maya', kind: 'human' })).token)
  for (const person of [owner, maya]) await person.call('channels.join', { channel: '#design' })
  await owner.call('channels.topic', { channel, topic: 'The checkout, its prices and its tests' })

  const to = '#design'
  const money = await maya.call('messages.send', {
    to,
    title: 'How we store money',
    tags: ['money'],
    text: 'Floats or integers?',
  })
  const floats = await owner.call('messages.send', {
    to: money.threadId,
    text: 'Prices are floats, rounded for display.',
  })
  await maya.call('threads.decide', { message: floats.id })
  const again = await maya.call('threads.split', {
    thread: money.threadId,
    title: 'How we store money',
    text: 'Totals drift by a cent.',
  })
  const cents = await owner.call('messages.send', {
    to: again.threadId,
    text: 'Prices are **whole cents**. Round once, at the end of `total()`.',
  })
  await maya.call('threads.decide', { message: cents.id })
  await maya.call('threads.split', {
    thread: again.threadId,
    title: 'Currencies with no cents',
    text: 'What about yen?',
  })
  const api = await maya.call('messages.send', {
    to,
    text: 'The public API is versioned in its path, and a version lives for two years.',
  })
  await owner.call('threads.decide', { message: api.id, title: 'API versions', tags: ['api'] })
  await maya.call('messages.send', {
    to,
    text: `## VAT\nThe rate is hard-coded. I would:\n\n1. read it from the *country*\n2. round once\n\n\`\`\`diff\n${DIFF}\n\`\`\`\n\n| Country | Rate |\n|---|---|\n| France | 20% |\n| Japan | 10% |\n\n> See [the rules](https://example.com/vat) and ${channel}.`,
    details: 'Reduced rates can wait.',
    artifacts: ['cart.js'],
  })

  const task = async (title: string, ...needs: string[]) =>
    (await owner.call('tasks.create', { title, needs, channel })).id
  const schema = await task('Store prices as whole cents')
  const vat = await task('Read the VAT rate from the country', schema)
  const coupons = await task('Coupons', schema)
  const receipts = await task('Show the rounding on receipts', schema)
  await task('Release the new checkout', await task('Invoices with VAT and coupons', vat, coupons), receipts)
  for (const id of [schema, vat, coupons]) {
    await maya.call('tasks.claim', { id })
    if (id === schema) await owner.call('tasks.finish', { id })
  }
  await maya.call('tasks.submit', { id: vat, note: 'France and Japan are covered.' })
  return { maya, decided: again.threadId }
}
