import { BullpenError, onCode } from '../../../protocol/core/errors.ts'
import { assertNoCredential } from '../../../protocol/core/secrets.ts'
import { operations } from '../../../protocol/features/memory/index.ts'
import { Forgotten, type MemoryCall, OPERATOR_PROFILE } from '../../../protocol/features/memory/memory.ts'
import type { OperationName, Output } from '../../../protocol/operations.ts'
import type { Feature } from '../../core/feature.ts'
import { callHost } from '../../core/hosts/calls.ts'
import { messageId } from '../../core/ids.ts'
import { isPerson } from '../../core/members.ts'
import { type Call, type Caller, reads, type Scope } from '../../core/scope.ts'
import { runningTurn } from '../../core/turns/records.ts'
import { eraseCaptured, erasedPreferences, forgetLines, forgetPreference } from './erase.ts'
import { addPreference, captureFromMessage, heldPreferences, preferencesFor } from './preferences.ts'
import { locate, type Named } from './whose.ts'

type MemoryOperation = Extract<OperationName, `memory.${MemoryCall['request']['action']}`>

export const memory: Feature<typeof operations> = {
  operations: {
    'memory.status': (call, named) => askMemory(call, 'memory.status', named, { action: 'status' }),
    'memory.read': (call, input) => askMemory(call, 'memory.read', input, { ...input, action: 'read' }),
    'memory.search': (call, input) => askMemory(call, 'memory.search', input, { ...input, action: 'search' }),
    'memory.write': (call, input) => askMemory(call, 'memory.write', input, { ...input, action: 'write' }),
    'memory.learn': (call, input) => askMemory(call, 'memory.learn', input, { ...input, action: 'learn' }),
    'memory.log': (call, input) => askMemory(call, 'memory.log', input, { ...input, action: 'log' }),
    'memory.diff': (call, input) => askMemory(call, 'memory.diff', input, { ...input, action: 'diff' }),

    'memory.preferences': reads(async (scope, caller, { speakers }) => {
      // Someone may have stated theirs in a DM.
      const answered = (await messagesInTurn(scope, caller)).map(({ author_id }) => author_id)
      return heldPreferences(
        scope,
        speakers.filter((id) => answered.includes(id)),
      )
    }),

    async 'memory.profile'(call, named) {
      const file = await askMemory(call, 'memory.read', named, { action: 'read', path: OPERATOR_PROFILE }).catch(
        named.agent ? undefined : unlessOutOfReach,
      )
      return { preferences: (await preferencesFor(call.read(), [call.caller.id])).named, text: file?.text ?? null }
    },

    async 'memory.remember'(call, { text: given, ...named }) {
      const text = given.trim()
      assertPerson(call.caller)
      assertNoCredential(text)
      if (named.agent || named.role) return askMemory(call, 'memory.remember', named, { action: 'remember', text })
      const added = await call.write((tx) => addPreference(tx, call.caller, text, null))
      await updateProfile(call, named)
      return { text, added }
    },

    async 'memory.forget'(call, { text, ...named }) {
      assertPerson(call.caller)
      const fromMemory = async () => Forgotten.parse(await ask(call, named, { action: 'forget', text }))
      if (named.agent || named.role) return forgetLines(call, await fromMemory())
      const forgotten = await forgetPreference(call, text, () => updateProfile(call, named))
      if (forgotten) return forgotten
      const lines = await fromMemory().catch(unlessOutOfReach)
      if (lines) return forgetLines(call, lines)
      throw new BullpenError(
        'not_found',
        `No preference of yours fits "${text}".`,
        '`bullpen memory profile` lists them.',
      )
    },

    'memory.erasures': reads(erasedPreferences),
  },
  afterSend: captureFromMessage,
  erase: eraseCaptured,
  async brief(scope, _agent, claimed, opens) {
    const speakers = claimed.deliveries.map(({ message }) => message.authorId)
    return opens ? { ...claimed, preferences: await heldPreferences(scope, speakers) } : claimed
  },
}

async function askMemory<N extends MemoryOperation>(call: Call, name: N, named: Named, request: MemoryCall['request']) {
  return operations[name].output.parse(await ask(call, named, request)) as Output<N>
}

async function ask(call: Call, named: Named, request: MemoryCall['request']): Promise<unknown> {
  const { caller } = call
  const scope = call.read()
  const { of, host } = await locate(scope, caller, named)
  const asked = await messagesInTurn(scope, caller)
  if ((request.action === 'write' || request.action === 'learn') && asked.some(({ role }) => role === 'guest'))
    throw new BullpenError('forbidden', 'Memory cannot be changed in a turn that answers outside text.')
  const by = { id: caller.id, name: caller.name, answering: asked.map(({ seq }) => messageId.format(seq)) }
  const { owners: preferences } = await preferencesFor(scope)
  return callHost(call, host, { kind: 'memory', of, by, preferences, request })
}

/** Any call brings a profile up to date. If this one fails, the agent's next wake does it, as for every other agent. */
async function updateProfile(call: Call, named: Named): Promise<void> {
  await askMemory(call, 'memory.read', named, { action: 'read', path: OPERATOR_PROFILE }).catch(() => undefined)
}

async function messagesInTurn(scope: Scope, caller: Caller) {
  const turn = await runningTurn(scope, caller.id)
  if (!turn) return []
  return scope.db
    .selectFrom('deliveries')
    .innerJoin('messages', 'messages.seq', 'deliveries.message_seq')
    .innerJoin('members', 'members.id', 'messages.author_id')
    .select(['messages.seq', 'messages.author_id', 'members.role'])
    .where('deliveries.turn_id', '=', turn.id)
    .orderBy('messages.seq')
    .execute()
}

function assertPerson(caller: Caller): void {
  if (!isPerson(caller))
    throw new BullpenError('forbidden', 'Only people have preferences.', 'An agent writes to its own memory instead.')
}

/** A person's own preferences are in the hub, so they can be seen and undone where no memory can be reached. */
const unlessOutOfReach = onCode(['forbidden', 'no_runner', 'not_found'], () => undefined)
