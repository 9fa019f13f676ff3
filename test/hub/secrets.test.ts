import { expect, test } from 'vitest'
import { Envelopes } from '../../src/protocol/core/envelope.ts'
import { maskCommand, maskSecrets } from '../../src/protocol/core/secrets.ts'
import { learnEnvSecrets } from '../../src/workspace/worktree/env-secrets.ts'
import { TOKEN, temporaryDirectory, writeFiles } from '../support/files.ts'
import { startHub, texts } from '../support/hub.ts'
import { contentsOf } from '../support/stores.ts'

test('known shapes and passwords in URLs are masked, and ordinary text is not', () => {
  expect(maskSecrets(`curl -H "Authorization: token ${TOKEN}" postgres://app:s3cr3tPass9@db/app`)).toBe(
    'curl -H "Authorization: token [redacted]" postgres://app:[redacted]@db/app',
  )
  for (const plain of [
    'commit 3f2a9c1d5e7b4a6f8c0d2e4f6a8b0c1d3e5f7a9b',
    'http://localhost:3000/a:b@c',
    'PASSWORD=$DB_PASSWORD',
    'ghp_short',
  ])
    expect(maskSecrets(plain)).toBe(plain)
})

test('masking hides nothing that a shell would run', () => {
  expect(maskCommand('git clone https://me:$(reboot)@example.com/a')).toContain('$(reboot)')
})

test('long values of credential-named variables in .env files are learnt, and no others', () => {
  const env =
    '\uFEFFPORT=3000\r\nAPI_KEY=development\r\nexport STRIPE_SECRET="q8Lm2Vx9Tr4Kp7Wz"\r\nKEY_PATH=/etc/ssl/private/app.pem\r\nNAME=v7Gh3Jk9Lm2Np5Qr\r\n'
  learnEnvSecrets(writeFiles(temporaryDirectory(), { '.env': env, '.env.example': 'TOKEN=replace-me-1234567' }))
  const rest = '3000 development /etc/ssl/private/app.pem v7Gh3Jk9Lm2Np5Qr replace-me-1234567'
  expect(maskSecrets(`q8Lm2Vx9Tr4Kp7Wz ${rest}`)).toBe(`[redacted:STRIPE_SECRET] ${rest}`)
})

test.each([
  ['DB_PASSWORD', 'correct-horse-battery-staple', '[redacted:DB_PASSWORD]'],
  ['SMTP_PASSWORD_2', 'abcd efgh ijkl mnop', '[redacted:SMTP_PASSWORD_2]'],
  ['ADMIN_PASS', '837261940572', '[redacted:ADMIN_PASS]'],
  ['S3_SECRET', '/Kd83hGq7LmX2vPz9RtYw4NbC6sJf1AeUo5iDx0T', '[redacted:S3_SECRET]'],
  ['SENTRY_DSN', 'https://4f1c9a7be2d04c6f@errors.example/1', 'https://[redacted:SENTRY_DSN]@errors.example/1'],
  ['DB_PASSWORD', 'change-me-please', 'change-me-please'],
  ['CACHE_KEY', 'orders-by-customer', 'orders-by-customer'],
  ['SECRET_DIR', '/Users/AnnLee/Work2/MyApp/keys', '/Users/AnnLee/Work2/MyApp/keys'],
  ['PASSWORD_RESET_TEMPLATE', 'emails.account.reset', 'emails.account.reset'],
  ['DB_PASSWORD_FILE', 'credentials.txt', 'credentials.txt'],
  ['AUTH_BYPASS', 'allow-anonymous', 'allow-anonymous'],
  ['POSTGRES_PASSWORD', 'inventory_service', 'inventory_service'],
  ['AUTH_URL', 'https://login.example/oauth', 'https://login.example/oauth'],
])('%s=%s in a .env file is shown as %s', (name, value, shown) => {
  learnEnvSecrets(writeFiles(temporaryDirectory(), { '.env': `PGUSER=inventory_service\n${name}=${value}\n` }))
  expect(maskSecrets(value)).toBe(shown)
})

test('what agents say, do and ask for is stored without the secret, and an overseer can still judge it', async () => {
  const { alice, hosted, path } = await startHub()
  const bot = await hosted('bot')
  await alice.send('#team', '@bot deploy')
  const turn = await bot.wake()
  const command = `curl -u me:${TOKEN} https://example.com/deploy`
  await bot.call('activity.append', { entries: [{ kind: 'tool', text: command }] })
  await bot.call('approvals.request', { key: 'k', tool: 'Bash', summary: command, detail: command })
  expect((await alice.call('approvals.list', {}))[0].detail).toMatch(
    /^curl -u .*\[redacted\] https:..example.com.deploy$/,
  )
  await turn.say(`I used ${TOKEN}.`)
  expect(texts(await alice.read('#team')).at(-1)).toBe('I used [redacted].')
  expect(await contentsOf(path)).not.toContain(TOKEN)
})

test("a person's secret reaches only the agent that it is addressed to, and its sender is told how to erase it", async () => {
  const { alice, add } = await startHub()
  await add('bot')
  const { id, warnings } = await alice.send('#team', `@bot use ${TOKEN}`)
  expect(warnings.join()).toContain(`bullpen message delete ${id}`)
  const message = await alice.call('messages.get', { id })
  expect(new Envelopes('bot').wrap(message)).toContain(TOKEN)
  expect(new Envelopes('other').wrap(message)).toContain('use [redacted]')
})
