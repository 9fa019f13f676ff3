import type { Loaded } from '../../model/live.ts'
import { dim, type Line, rule, spread, tinted } from '../text/line.ts'
import { wrap } from '../text/wrap.ts'

export const HEADING_ROWS = 2

export function heading(title: Line, width: number, note: Line = []): Line[] {
  return [spread(title, note, width), rule(width)]
}

/** What stands in for a query's result while there is none. */
export function placeholder({ error }: Loaded<unknown>, width: number): Line[] {
  return wrap([error ? tinted('red', error) : dim('Loading…')], width)
}
