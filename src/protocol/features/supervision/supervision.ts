import { z } from 'zod'
import { Time } from '../../core/fields.ts'
import { PlanUse } from '../../core/usage.ts'
import { Spend } from '../spend/spend.ts'

/** `on` is the rules and the model. */
export const SupervisionMode = z.enum(['on', 'rules', 'off'])
export const SupervisorVerdict = z.enum(['ok', 'correction', 'think_deeper', 'escalate'])
const Rule = z.enum(['cycle', 'same-error', 'silence', 'long-call', 'failed-turns'])

/** What the rules or the model made of an agent's work, or what a person whispered to it. */
export const Finding = z.object({
  id: z.string(),
  agent: z.string(),
  source: z.enum([...Rule.options, 'model', 'person']),
  verdict: z.enum([...SupervisorVerdict.options, 'error']).describe('"error" is a look that gave no usable verdict'),
  text: z.string(),
  action: z.enum(['none', 'alert', 'whisper', 'pause']).describe('What came of it'),
  heard: z.boolean().describe("Whether the whisper has reached the agent's context"),
  at: Time,
})

export const Whisper = z.object({
  id: z.string(),
  from: z.string().describe("A person, or the hub's own name"),
  text: z.string(),
})

export const Vitals = z.object({
  id: z.string(),
  name: z.string(),
  supervision: z.object({
    mode: SupervisionMode,
    state: z.enum(['off', 'watching', 'corrected', 'escalated']),
    strikes: z.int().describe('Whispers that have not helped so far'),
  }),
  context: z
    .object({ tokens: z.number(), windowTokens: z.number().nullable() })
    .nullable()
    .describe('As last measured'),
  today: Spend,
  plan: PlanUse.nullable().describe('How much of its subscription is used, where its harness says'),
  action: z.string().nullable().describe('Its latest tool call in the running turn. For owners only'),
})

export type SupervisionMode = z.infer<typeof SupervisionMode>
export type Finding = z.infer<typeof Finding>
export type Whisper = z.infer<typeof Whisper>
export type Vitals = z.infer<typeof Vitals>
