import { oneLine } from '../protocol/text.ts'

export function asText(subject: unknown): string {
  return typeof subject === 'string' ? subject : JSON.stringify(subject ?? {})
}

export function summarise(tool: string, subject: unknown): string {
  return oneLine(`${tool}: ${asText(subject)}`, 200)
}
