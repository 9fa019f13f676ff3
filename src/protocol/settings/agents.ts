import { amount, seconds } from './values.ts'

/** How agents are kept running. */
export const agentSettings = {
  crashLimit: amount.default(3).describe('Crashes within the window that stop the restarts'),
  crashWindowMinutes: seconds.default(5).describe('The window in which crashes are counted'),
  stopGraceSeconds: seconds.default(3).describe('The wait between SIGTERM and SIGKILL'),
}
