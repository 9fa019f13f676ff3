import { ArrowUp, MessagesSquare, Reply, X } from 'lucide-react'
import { type KeyboardEvent, useEffect, useLayoutEffect, useRef, useState } from 'react'
import type { Intent } from '../../../protocol/core/fields.ts'
import type { Message } from '../../../protocol/core/records.ts'
import { accept, complete } from '../../model/completion.ts'
import type { Conversation } from '../../model/conversations.ts'
import { gist } from '../../model/gist.ts'
import { useTeam, useTeamState } from '../hooks.ts'
import { conversationHref } from '../links.ts'
import { useAction } from '../parts/action.ts'
import { IconButton } from '../parts/buttons.tsx'
import { useChoices } from '../parts/choices.tsx'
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

interface Props {
  conversation: Conversation
  replyTo: Message | undefined
  endReply(): void
}

export function Composer({ conversation: { address, kind, title: place }, replyTo, endReply }: Props) {
  const team = useTeam()
  const { run } = useAction()
  const { input, text, choices, dismiss, track } = useDraft(address)
  const [intent, setIntent] = useState<Intent>('task')
  const [title, setTitle] = useState<string>()

  useEffect(() => {
    if (replyTo || hasKeyboard()) input.current?.focus()
  }, [input, replyTo])

  function send() {
    if (text.trim() === '') return
    const message = { to: address, text, intent, title: title?.trim() || undefined, replyTo: replyTo?.id }
    team.setDraft(address, '')
    setTitle(undefined)
    endReply()
    void run(async () => {
      const sent = await team.send(message).catch((error) => {
        setTitle(message.title)
        throw error
      })
      for (const warning of sent.warnings) toast(warning)
      if (message.title && sent.threadId) location.assign(conversationHref(sent.threadId))
    })
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing || choices.takes(event, ['Enter', 'Tab'])) return
    if (event.key === 'Enter' && !event.shiftKey && hasKeyboard()) send()
    else if (event.key === 'Escape' && choices.list) dismiss()
    else if (event.key === 'Escape' && replyTo) endReply()
    else if (event.key === 'Escape') document.querySelector<HTMLElement>('[role=log]')?.focus()
    else if (event.key === 'ArrowUp' && text === '')
      [...document.querySelectorAll<HTMLElement>('[data-row]')].at(-1)?.focus()
    else return
    event.preventDefault()
  }

  return (
    <div className="composer">
      {choices.list}
      {replyTo && (
        <p className="row replying faint">
          <Reply />
          <span className="clipped">
            Replying to {replyTo.author}: {gist(replyTo.text)}
          </span>
          <IconButton icon={X} label="Cancel the reply" className="pushed" onClick={endReply} />
        </p>
      )}
      {title !== undefined && (
        <input
          // biome-ignore lint/a11y/noAutofocus: it appears because the person asked for it
          autoFocus
          aria-label="Title of the new thread"
          placeholder="Title of the new thread"
          value={title}
          onChange={({ target }) => setTitle(target.value)}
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
        onKeyDown={onKeyDown}
      />
      <div className="row">
        <Segments
          label="Intent"
          options={Object.keys(INTENTS) as Intent[]}
          hints={INTENTS}
          value={intent}
          onChange={setIntent}
        />
        <span className="faint clipped hint">{INTENTS[intent]}</span>
        <span className="row pushed">
          {kind !== 'thread' && (
            <IconButton
              icon={MessagesSquare}
              label="Start a thread"
              aria-pressed={title !== undefined}
              onClick={() => setTitle(title === undefined ? '' : undefined)}
            />
          )}
          <button
            type="button"
            className="icon-button send"
            aria-label="Send"
            disabled={text.trim() === ''}
            onClick={send}
          >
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
