import { useEffect, useRef, useState } from 'react'
import { usePart } from '../hooks.ts'
import { Button } from '../parts/buttons.tsx'
import { Modal } from '../parts/dialog.tsx'
import { OpenMenu } from '../parts/page.tsx'
import { Toasts } from '../parts/toasts.tsx'
import { useRecapAfterAbsence } from '../work/recap.tsx'
import { useNotifications } from './notifications.ts'
import { Palette } from './palette.tsx'
import { Preferences } from './preferences.tsx'
import { usePushes } from './push.ts'
import { ShortcutList, useShortcuts } from './shortcuts.tsx'
import { type Overlay, Sidebar } from './sidebar.tsx'
import { View } from './view.tsx'

/** What is around every view: the sidebar, the state of the connection, and whatever lies on top. */
export function Frame({ signOut }: { signOut(): Promise<void> }) {
  const main = useRef<HTMLElement>(null)
  const reconnecting = usePart(({ connection }) => connection.state === 'reconnecting')
  const [overlay, setOverlay] = useState<Overlay>()
  const close = () => setOverlay(undefined)
  useShortcuts(setOverlay)
  useNotifications()
  usePushes()
  useRecapAfterAbsence()
  useEffect(() => {
    const closeMenu = () => setOverlay((open) => (open === 'menu' ? undefined : open))
    addEventListener('hashchange', closeMenu)
    return () => removeEventListener('hashchange', closeMenu)
  }, [])

  return (
    <div className="frame">
      <Button label="Skip to the content" className="skip" onClick={() => main.current?.focus()} />
      <Sidebar open={setOverlay} />
      <main ref={main} tabIndex={-1}>
        <div role="status">
          {reconnecting && (
            <p className="outage">The hub is away. Reconnecting; what you send will go once it is back.</p>
          )}
        </div>
        <OpenMenu value={() => setOverlay('menu')}>
          <View />
        </OpenMenu>
        <Toasts />
      </main>
      {overlay === 'menu' && (
        <Modal title="Menu" className="drawer" onClose={close}>
          <Sidebar open={setOverlay} onLeave={close} />
        </Modal>
      )}

      {typeof overlay === 'object' && <Palette start={overlay.palette} onClose={close} />}
      {overlay === 'preferences' && (
        <Preferences signOut={signOut} showKeys={() => setOverlay('keys')} onClose={close} />
      )}
      {overlay === 'keys' && <ShortcutList onClose={close} />}
    </div>
  )
}
