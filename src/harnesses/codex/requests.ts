import { about } from '../describe.ts'
import type { PermissionRequest, Verdict } from '../harness.ts'
import { pathsOf } from './describe.ts'
import type { Item, RequestParams } from './wire.ts'

export type FileChange = Extract<Item, { type: 'fileChange' }>

/** What to do about a request from Codex: answer at once, or ask someone and answer with their verdict. */
export type Handling =
  { result: object } | { ask: Omit<PermissionRequest, 'requestId'>; resultFor(verdict: Verdict): object }

export function handlingOf(
  method: string,
  params: RequestParams,
  change: FileChange | undefined,
): Handling | undefined {
  const decision = ({ allow }: Verdict) => ({ decision: allow ? 'accept' : 'decline' })
  switch (method) {
    case 'item/commandExecution/requestApproval':
      return { ask: about('shell', params.command ?? params.reason ?? ''), resultFor: decision }

    case 'item/fileChange/requestApproval': {
      // The request holds no diff; the item that came before it does.
      const changes = change?.changes ?? []
      const detail = changes.map(({ path, diff }) => `${path}\n${diff}`).join('\n')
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
