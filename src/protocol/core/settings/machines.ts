import { z } from 'zod'
import { amount, seconds, text } from './values.ts'

/** Settings of a team that spans machines, and of running a hub as a service. */
export const machineSettings = {
  databaseUrl: text.optional().describe('A PostgreSQL URL, to use in place of SQLite'),
  databaseConnections: amount.default(8).describe('Connections to PostgreSQL for reading; a hub opens two more'),
  databaseTimeoutSeconds: seconds
    .max(3600)
    .default(10)
    .describe('How long a silent hub may hold the write lock in PostgreSQL'),
  dutyLeaseSeconds: seconds.default(10).describe("How long one hub's turn at the periodic jobs lasts unrenewed"),
  hubSilenceSeconds: seconds.default(10).describe('How long a runner waits for a silent hub before it tries again'),
  inviteHours: seconds.default(24).describe('How long an invite lasts'),
  drainSeconds: seconds.default(10).describe('How long a stopping hub waits for requests under way'),
  requestsPerSecond: amount.default(2000).describe("One member's sustained rate of HTTP and MCP requests, on each hub"),
  requestBurst: amount.default(20_000).describe('Requests that a member may make at once, above that rate'),
  slowReaderSeconds: seconds.default(60).describe('How long an event stream may go unread before it is closed'),
  publicMetrics: z.boolean().default(false).describe('Serve /metrics without a credential'),
  logLevel: z.enum(['info', 'warn', 'error']).default('info').describe('The least serious entries that are logged'),
  logMegabytes: seconds.default(10).describe('The size at which a log file is rotated'),
  logFiles: amount.default(5).describe('Rotated log files that are kept'),
}
