import { ArrowUp, MessagesSquare, Paperclip, Reply, X } from 'lucide-react'
import type { SyntheticEvent } from 'react'
import { type KeyboardEvent, useEffect, useLayoutEffect, useRef, useState } from 'react'
import { inert } from '../../../lib/text.ts'
import type { Intent } from '../../../protocol/core/fields.ts'
import { accept, complete } from '../../model/completion.ts'
import type { Conversation } from '../../model/conversations.ts'
import type { Extras } from '../../model/drafts.ts'
import { extrasOf } from '../../model/drafts.ts'
import { gist } from '../../model/gist.ts'
import { useDocumentEvent, usePart, useTeam, useTeamState } from '../hooks.ts'
import { conversationHref } from '../links.ts'
import { useAction } from '../parts/action.ts'
import { IconButton } from '../parts/buttons.tsx'
import { useChoices } from '../parts/choices.tsx'
import { useSecretCheck } from '../parts/secret-check.tsx'
import { Segments } from '../parts/segments.tsx'
import { toast } from '../parts/toasts.tsx'

const INTENTS: Record<Intent, string> = {
  task: 'Does the work, and may change files',
  question: 'Answers, and changes nothing',
  handoff: 'Takes it over, without starting',
  fyi: 'Takes note, and posts no answer',
}
const CANDIDATES = 8
/** On a touch screen the focus would raise the keyboard, and Enter is the only way to a new line. */
const hasKeyboard = () => !matchMedia('(pointer: coarse)').matches

