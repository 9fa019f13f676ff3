import type { LucideIcon } from 'lucide-react'
import { type ComponentProps, useRef } from 'react'
import { useAction } from './action.ts'
import { useSeen } from './seen.ts'

export interface ButtonProps extends ComponentProps<'button'> {
  label: string
  icon?: LucideIcon
  tone?: 'yes' | 'no' | 'other' | 'quiet'
}

/** With `aria-disabled` it does nothing, but keeps its place and the focus. */
export function Button({ label, icon: Icon, tone, className = '', children, onClick, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className={`button ${className}`}
      data-tone={tone}
      {...rest}
      onClick={(event) => (rest['aria-disabled'] ? event.preventDefault() : onClick?.(event))}
    >
      {Icon && <Icon />}
      {label}
      {children}
    </button>
  )
}

type ActionProps = ButtonProps & { act(): Promise<unknown> }

/** Asks the hub for one thing at a time, and once for a double click. */
export function ActionButton({ act, ...look }: ActionProps) {
  const { busy, run } = useAction()
  const isOff = busy || look['aria-disabled']
  return <Button {...look} aria-disabled={isOff} aria-busy={busy} onClick={({ detail }) => detail < 2 && run(act)} />
}

/** An action that approves something. It waits until the person has had time to see it, and `about` as it is now. */
export function SeenButton({ about, ...action }: ActionProps & { about: string }) {
  const ref = useRef<HTMLButtonElement>(null)
  const isSeen = useSeen(ref, `${action.label} ${about}`)
  return <ActionButton {...action} ref={ref} aria-disabled={!isSeen || action['aria-disabled']} />
}

export function IconButton({ label, icon: Icon, className = '', ...rest }: ButtonProps & { icon: LucideIcon }) {
  return (
    <button type="button" className={`icon-button ${className}`} aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  )
}
