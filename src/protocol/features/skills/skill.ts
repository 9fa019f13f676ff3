import { z } from 'zod'
import { Time } from '../../core/fields.ts'
import { Problem, Whose } from '../memory/memory.ts'

export const SkillScope = z.enum(['project', 'agent', 'global', 'bundled', 'plugin'])

export const Skill = z.object({
  name: z.string(),
  scope: SkillScope,
  path: z.string().describe('Its SKILL.md'),
  namespace: z.string().nullable(),
  description: z.string(),
  uses: z.int(),
  lastUsedAt: Time.nullable(),
  stale: z.boolean(),
  avoided: z.boolean(),
})

export const SkillList = z.object({ skills: z.array(Skill), problems: z.array(Problem) })

export const SkillsCall = z.object({
  kind: z.literal('skills'),
  of: Whose,
  request: z.discriminatedUnion('action', [
    z.object({ action: z.enum(['list', 'reload']) }),
    z.object({ action: z.literal('show'), name: z.string() }),
  ]),
})

export type SkillScope = z.infer<typeof SkillScope>
export type Skill = z.infer<typeof Skill>
export type SkillList = z.infer<typeof SkillList>
export type SkillsCall = z.infer<typeof SkillsCall>
