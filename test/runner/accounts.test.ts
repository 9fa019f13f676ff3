import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { calcPrice } from '@pydantic/genai-prices'
import { expect, onTestFinished, test } from 'vitest'
import * as claude from '../../src/harnesses/claude/account.ts'
import * as codex from '../../src/harnesses/codex/account.ts'
import { allowedBy } from '../../src/harnesses/codex/managed.ts'
import { failureBy } from '../../src/harnesses/failures.ts'
import { cheapest, estimateCost } from '../../src/harnesses/prices.ts'
import { parseLimits } from '../../src/protocol/features/spend/limits.ts'
import { recordUsage } from '../../src/runner/features/spend/meter.ts'
import { environmentOf, harnessEnvironment } from '../../src/runner/machine/environment.ts'
import { untested } from '../../src/runner/machine/versions.ts'
import { CHECKOUT } from '../support/files.ts'

test.each([
  [claude, 'Opus is experiencing high load, please use /model to switch to Sonnet', /^The provider is overloaded/],
  [codex, 'Selected model is at capacity. Please try a different model.', /^The provider is overloaded/],
  [claude, 'OAuth session expired', /claude auth login/],
  [codex, 'Your access token could not be refreshed. Please log out and sign in again.', /codex login/],
  [codex, 'Your workspace is out of credits. Add credits to continue.', /Add credit/],
  [codex, "Codex ran out of room in the model's context window.", /^Its context is full/],
])("a harness's own words are known by kind: %#", ({ FAILURES }, words, expected) => {
  const { error, account } = failureBy(FAILURES, words, null)
  expect(account?.cure ?? error).toMatch(expected)
})

test("Claude Code's limits: one model's is its own, and while credits pay none is what refuses", () => {
  const rejected = { status: 'rejected', resetsAt: 900, rateLimitType: 'seven_day_opus' }
  expect(claude.limitIn(rejected)).toEqual({ resetsAtMs: 900_000, model: 'opus' })
  const onCredits = { ...rejected, rateLimitType: 'five_hour', isUsingOverage: true }
  expect(claude.limitIn(onCredits)).toBeUndefined()
  expect(claude.planOf({ ...onCredits, unifiedWindows: { seven_day: { utilization: 0.13, resetsAt: 2000 } } })).toEqual(
    {
      onCredits: true,
      windows: [
        { name: 'five-hour', usedPercent: 100, resetsAtMs: 900_000 },
        { name: 'weekly', usedPercent: 13, resetsAtMs: 2_000_000 },
      ],
    },
  )
})

test('choosing the subscription keeps the key from Claude Code, unless that agent was given one', () => {
  const runner = { ANTHROPIC_API_KEY: 'inherited' }
  expect(environmentOf('claude', runner, { payWith: 'subscription' }, {})).toEqual({ env: {}, keyMayPay: false })
  const own = { ANTHROPIC_API_KEY: 'own' }
  expect(environmentOf('claude', runner, { payWith: 'subscription' }, own)).toEqual({ env: own, keyMayPay: true })
})

test("loopback bypasses a proxy, beside the person's own hosts", () => {
  const { NO_PROXY, no_proxy } = harnessEnvironment(
    { https_proxy: 'http://proxy.test', no_proxy: 'a.test, b.test' },
    {},
  )
  expect([NO_PROXY, no_proxy]).toEqual(Array(2).fill('a.test,b.test,localhost,.localhost,127.0.0.1,::1'))
})

test('tokens are recorded when their price cannot be looked up, and the next ones are priced', async () => {
  const usage = { inputTokens: 1000, outputTokens: 1000, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: null }
  // Prices are remembered by name, so no other test may use this one.
  const record = () => recordUsage(async (_, input) => input, { usage, model: 'retried/claude-sonnet-4-5' }, {})
  const { execPath } = process
  onTestFinished(() => void Object.assign(process, { execPath }))
  // Another Node reads the table, and an upgrade can take that away.
  process.execPath = join(CHECKOUT, 'no-such-node')
  expect(await record()).toMatchObject({ usage, estimated: false })
  process.execPath = execPath
  expect(await record()).toMatchObject({ usage: { costUsd: expect.closeTo(0.018, 6) }, estimated: true })
})

test('a model that is newer than the table is priced as the one before, and an unknown one not at all', async () => {
  const usage = { inputTokens: 1000, outputTokens: 1000, cacheReadTokens: 0, cacheWriteTokens: 0 }
  expect(await estimateCost(usage, 'anthropic/claude-sonnet-4-5[1m]')).toBeCloseTo(0.018)
  expect(await estimateCost(usage, 'gpt-6.9-luna')).toBe(await estimateCost(usage, 'gpt-6-luna'))
  expect(await estimateCost(usage, 'scripted')).toBeNull()
  expect(await cheapest(['gpt-5.5', 'gpt-6-luna', 'scripted'].map((name) => ({ name, model: name })))).toBe(
    'gpt-6-luna',
  )
})

test('managed settings never loosen a policy', () => {
  const access = { approvalPolicy: 'on-request', approvalsReviewer: 'auto_review' }
  const strict = { allowedApprovalPolicies: ['never', 'untrusted'], allowedApprovalsReviewers: ['user'] }
  expect(allowedBy(strict, access)).toEqual({ approvalPolicy: 'untrusted', approvalsReviewer: 'user' })
  expect(() => allowedBy({ allowedApprovalPolicies: ['never'] }, access)).toThrow('no approval policy as strict')
})

test('the tested range holds the versions that the tests run', () => {
  const pinned = (folder: string) => {
    const manifest = JSON.parse(readFileSync(join(CHECKOUT, 'test/harnesses', folder, 'package.json'), 'utf8'))
    return { ...manifest.dependencies, ...manifest.optionalDependencies }
  }
  const versions = { ...pinned('.'), ...pinned('more') }
  for (const [harness, acpCommand, name] of [
    ['claude', undefined, '@anthropic-ai/claude-code'],
    ['codex', undefined, '@openai/codex'],
    ['copilot', undefined, '@github/copilot-sdk'],
    ['acp', 'gemini', '@google/gemini-cli'],
    ['acp', 'opencode', 'opencode-linux-x64'],
  ]) {
    expect([versions[name], untested(harness, { acpCommand }, versions[name])]).toEqual([expect.any(String), undefined])
    expect(untested(harness, { acpCommand }, '99.1.0')).toContain('doctor --live')
  }
})

test('a share of a plan is read as people type it', () => {
  expect(parseLimits('cost=20 five-hour=80%, Weekly: 90')).toEqual({
    costUsd: 20,
    fiveHourPercent: 80,
    weeklyPercent: 90,
  })
  expect(parseLimits('5h=50%')).toEqual({ fiveHourPercent: 50 })
  expect(() => parseLimits('weekly=150%')).toThrow('at most 100%')
})

test.each(['gpt-5', 'gpt-5.4', 'claude-sonnet-4-5', 'gemini-2.5-pro', 'gpt-4'])(
  "an estimate for %s is the price library's own, with caches and past a tier",
  async (model) => {
    for (const cacheReadTokens of [0, 50_000, 400_000]) {
      const usage = { inputTokens: 3000, outputTokens: 700, cacheReadTokens, cacheWriteTokens: 900 }
      const tokens = { output_tokens: 700, cache_read_tokens: cacheReadTokens, cache_write_tokens: 900 }
      const { total_price } = calcPrice({ ...tokens, input_tokens: 3900 + cacheReadTokens }, model)
      expect(await estimateCost(usage, model)).toBeCloseTo(total_price, 9)
    }
  },
)
