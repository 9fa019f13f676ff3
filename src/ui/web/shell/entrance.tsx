import { Component, type ReactNode } from 'react'
import { explain } from '../../../protocol/core/errors.ts'
import { SIGN_IN_FRAGMENT } from '../../../protocol/features/browsers/browser.ts'
import type { Readable } from '../../model/store.ts'
import { TeamContext, usePart, useReadable } from '../hooks.ts'
import { FIELD_DRAFT } from '../parts/kept.ts'
import { Logo } from '../parts/marks.tsx'
import { Failure } from '../parts/states.tsx'
import { Frame } from './frame.tsx'
import type { Visit } from './visit.ts'

export function Entrance({ visit }: { visit: Readable<Visit> }) {
  const now = useReadable(visit)
  if (now.state === 'arriving') return <Waiting />
  if (now.state === 'outside') return <SignedOut {...now} />
  return (
    <Guard>
      <TeamContext value={now.team}>
        <Inside signOut={now.signOut} />
      </TeamContext>
    </Guard>
  )
}

function Inside({ signOut }: { signOut(): Promise<void> }) {
  const connection = usePart((state) => state.connection)
  const me = usePart((state) => state.me)
  if (connection.state === 'refused') return <Broken error={connection.error} />
  return me ? <Frame signOut={signOut} /> : <Waiting />
}

function Porch({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="porch">
      <Logo />
      <h1>{title}</h1>
      {children}
    </main>
  )
}

function Waiting() {
  return (
    <Porch title="Bullpen">
      <p role="status">Connecting to the hub…</p>
    </Porch>
  )
}

function SignedOut({ why, unsent = [] }: Visit & { state: 'outside' }) {
  return (
    <Porch title="Sign in to Bullpen">
      {why && <Failure error={why} />}
      <p>Run this in a terminal. It gives you a link that signs one browser in.</p>
      <code className="command">bullpen web</code>
      {matchMedia('(display-mode: standalone)').matches && <LinkField />}
      <Unsent texts={unsent} />
    </Porch>
  )
}

/** The next link may lead to another origin, which cannot read this one's storage. */
function Unsent({ texts }: { texts: [purpose: string, text: string][] }) {
  return texts.map(([address, text]) => (
    <label key={address + text} className="field unsent">
      {address.startsWith(FIELD_DRAFT) ? `Not sent: ${address.slice(FIELD_DRAFT.length)}` : `Not sent to ${address}`}
      <textarea readOnly rows={4} value={text} />
    </label>
  ))
}

function Broken({ error }: { error: string }) {
  return (
    <Porch title="This page has stopped">
      <Failure error={error} retry={() => location.reload()} />
      <p>Your drafts are kept.</p>
    </Porch>
  )
}

/** React has no hook for this. */
class Guard extends Component<{ children: ReactNode }, { error?: string }> {
  override state: { error?: string } = {}

  static getDerivedStateFromError(error: unknown) {
    return { error: explain(error) }
  }

  override render() {
    return this.state.error ? <Broken error={this.state.error} /> : this.props.children
  }
}

/** An installed app has no address bar, and on an iPhone no link opens in it. */
function LinkField() {
  function follow(text: string) {
    const at = text.indexOf(SIGN_IN_FRAGMENT)
    if (at >= 0 && text.startsWith(`${location.origin}/`)) location.assign(text.slice(at).trim())
  }
  return (
    <input
      className="input"
      aria-label="Sign-in link"
      placeholder="Or paste the link here"
      onChange={({ target }) => follow(target.value.trim())}
    />
  )
}
