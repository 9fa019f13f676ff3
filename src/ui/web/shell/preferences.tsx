import { Keyboard, LogOut } from 'lucide-react'
import { useState } from 'react'
import { useReadable, useTeam } from '../hooks.ts'
import { useAction } from '../parts/action.ts'
import { Button } from '../parts/buttons.tsx'
import { Dialog } from '../parts/dialog.tsx'
import { chooseEditor, EDITORS, editor } from '../parts/editor.ts'
import { Segments } from '../parts/segments.tsx'
import { Failure } from '../parts/states.tsx'
import { notificationState, setNotifications } from './notifications.ts'
import { canPush } from './push.ts'
import { applyTheme, storedTheme, THEMES } from './theme.ts'

interface Props {
  signOut(): Promise<void>
  showKeys(): void
  onClose(): void
}

export function Preferences({ signOut, showKeys, onClose }: Props) {
  const [theme, setTheme] = useState(storedTheme)
  const [notifications, setState] = useState(notificationState)
  const [error, setError] = useState<string>()
  const { run } = useAction(setError)
  const { client } = useTeam()

  return (
    <Dialog title="Preferences" onClose={onClose}>
      <div className="row setting">
        Theme
        <Segments
          label="Theme"
          options={THEMES}
          value={theme}
          onChange={(next) => {
            applyTheme(next)
            setTheme(next)
          }}
        />
      </div>
      <div className="row setting">
        <p>
          Notifications
          <br />
          <span className="faint">
            {canPush
              ? 'What needs you, also while this page is closed'
              : 'Mentions, DMs and approvals, while you look elsewhere'}
          </span>
        </p>
        {notifications === 'blocked' ? (
          <span className="faint">Blocked by the browser</span>
        ) : (
          <Segments
            label="Notifications"
            options={['off', 'on']}
            value={notifications}
            onChange={(next) =>
              run(() => setNotifications(client, next === 'on').then(() => setState(notificationState())))
            }
          />
        )}
      </div>
      <div className="row wraps setting">
        Editor
        <Segments label="Editor" options={EDITORS} value={useReadable(editor)} onChange={chooseEditor} />
      </div>
      {error && <Failure error={error} />}
      <div className="row wraps setting">
        <Button label="Keyboard shortcuts" icon={Keyboard} onClick={showKeys} />
        <Button label="Sign out" icon={LogOut} onClick={() => run(signOut)} />
      </div>
    </Dialog>
  )
}
