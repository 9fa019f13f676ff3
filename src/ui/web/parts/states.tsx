import { CircleAlert, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Watched } from '../hooks.ts'
import { Button } from './buttons.tsx'
import { Hinted } from './hinted.tsx'

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  )
}

/** It fades in late, so that a quick answer does not flash it. */
export function Loading() {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  )
}

export function Failure({ error, retry }: { error: string; retry?: () => void }) {
  return (
    <div className="row failure" role="alert">
      <CircleAlert />
      <Hinted text={error} />
      {retry && <Button label="Try again" onClick={retry} />}
    </div>
  )
}

/** Shows a query's last good value, under the reason why it could not be read again. */
export function Awaited<T>({ query, children }: { query: Watched<T>; children: (value: T) => ReactNode }) {
  const { value, error, refresh } = query
  return (
    <>
      {error && <Failure error={error} retry={refresh} />}
      {value === undefined ? !error && <Loading /> : children(value)}
    </>
  )
}
