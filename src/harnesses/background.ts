import { processTable, withDescendants } from '../workspace/exec/process-table.ts'
import type { OwnedProcess } from '../workspace/exec/processes.ts'

/**
 * Whether a command has left something running, for harnesses that do not say. The servers that a harness runs for
 * itself descend from it. What a command leaves behind has lost its parent, or has a variable that only commands get.
 */
export async function leftRunning({ pid, mark }: OwnedProcess, commandVariable?: string): Promise<boolean> {
  const table = await processTable()
  const own = withDescendants(table, (entry) => entry.pid === pid)
  const family = table.filter(({ environment }) => environment.includes(mark))
  const isCommand = (environment: string) =>
    commandVariable !== undefined && environment.includes(`${commandVariable}=`)
  // A runner that was started from a command has that variable, and so has the harness.
  const tells = !family.some((entry) => entry.pid === pid && isCommand(entry.environment))
  return family.some((entry) => !own.includes(entry) || (tells && isCommand(entry.environment)))
}
