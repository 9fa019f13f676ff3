import { ParkMinutes } from '../agent.ts'
import { QuietHours } from '../quiet-hours.ts'
import { amount, seconds } from './values.ts'

/** How agents are kept running. */
export const agentSettings = {
  maxConcurrentTurns: amount.default(8).describe('Turns of spawned agents that run at once; the rest queue'),
  parkMinutes: ParkMinutes.default(30).describe("Idle time before an agent's process is ended; 0 for never"),
  quietHours: QuietHours.optional().describe("When agents' deliveries are held, such as `23:00-08:00`"),
  spawnLimit: amount.default(4).describe('Running agents that one agent may have spawned'),
  compactMinutes: ParkMinutes.positive().default(10).describe('How long a compaction may take'),
  crashLimit: amount.default(3).describe('Crashes within the window that stop the restarts'),
  crashWindowMinutes: seconds.default(5).describe('The window in which crashes are counted'),
  stopGraceSeconds: seconds.default(3).describe('The wait between SIGTERM and SIGKILL'),
}