export function Composer({ conversation: { address, kind, title: place } }: { conversation: Conversation }) {
  const team = useTeam()
  const { run } = useAction()
  const uploading = useAction()
  const secrets = useSecretCheck()
  const picker = useRef<HTMLInputElement>(null)
  const { input, text, choices, dismiss, track } = useDraft(address)
  const { intent = 'task', title, replyTo: replyId, files = [] } = extrasOf(useTeamState(), address)
  const replyTo = usePart(({ timelines }) => timelines[address]?.messages.find(({ id }) => id === replyId))
  const set = (changes: Extras) => team.setExtras(address, changes)
  const endReply = () => set({ replyTo: undefined })
  const isEmpty = text.trim() === '' && files.length === 0

  useEffect(() => {
    if (replyId || hasKeyboard()) input.current?.focus()
  }, [input, replyId])

  function attach(given: FileList | null, event?: SyntheticEvent) {
    if (!given?.length) return
    event?.preventDefault()
    const chosen = [...given]
    void uploading.run(() => team.attach(address, chosen))
  }
  // A file that is dropped beside the field would otherwise replace the page.
  useDocumentEvent('dragover', (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault())
  useDocumentEvent('drop', (event) => {
    if (event.dataTransfer?.files.length) event.preventDefault()
    attach(event.dataTransfer?.files ?? null)
  })

  function send() {
    if (isEmpty) return
    if (uploading.busy) return toast('A file is still being uploaded.')
    secrets.check(`${title ?? ''}\n${text}`, () =>
      run(async () => {
        const words = text.trim() === '' ? files.map(({ name }) => name).join(', ') : text
        const message = {
          ...team.takeDraft(address),
          to: address,
          text: words,
          intent,
          title: title?.trim() || undefined,
        }
        const sent = await team.send(message)
        for (const warning of sent.warnings) toast(warning)
        if (message.title && sent.threadId) location.assign(conversationHref(sent.threadId))
      }),
    )
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing || choices.takes(event, ['Enter', 'Tab'])) return
    if (event.key === 'Enter' && !event.shiftKey && hasKeyboard()) send()
    else if (event.key === 'Escape' && choices.list) dismiss()
    else if (event.key === 'Escape' && replyId) endReply()
    else if (event.key === 'Escape') document.querySelector<HTMLElement>('[role=log]')?.focus()
    else if (event.key === 'ArrowUp' && text === '')
      [...document.querySelectorAll<HTMLElement>('[data-row]')].at(-1)?.focus()
    else return
    event.preventDefault()
  }

  return (
    <div className="composer">
      {choices.list}
      {secrets.dialog}
      {replyId && (
        <p className="row replying faint">
          <Reply />
          <span className="clipped">Replying to {replyTo ? `${replyTo.author}: ${gist(replyTo.text)}` : replyId}</span>
          <IconButton icon={X} label="Cancel the reply" className="pushed" onClick={endReply} />
        </p>
      )}
      {title !== undefined && (
        <input
          // biome-ignore lint/a11y/noAutofocus: it appears because the person asked for it
          autoFocus={title === ''}
          aria-label="Title of the new thread"
          placeholder="Title of the new thread"
          value={title}
          onChange={({ target }) => set({ title: target.value })}
        />
      )}
      <textarea
        {...choices.field}
        ref={input}
        rows={1}
        dir="auto"
        aria-label="Message"
        placeholder={kind === 'thread' ? 'Reply in this thread' : `Message ${place}`}
        value={text}
        onChange={({ target }) => {
          team.setDraft(address, target.value)
          track()
        }}
        onSelect={track}
        onPaste={(event) =>
          !event.clipboardData.types.includes('text/html') || event.clipboardData.getData('text/plain') === ''
            ? attach(event.clipboardData.files, event)
            : undefined
        }
        onKeyDown={onKeyDown}
      />
      {files.length > 0 && (
        <div className="row wraps attached">
          {files.map((file) => (
            <span key={file.id} className="row tag">
              <span className="clipped">{inert(file.name)}</span>
              <IconButton
                icon={X}
                label={`Take ${inert(file.name)} off`}
                onClick={() => set({ files: files.filter((one) => one.id !== file.id) })}
              />
            </span>
          ))}
        </div>
      )}
      <div className="row">
        <Segments
          label="Intent"
          options={Object.keys(INTENTS) as Intent[]}
          hints={INTENTS}
          value={intent}
          onChange={(chosen) => set({ intent: chosen })}
        />
        <span className="faint clipped hint">{uploading.busy ? 'Uploading…' : INTENTS[intent]}</span>
        <span className="row pushed">
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              attach(target.files)
              target.value = ''
            }}
          />
          <IconButton
            icon={Paperclip}
            label="Attach files"
            aria-busy={uploading.busy}
            onClick={() => picker.current?.click()}
          />
          {kind !== 'thread' && (
            <IconButton
              icon={MessagesSquare}
              label="Start a thread"
              aria-pressed={title !== undefined}
              onClick={() => set({ title: title === undefined ? '' : undefined })}
            />
          )}
          <button type="button" className="icon-button send" aria-label="Send" disabled={isEmpty} onClick={send}>
            <ArrowUp />
          </button>
        </span>
      </div>
    </div>
  )
}

/** The text field's draft, its height, and the completion of the word at its cursor. */
function useDraft(address: string) {
  const team = useTeam()
  const state = useTeamState()
  const input = useRef<HTMLTextAreaElement>(null)
  const text = state.drafts[address] ?? ''
  const [cursor, setCursor] = useState(0)
  const [dismissed, setDismissed] = useState<string>()
  const completion = dismissed === text ? undefined : complete(state, text, cursor)
  const candidates = completion?.candidates.slice(0, CANDIDATES) ?? []

  const choices = useChoices('Completions', candidates, (candidate) => {
    if (!completion || !input.current) return
    const accepted = accept(text, completion, candidate)
    // Setting the field first keeps the cursor, which React would otherwise send to the end.
    input.current.value = accepted.text
    input.current.setSelectionRange(accepted.cursor, accepted.cursor)
    team.setDraft(address, accepted.text)
    setCursor(accepted.cursor)
  })

  useLayoutEffect(() => {
    const field = input.current
    if (!field || CSS.supports('field-sizing', 'content')) return
    field.style.height = ''
    if (text !== '') field.style.height = `${field.scrollHeight}px`
  }, [text])

  const track = () => setCursor(input.current?.selectionStart ?? 0)
  return { input, text, choices, track, dismiss: () => setDismissed(text) }
}
