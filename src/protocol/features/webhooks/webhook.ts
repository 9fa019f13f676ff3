import { z } from 'zod'
import { Time } from '../../core/fields.ts'

/** The events that are worded for people. A webhook may also name any event of the hub's log. */
export const ALERTS = [
  'agent_question',
  'agent_spiraling',
  'agent_error',
  'agent_complete',
  'agent_timeout',
  'approval_requested',
  'budget_warning',
  'budget_exhausted',
  'quota_reached',
] as const

export const WebhookFormat = z.enum(['json', 'slack', 'discord'])

export const Webhook = z.object({
  name: z.string(),
  origin: z.string().describe('The rest of the address can be a secret, and is never shown'),
  format: WebhookFormat,
  events: z.array(z.string()),
  waiting: z.int().describe('How many are in its outbox'),
  lastSentAt: Time.nullable(),
  lastError: z.string().nullable().describe('Why the latest attempt failed, if it did'),
})

export type Alert = (typeof ALERTS)[number]
export type WebhookFormat = z.infer<typeof WebhookFormat>
export type Webhook = z.infer<typeof Webhook>

/** The body of a webhook in the `json` format. */
export interface WebhookPayload {
  type: string
  timestamp: string
  /** One or two sentences for a person. */
  text: string
  data: Record<string, unknown>
}

/** One attempt at sending a webhook. */
export interface Letter {
  /** The same for every attempt, so that a receiver can drop a repeat. */
  id: string
  webhook: string
  url: string
  secret: string
  format: WebhookFormat
  payload: WebhookPayload
}

/** Why an attempt failed, in words that hold no part of the address. `final` means that another would too. */
export interface Failure {
  error: string
  retryAfterSeconds?: number | undefined
  final?: boolean
}

/** The format that an address calls for, as far as its host says. */
export function formatFor(url: URL): WebhookFormat {
  if (/^hooks\.slack(-gov)?\.com$/.test(url.hostname)) return 'slack'
  return /(^|\.)discord(app)?\.com$/.test(url.hostname) ? 'discord' : 'json'
}
