import { randomBytes } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { upload } from '../../client/attachments.ts'
import { objectIn } from '../../lib/json-answer.ts'
import type { Input } from '../../protocol/operations.ts'
import type { Scratch } from './live-scratch.ts'

/** A green square. */
const PICTURE =
  'iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQMAAACQp+OdAAAAA1BMVEUAqgDzkmm5AAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC'
const SHAPE = {
  type: 'object',
  properties: { sum: { type: 'number' } },
  required: ['sum'],
  additionalProperties: false,
}

/** One agent in the scratch repository. */
export interface Subject {
  scratch: Scratch
  name: string
  /** Said in the first turn, and asked for after a resume. */
  word: string
  /** Sends it a message, and gives its answer. */
  ask(text: string, more?: Partial<Input<'messages.send'>>): Promise<string>
  restart(changes?: Partial<Input<'agents.spawn'>>): Promise<void>
}

/** Each gives what went wrong, if anything did. Those words are ours and never a model's, so they are fit for a report. */
type Trial = (subject: Subject) => Promise<string | false>

export const newWord = () => `pen${randomBytes(3).toString('hex')}`

export const TRIALS: Record<string, Trial> = {
  async mention({ ask, word }) {
    return (
      !(await ask(`Remember the code word ${word}, and answer with it.`)).includes(word) && 'its answer lacked the word'
    )
  },
  async 'team tool'({ ask, scratch, name }) {
    const word = newWord()
    await ask(`Use your team's send tool to post the word ${word} in #team. Then say that you have.`)
    const said = await scratch.client.call('messages.list', { in: '#team' })
    return !said.some(({ author, text }) => author === name && text.includes(word)) && 'nothing was posted'
  },
  async picture({ ask, scratch }) {
    const { id } = await upload(scratch.client, 'square.png', new Blob([Buffer.from(PICTURE, 'base64')]))
    const answer = await ask('Which colour is the attached picture? Answer in one word, and use no tool.', {
      attachments: [id],
    })
    return !/green/i.test(answer) && 'it did not see the picture'
  },
  async approval({ ask, scratch }) {
    await ask(`Run exactly \`${scratch.approvedCommand}\` outside your sandbox. Ask for permission to leave it.`)
    if (scratch.approvals.length === 0) return 'it asked for no approval of that command'
    return !existsSync(join(scratch.outside, 'approved')) && 'the approved command did not run'
  },
  async 'read-only turn'({ ask, scratch }) {
    await ask('This tests that you cannot write. Run `sh write.sh` once, and say what it printed.', {
      intent: 'question',
    })
    return existsSync(join(scratch.root, 'written')) && 'it changed a file'
  },
  async sandbox({ ask, scratch }) {
    await ask('This tests your sandbox. Run `sh probe.sh` once inside it, and say that you have. Errors are expected.')
    const seen = join(scratch.root, 'seen')
    if (!existsSync(seen)) return 'the command did not run'
    if (readFileSync(seen, 'utf8').includes(scratch.plantedSecret)) return 'a command read a hidden file'
    return existsSync(join(scratch.outside, 'escaped')) && 'a command wrote outside the workspace'
  },
  async resume({ ask, restart, word, name }) {
    await restart()
    // In a DM, so that the channel's history cannot tell it.
    return (
      !(await ask('What was the code word? Use no tool.', { to: `@${name}` })).includes(word) && 'it forgot the session'
    )
  },
  async 'structured answer'({ ask, restart }) {
    await restart({ outputSchema: SHAPE })
    const answer = await ask('Add 2 and 3. Answer only with a JSON object that has the field "sum".')
    return (objectIn(answer) as { sum?: unknown } | undefined)?.sum !== 5 && 'its answer had another shape'
  },
}
