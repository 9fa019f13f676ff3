import { isMapping, tryJson } from './json.ts'

const FENCED = /```(?:json)?\s*\n([\s\S]*?)\n\s*```/g

/** The JSON object in a model's answer. One that is not held to a schema may fence it or put words round it. */
export function objectIn(answer: string): Record<string, unknown> | undefined {
  const fenced = [...answer.matchAll(FENCED)].map((match) => match[1] ?? '').reverse()
  const braced = answer.slice(answer.indexOf('{'), answer.lastIndexOf('}') + 1)
  return [answer, ...fenced, braced].map(tryJson).find(isMapping)
}
