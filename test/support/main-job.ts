import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { steps, VARIANTS } from './offline.ts'

/** A person's mention wakes Claude Code, which edits a file, asks Codex, is woken by the answer and replies. */
export async function theMainJob({ spawn, script, repo, json, requests }, codex = VARIANTS[1]) {
  await Promise.all([spawn('ann', VARIANTS[0]), spawn('bob', codex)])
  const scripts = {
    asks: steps(
      { write: join(repo, 'port.txt'), content: '8080' },
      { hub: 'send', input: { to: '@bob', intent: 'question', text: 'What is in port.txt?' } },
      { say: '[silent]' },
    ),
    answers: (request) =>
      steps({ shell: 'cat port.txt' }, { say: `It holds ${/\b8080\b/.exec(request.results[0])}.` })(request),
    replies: ({ prompt }) => ({ say: `Written. bob says: ${/It holds \w+/.exec(prompt)}` }),
  }
  script((request) => {
    if (request.agent === 'bob') return scripts.answers(request)
    return request.prompt.includes('from="bob"') ? scripts.replies(request) : scripts.asks(request)
  })

  const { id, deliveries, answer } = await json(['send', '#app', '@ann set the port', '--wait'])
  expect(deliveries).toMatchObject([{ member: 'ann' }])
  expect(answer).toMatchObject({ author: 'ann', text: 'Written. bob says: It holds 8080', replyTo: id })
  expect(await json(['deliveries', answer.id])).toMatchObject([{ cause: 'answer', state: 'acked', reason: 'read' }])
  expect(readFileSync(join(repo, 'port.txt'), 'utf8')).toBe('8080')

  const secondWake = requests.findLast(({ agent }) => agent === 'ann')
  expect(secondWake.sessionId).toBe(requests[0].sessionId)
  for (const words of ['@ann set the port', 'What is in port.txt?']) expect(secondWake.raw).toContain(words)
  for (const { raw } of requests) expect(raw).toContain('Post a message. @name in it wakes that member.')
}
