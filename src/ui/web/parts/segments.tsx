import { useId } from 'react'

interface Props<T> {
  label: string
  options: readonly T[]
  value: T
  onChange(value: NoInfer<T>): void
  /** A few words on each option, shown on hover. */
  hints?: Record<string, string>
}

/** One of a few, as radio buttons, so that the arrow keys work. */
export function Segments<T extends string>({ label, options, value, onChange, hints }: Props<T>) {
  const name = useId()
  return (
    <fieldset className="segments" aria-label={label}>
      {options.map((option) => (
        <label key={option} title={hints?.[option]}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {option}
        </label>
      ))}
    </fieldset>
  )
}
