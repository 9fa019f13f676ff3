import { z } from 'zod'
import { CacheTtl, Environment } from './agent.ts'
import { HarnessName, Permissions } from './fields.ts'
import { agentSettings } from './settings/agents.ts'
import { approvalSettings } from './settings/approvals.ts'
import { browserSettings } from './settings/browsers.ts'
import { grantSettings } from './settings/grants.ts'
import { harnessSettings } from './settings/harnesses.ts'
import { ircSettings } from './settings/irc.ts'
import { knowledgeHubSettings, knowledgeProjectSettings } from './settings/knowledge.ts'
import { learningHubSettings } from './settings/learning.ts'
import { machineSettings } from './settings/machines.ts'
import { milestoneHubSettings, milestoneProjectSettings } from './settings/milestones.ts'
import { runProjectSettings } from './settings/runs.ts'
import { spendHubSettings } from './settings/spend.ts'
import { supervisionHubSettings, supervisionProjectSettings } from './settings/supervision.ts'
import { harnessChoiceSettings, terminalUiSettings } from './settings/terminal-ui.ts'
import { terminalSettings } from './settings/terminals.ts'
import { amount, port, seconds, text } from './settings/values.ts'
import { watchHubSettings, watchProjectSettings } from './settings/watches.ts'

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
  hostCallSeconds: seconds.default(60).describe('How long the hub waits for a runner to answer'),
  ...ircSettings,
  ...approvalSettings,
  ...agentSettings,
  ...terminalSettings,
  ...terminalUiSettings,
  ...machineSettings,
  ...browserSettings,
  ...supervisionHubSettings,
  ...spendHubSettings,
  ...knowledgeHubSettings,
  ...milestoneHubSettings,
  ...watchHubSettings,
  ...learningHubSettings,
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
  ...grantSettings,
  ...harnessSettings,
  ...harnessChoiceSettings,
  ...supervisionProjectSettings,
  ...knowledgeProjectSettings,
  ...runProjectSettings,
  ...milestoneProjectSettings,
  ...watchProjectSettings,
}

export const Settings = z.object({ ...hubWide, ...perProject })
export type Settings = z.infer<typeof Settings>
export type SettingName = keyof Settings

export function isPerProject(name: SettingName): boolean {
  return name in perProject
}
