import type { LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { useAction } from './action.ts'

interface Props {
  icon: LucideIcon
  act(): Promise<unknown>
  tone?: 'yes' | 'no' | 'quiet'
  children: ReactNode
}

/** Asks the hub for one thing at a time. It stays focusable meanwhile, which a disabled button would not. */
export function ActionButton({ icon: Icon, act, tone, children }: Props) {
  const { busy, run } = useAction()
  return (
    <button
      type="button"
      className="button"
      data-tone={tone}
      aria-disabled={busy}
      aria-busy={busy}
      onClick={() => busy || run(act)}
    >
      <Icon />
      {children}
    </button>
  )
}

interface IconProps {
  icon: LucideIcon
  label: string
  /** Sets it at the far end of its row. */
  pushed?: boolean
  onClick(): void
}

export function IconButton({ icon: Icon, label, pushed, onClick }: IconProps) {
  return (
    <button
      type="button"
      className={pushed ? 'icon-button pushed' : 'icon-button'}
      aria-label={label}
      title={label}
      onClick={onClick}
    >
      <Icon />
    </button>
  )
}
