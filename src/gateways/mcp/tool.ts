import { z } from 'zod'
import { withoutNulls } from '../../lib/json.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { parseInput } from '../../protocol/core/parse.ts'
import type { Input, OperationName, Output } from '../../protocol/operations.ts'

/** The member that is calling a tool. */
export interface Member {
  name: string
  /** Whether a host wakes it. If not, it has to fetch and ack its own deliveries. */
  hosted: boolean
  call<N extends OperationName>(name: N, input: Input<N>): Promise<Output<N>>
}

export interface Tool {
  name: string
  description: string
  inputSchema: { type: 'object' }
  run(member: Member, input: unknown): Promise<string>
}

/** The commonest kind of argument. */
export const text = z.string().optional()

export function tool<S extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: S,
  run: (member: Member, input: z.output<z.ZodObject<S>>) => Promise<string>,
): Tool {
  const schema = z.strictObject(shape)
  // Every byte of a tool is paid for on every model call. The hub enforces what is left out here.
  const { $schema: _, additionalProperties: __, ...listed } = z.toJSONSchema(schema)
  return {
    name,
    description,
    inputSchema: { ...listed, type: 'object' },
    run: (member, input) => run(member, parseInput(schema, withoutNulls(input), name)),
  }
}

export function required<T>(value: T | undefined, name: string): T {
  if (value === undefined) throw new BullpenError('invalid_input', `That action needs \`${name}\`.`)
  return value
}
