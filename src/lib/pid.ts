import { orUndefined } from './or-undefined.ts'

export function isRunning(pid: number): boolean {
  return orUndefined(() => process.kill(pid, 0)) ?? false
}
