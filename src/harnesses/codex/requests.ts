import type { Rights } from '../../protocol/core/fields.ts'
import { READ_ONLY_OUTSIDE } from '../../workspace/sandbox/prelude.ts'
import { about, aboutLeaving, placed } from '../describe.ts'
import { type PermissionRequest, READ_ONLY_REASON, type Verdict } from '../harness.ts'
import { judge, type Rules } from '../judge.ts'
import { NOT_A_PLAIN_READER, onlyReads } from '../plain-readers.ts'
import { diffOf, pathsOf } from './describe.ts'
import { CodexShell } from './shell.ts'
import type { Item, RequestParams } from './wire.ts'

export type FileChange = Extract<Item, { type: 'fileChange' }>

/** What to do about a request from Codex: answer at once, or ask someone and answer with their verdict. */
export type Handling =
  | { result: object }
  | { verdict: Verdict; resultFor: ResultFor }
  | { ask: Omit<PermissionRequest, 'requestId'>; resultFor: ResultFor }

type ResultFor = (verdict: Verdict) => object | Promise<object>

/** The turn that a request is from. */
export interface Circumstances {
  rights: Rights
  /** Whether the person wants to be asked about commands in the sandbox too. */
  asksAlways: boolean
  shell: CodexShell | undefined
  /** What settles a request where we have no sandbox. */
  rules?: Rules | undefined
}

const decision = ({ allow }: Verdict) => ({ decision: allow ? 'accept' : 'decline' })

/**
 * Codex asks alike about a command that is to leave the sandbox and one that it merely finds dangerous, such as
 * `rm -rf build`. Only the first comes with a reason, if the model gave one.
 */
function commandHandling(
  { itemId, command, cwd, reason }: RequestParams,
  { rights, asksAlways, shell, rules }: Circumstances,
): Handling {
  const [callId, line] = [itemId ?? '', command ?? reason ?? '']
  const shown = (text: string) => placed(text, cwd, rules?.cwd)
  const settled = (verdict: Verdict, resultFor: ResultFor = decision): Handling => ({ verdict, resultFor })
  if (!shell?.sandbox.covers(rights)) {
    const inner = CodexShell.commandIn(line.replace(' -lc ', ' -c ')) ?? line
    if (rights === 'read' && (reason || !onlyReads(inner))) return settled({ allow: false, reason: NOT_A_PLAIN_READER })
    if (rights === 'read' && !rules) return settled({ allow: true })
    // The rules read a command's paths from the agent's own directory.
    const isPlain = rules && !rules.sandbox && !reason && (cwd ?? rules.cwd) === rules.cwd
    const verdict = isPlain ? judge({ kind: 'shell', command: inner }, rights, rules) : undefined
    // In a person's own session, a reason is the only sign that it would leave Codex's own sandbox.
    const ask = reason && !rules ? aboutLeaving('shell', shown(line), undefined) : about('shell', shown(line))
    return verdict ? settled(verdict) : { ask, resultFor: decision }
  }
  const leave = async (verdict: Verdict) => {
    if (verdict.allow) await shell.runOutside(callId, line, cwd)
    return decision(verdict)
  }
  if (rights === 'write' && shell.isGranted(line)) return settled({ allow: true }, leave)
  if (!reason && shell.holdInside(callId, line)) {
    return asksAlways && rights === 'write'
      ? { ask: about('shell', shown(line)), resultFor: decision }
      : settled({ allow: true })
  }
  if (rights === 'read') return settled({ allow: false, reason: READ_ONLY_OUTSIDE })
  const written = CodexShell.commandIn(line) ?? line
  return { ask: aboutLeaving('shell', written, shell.sandbox, shown(written)), resultFor: leave }
}

export function handlingOf(
  method: string,
  params: RequestParams,
  change: FileChange | undefined,
  turn: Circumstances,
): Handling | undefined {
  if (method === 'item/commandExecution/requestApproval') return commandHandling(params, turn)
  const { rules, rights, asksAlways } = turn
  if (method === 'item/fileChange/requestApproval' && rules && !rules.sandbox && !asksAlways) {
    const verdict = judge({ kind: 'edit', paths: pathsOf(change?.changes ?? []) }, rights, rules)
    if (verdict) return { verdict, resultFor: decision }
  }
  const handling = otherHandling(method, params, change)
  const wouldWrite = method === 'item/fileChange/requestApproval' || method === 'item/permissions/requestApproval'
  if (turn.rights === 'write' || !wouldWrite || !handling || !('ask' in handling)) return handling
  return { verdict: { allow: false, reason: READ_ONLY_REASON }, resultFor: handling.resultFor }
}

function deedOf({ kind }: FileChange['changes'][number]): string {
  if (kind?.move_path) return `Move to ${kind.move_path}: `
  return { add: 'Write: ', delete: 'Delete: ' }[kind?.type ?? ''] ?? ''
}

function otherHandling(method: string, params: RequestParams, change: FileChange | undefined): Handling | undefined {
  switch (method) {
    case 'item/fileChange/requestApproval': {
      // The request holds no diff; the item that came before it does.
      const changes = change?.changes ?? []
      const detail = changes.map((one) => `${deedOf(one)}${diffOf([one])}`).join('\n')
      const paths = pathsOf(changes)
      return { ask: { ...about('edit', paths.join(', ')), detail, paths }, resultFor: decision }
    }

    case 'item/permissions/requestApproval':
      return {
        ask: about('permissions', params.permissions),
        resultFor: ({ allow }) => ({ permissions: allow ? params.permissions : {}, scope: 'turn' }),
      }

    case 'mcpServer/elicitation/request': {
      const resultFor = ({ allow }: { allow: boolean }) => ({
        action: allow ? 'accept' : 'decline',
        content: {},
        _meta: null,
      })
      if (params._meta?.codex_approval_kind !== 'mcp_tool_call') return { result: resultFor({ allow: false }) }
      return { ask: about(`${params.serverName}.${params._meta.tool_name}`, params._meta.tool_params), resultFor }
    }

    case 'item/tool/requestUserInput': {
      const asked = params.questions ?? []
      const questions = asked.map(({ question, options }) => ({ question, options: options ?? [], multiSelect: false }))
      const resultFor = (verdict: Verdict) => {
        const answerTo = (index: number) => (verdict.allow ? (verdict.answers?.[index] ?? []) : [verdict.reason])
        return { answers: Object.fromEntries(asked.map(({ id }, index) => [id, { answers: answerTo(index) }])) }
      }
      return {
        ask: { ...about('question', questions.map(({ question }) => question).join('\n')), questions },
        resultFor,
      }
    }

    default:
      return undefined
  }
}
