import { createRequire } from 'node:module'
import { z } from 'zod'
import type { Usage } from '../protocol/core/usage.ts'
import { execute, failureOf } from '../workspace/exec/exec.ts'

type Tokens = Omit<Usage, 'costUsd'>

/** A typical model call of an agent, by which models are compared. */
const TYPICAL = { inputTokens: 10_000, outputTokens: 500, cacheReadTokens: 0, cacheWriteTokens: 0 }

/** Dollars for a million tokens. A tier holds for a call with more input than its `start`. */
const Rate = z.union([
  z.number().transform((base) => ({ base, tiers: [] })),
  z.object({ base: z.number(), tiers: z.array(z.object({ start: z.number(), price: z.number() })) }),
])
const Rates = z.object({ input_mtok: Rate, output_mtok: Rate, cache_read_mtok: Rate, cache_write_mtok: Rate }).partial()
type Rates = z.infer<typeof Rates>

/** The table takes 14 MB that a process never gives back, so another one reads it. */
const LOOK_UP = `
  const { calcPrice } = require(process.argv[1])
  const ratesOf = (names) => names.map((name) => calcPrice({}, name)?.model_price).find(Boolean) ?? null
  console.log(JSON.stringify(JSON.parse(process.argv[2]).map(ratesOf)))`

const known = new Map<string, Promise<Rates | null>>()

/** From the table that comes with `genai-prices`. Nothing is fetched. */
function ratesOf(models: string[]): Promise<(Rates | null)[]> {
  const missing = models.filter((model) => !known.has(model))
  if (missing.length > 0) {
    const found = lookUp(missing)
    for (const [at, model] of missing.entries())
      known.set(
        model,
        found.then((all) => all[at] ?? null),
      )
    found.catch(() => {
      for (const model of missing) known.delete(model)
    })
  }
  return Promise.all(models.map((model) => known.get(model) ?? null))
}

async function lookUp(models: string[]): Promise<(Rates | null)[]> {
  const library = createRequire(import.meta.url).resolve('@pydantic/genai-prices')
  const names = JSON.stringify(models.map((model) => withForerunners(model.replace(/^.*\/|\[.*\]$/g, ''))))
  const outcome = await execute(process.execPath, ['-e', LOOK_UP, library, names], {
    cwd: '/',
    env: {},
    timeoutSeconds: 60,
  })
  if (outcome.code !== 0) throw new Error(`The price table could not be read: ${failureOf(outcome)}`)
  return z.array(Rates.nullable()).parse(JSON.parse(outcome.stdout))
}

function costAt(rates: Rates, { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }: Tokens): number {
  const allInput = inputTokens + cacheReadTokens + cacheWriteTokens
  const dollars = (tokens: number, rate = rates.input_mtok) =>
    (tokens * (rate?.tiers.findLast(({ start }) => allInput > start)?.price ?? rate?.base ?? 0)) / 1e6
  return (
    dollars(inputTokens) +
    dollars(cacheReadTokens, rates.cache_read_mtok) +
    dollars(cacheWriteTokens, rates.cache_write_mtok) +
    (rates.output_mtok ? dollars(outputTokens, rates.output_mtok) : 0)
  )
}

/** Looks a price up ahead of its first use, so that a turn does not run on while its first call is being priced. */
export function readyPriceOf(model: string): void {
  ratesOf([model]).catch(() => undefined)
}

/** What these tokens cost at list price. */
export async function estimateCost(usage: Tokens, model: string): Promise<number | null> {
  const [rates] = await ratesOf([model])
  return rates ? costAt(rates, usage) : null
}

/** A model that is newer than the table is priced as the one before it: 6.2, then 6.1, then 6. */
function withForerunners(model: string): string[] {
  const [, start, mark, minor = '0', end] = /^(.*?\d)([.-])(\d{1,2})(?!\d)(.*)$/.exec(model) ?? []
  if (!start) return [model]
  const earlier = Array.from({ length: Number(minor) }, (_, back) => `${start}${mark}${Number(minor) - back - 1}${end}`)
  return [model, ...earlier, `${start}${end}`]
}

/** The name of the cheapest of the models that a harness offers, if any has a price. `model` is what a name stands for. */
export async function cheapest(offered: { name: string; model: string }[]): Promise<string | undefined> {
  const costs = (await ratesOf(offered.map(({ model }) => model))).map((rates) => rates && costAt(rates, TYPICAL))
  const priced = offered.map(({ name }, at) => ({ name, cost: costs[at] }))
  return priced.filter(({ cost }) => cost).sort((a, b) => Number(a.cost) - Number(b.cost))[0]?.name
}
