import { z } from 'zod'
import { CacheTtl, Environment } from './core/agent.ts'
import { HarnessName, Permissions } from './core/fields.ts'
import { agentSettings } from './core/settings/agents.ts'
import { harnessSettings } from './core/settings/harnesses.ts'
import { machineSettings } from './core/settings/machines.ts'
import { harnessChoiceSettings, terminalUiSettings } from './core/settings/terminal-ui.ts'
import { terminalSettings } from './core/settings/terminals.ts'
import { amount, port, seconds, text } from './core/settings/values.ts'
import * as approvals from './features/approvals/settings.ts'
import * as browsers from './features/browsers/settings.ts'
import * as experts from './features/experts/settings.ts'
import * as forges from './features/forges/settings.ts'
import * as grants from './features/grants/settings.ts'
import * as handoffs from './features/handoffs/settings.ts'
import * as irc from './features/irc/settings.ts'
import * as memory from './features/memory/settings.ts'
import * as milestones from './features/milestones/settings.ts'
import * as overlaps from './features/overlaps/settings.ts'
import * as recall from './features/recall/settings.ts'
import * as retention from './features/retention/settings.ts'
import * as runs from './features/runs/settings.ts'
import * as spend from './features/spend/settings.ts'
import * as supervision from './features/supervision/settings.ts'
import * as watches from './features/watches/settings.ts'
import * as webhooks from './features/webhooks/settings.ts'

const HubUrl = z.url({ protocol: /^https?$/ })

/** Settings of the whole hub or machine. A project's files cannot change them. */
const hubWide = {
  host: text.default('127.0.0.1').describe('The address to listen on'),
  port: port.default(7667).describe('The HTTP port; 0 picks a free one'),
  tlsCert: text.optional().describe('A PEM certificate file, to serve HTTPS'),
  tlsKey: text.optional().describe('The PEM key file of that certificate'),
  behindProxy: z.boolean().default(false).describe('A proxy provides TLS, so any address may be used without it'),
  allowedHosts: z.array(text).default([]).describe('Host names that the hub answers to, besides loopback'),
  leaseSeconds: seconds.default(30).describe("How long a host's or a claim's lease lasts without renewal"),
  maxAttempts: amount.default(5).describe('Failed attempts before a delivery is dead'),
  retrySeconds: seconds.default(2).describe('The wait after the first failed attempt; it doubles each time'),
  hopLimit: amount.default(12).describe('Agent-to-agent hops before deliveries are held'),
  followUpMinutes: seconds
    .default(10)
    .describe("How long a person's unaddressed message still wakes the last answerer"),
  digestMinutes: seconds.default(15).describe('How often a digest is delivered'),
  contextMessages: z.int().min(0).max(100).default(5).describe('Preceding messages shown in a briefing'),
  activityRetention: amount.default(2000).describe('Activity entries kept for each agent'),
  pasteSeconds: seconds.default(0.4).describe('How long a wake from IRC waits for more pasted lines'),
  hostCallSeconds: seconds.default(60).describe('How long the hub waits for a runner to answer'),
  ...agentSettings,
  ...terminalSettings,
  ...terminalUiSettings,
  ...machineSettings,
  ...irc.hubWide,
  ...approvals.hubWide,
  ...browsers.hubWide,
  ...supervision.hubWide,
  ...webhooks.hubWide,
  ...spend.hubWide,
  ...experts.hubWide,
  ...handoffs.hubWide,
  ...overlaps.hubWide,
  ...recall.hubWide,
  ...milestones.hubWide,
  ...watches.hubWide,
  ...forges.hubWide,
  ...memory.hubWide,
  ...retention.hubWide,
}

/** Settings that a project's `.bullpen/` may also give. */
const perProject = {
  url: z
    .string()
    .refine((urls) => urls.split(',').every((url) => HubUrl.safeParse(url).success), 'Invalid URL')
    .optional()
    .describe('The hub that commands talk to, or several separated by commas'),
  project: text.optional().describe("The project's name; by default its directory's"),
  harness: HarnessName.optional().describe('The harness of new agents; by default the first one found'),
  model: text.optional().describe("The model; by default the harness's own"),
  effort: text.optional().describe("The reasoning effort; by default the harness's own"),
  cacheTtl: CacheTtl.optional().describe("The lifetime of Claude Code's prompt cache"),
  permissions: Permissions.default('edits').describe('What agents may do without asking'),
  checks: z.array(text).optional().describe("The project's check commands; by default they are detected"),
  env: Environment.default({}).describe("Variables added to agents' environments"),
  ...harnessSettings,
  ...harnessChoiceSettings,
  ...grants.perProject,
  ...supervision.perProject,
  ...handoffs.perProject,
  ...runs.perProject,
  ...milestones.perProject,
  ...forges.perProject,
  ...watches.perProject,
}

export const Settings = z.object({ ...hubWide, ...perProject })
export type Settings = z.infer<typeof Settings>
export type SettingName = keyof Settings

export function isPerProject(name: SettingName): boolean {
  return name in perProject
}
