import { ChevronRight, Menu } from 'lucide-react'
import { createContext, type ReactNode, use, useEffect } from 'react'
import { inert } from '../../../lib/text.ts'
import { usePart } from '../hooks.ts'

export const OpenMenu = createContext(() => {})

interface BarProps {
  title: string
  /** The page that this one is a part of. */
  parent?: { title: string; href: string } | undefined
  note?: ReactNode
  actions?: ReactNode
}

/** The top of every view. It also names the tab, with a count of what waits. */
export function Bar({ title, parent, note, actions }: BarProps) {
  const waiting = usePart(({ needs, inbox }) => Math.max(needs.length, inbox.length))
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ''}${inert(title)} · Bullpen`
  }, [title, waiting])

  return (
    <header className="row bar">
      <button type="button" className="icon-button menu-button" aria-label="Menu" onClick={use(OpenMenu)}>
        <Menu />
        {waiting > 0 && <i />}
      </button>
      {parent && (
        <a className="row crumb" href={parent.href}>
          {parent.title}
          <ChevronRight />
        </a>
      )}
      <h1 className="clipped">{inert(title)}</h1>
      <span className="note clipped">{note}</span>
      <span className="row pushed fill">{actions}</span>
    </header>
  )
}

export function Page({ wide = false, children, ...bar }: BarProps & { wide?: boolean; children: ReactNode }) {
  return (
    <>
      <Bar {...bar} />
      <Scrolling className="page" label={bar.title}>
        <div className="stack sheet" data-wide={wide}>
          {children}
        </div>
      </Scrolling>
    </>
  )
}

export function Scrolling({ className, label, children }: { className: string; label: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what can take the focus
    <section className={className} aria-label={label} tabIndex={0}>
      {children}
    </section>
  )
}

export function Section({ title, note, children }: { title: string; note?: ReactNode; children: ReactNode }) {
  return (
    <section className="stack">
      <div className="row wraps lined-up">
        <h2>{title}</h2>
        <span className="faint">{note}</span>
      </div>
      {children}
    </section>
  )
}

/** Named values in a row. Those that are missing are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value != null && (
            <div key={name}>
              <dt className="faint">{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  )
}
