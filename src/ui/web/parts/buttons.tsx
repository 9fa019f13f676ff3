import type { LucideIcon } from 'lucide-react'
import type { ButtonHTMLAttributes } from 'react'
import { useAction } from './action.ts'

export interface ButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  label: string
  icon?: LucideIcon
  tone?: 'yes' | 'no' | 'other' | 'quiet'
}

export function Button({ label, icon: Icon, tone, className = '', children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={`button ${className}`} data-tone={tone} {...rest}>
      {Icon && <Icon />}
      {label}
      {children}
    </button>
  )
}

/** Asks the hub for one thing at a time. It stays focusable meanwhile, which a disabled button would not. */
export function ActionButton({ act, ...look }: ButtonProps & { act(): Promise<unknown> }) {
  const { busy, run } = useAction()
  return <Button {...look} aria-disabled={busy} aria-busy={busy} onClick={() => busy || run(act)} />
}

export function IconButton({ label, icon: Icon, className = '', ...rest }: ButtonProps & { icon: LucideIcon }) {
  return (
    <button type="button" className={`icon-button ${className}`} aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  )
}
