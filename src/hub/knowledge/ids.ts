import { BullpenError } from '../../protocol/errors.ts'

export const taskId = {
  format: (seq: number) => `task${seq}`,
  missing: (id: string) => new BullpenError('not_found', `No task with the id "${id}".`),
  parse(id: string): number {
    if (/^task\d{1,15}$/.test(id)) return Number(id.slice(4))
    throw taskId.missing(id)
  },
}
