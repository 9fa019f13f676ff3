import { type CSSProperties, type KeyboardEvent, useState } from 'react'
import type { Series } from '../../model/work/spend.ts'

interface Props {
  label: string
  /** What each bar is called. */
  columns: string[]
  series: Series[]
  format(value: number): string
  /** For the axis, whose steps must not be rounded. */
  tick(value: number): string
}

const STEPS = 4
const AXIS_LABELS = 6

/** The least round step of which `STEPS` reach the value. */
function stepFor(highest: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(highest / STEPS))
  return magnitude * ([1, 2, 2.5, 5].find((round) => round * magnitude * STEPS >= highest) ?? 10)
}

const colour = (index: number) => ({ '--series': `var(--series-${index})` }) as CSSProperties

/** Stacked bars. The legend gives the figures of the bar under the pointer, or the one that the arrow keys chose. */
export function Chart({ label, columns, series, format, tick }: Props) {
  const [chosen, choose] = useState<number>()
  const sum = (values: number[]) => values.reduce((all, one) => all + one, 0)
  const totals = columns.map((_, index) => sum(series.map(({ values }) => values[index] ?? 0)))
  const step = stepFor(Math.max(...totals) || STEPS)
  const labelEvery = Math.ceil(columns.length / AXIS_LABELS)
  const current = chosen ?? columns.length - 1

  function onKeyDown(event: KeyboardEvent) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key]
    if (move) choose(Math.min(columns.length - 1, Math.max(0, current + move)))
  }

  return (
    <figure className="chart">
      <figcaption className="row wraps">
        <b>{chosen === undefined ? 'In all' : columns[chosen]}</b>
        {series.map(({ name, values }, index) => (
          <span key={name} className="row key" style={colour(index)}>
            {name}
            <span className="faint">{format(chosen === undefined ? sum(values) : (values[chosen] ?? 0))}</span>
          </span>
        ))}
      </figcaption>
      <div className="scale faint" aria-hidden>
        {Array.from({ length: STEPS + 1 }, (_, index) => step * (STEPS - index)).map((value) => (
          <span key={value}>{tick(value)}</span>
        ))}
      </div>
      <div
        className="bars"
        role="slider"
        tabIndex={0}
        aria-label={label}
        aria-valuemin={0}
        aria-valuemax={columns.length - 1}
        aria-valuenow={current}
        aria-valuetext={`${columns[current]}: ${format(totals[current] ?? 0)}`}
        onKeyDown={onKeyDown}
        onFocus={() => choose(current)}
        onBlur={() => choose(undefined)}
        onPointerLeave={() => choose(undefined)}
      >
        {columns.map((column, at) => (
          <div key={at} data-chosen={at === chosen} onPointerEnter={() => choose(at)}>
            {series.map(({ name, values }, index) => (
              <i key={name} style={{ ...colour(index), height: `${(100 * (values[at] ?? 0)) / (step * STEPS)}%` }} />
            ))}
            {(columns.length - 1 - at) % labelEvery === 0 && <span className="faint">{column}</span>}
          </div>
        ))}
      </div>
    </figure>
  )
}
