import { operations } from '../../../protocol/features/skills/index.ts'
import type { SkillsCall } from '../../../protocol/features/skills/skill.ts'
import type { Output } from '../../../protocol/operations.ts'
import type { Feature } from '../../core/feature.ts'
import { callHost } from '../../core/hosts/calls.ts'
import type { Call } from '../../core/scope.ts'
import { locate, type Named } from '../memory/whose.ts'

export const skills: Feature<typeof operations> = {
  operations: {
    'skills.list': (call, named) => askSkills(call, 'skills.list', named, { action: 'list' }),
    'skills.show': (call, input) => askSkills(call, 'skills.show', input, { action: 'show', name: input.name }),
    'skills.reload': (call, named) => askSkills(call, 'skills.reload', named, { action: 'reload' }),
  },
}

async function askSkills<N extends keyof typeof operations>(
  call: Call,
  name: N,
  named: Named,
  request: SkillsCall['request'],
) {
  const { of, host } = await locate(call.read(), call.caller, named)
  return operations[name].output.parse(await callHost(call, host, { kind: 'skills', of, request })) as Output<N>
}
