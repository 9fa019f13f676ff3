import { z } from 'zod'
import { Id } from '../../core/fields.ts'
import { ofOwnersAndAgents, operation, repeatable, TEAM } from '../../core/operation.ts'
import { whose } from '../memory/index.ts'
import { Skill, SkillList } from './skill.ts'

export const operations = {
  'skills.list': ofOwnersAndAgents(repeatable('List the skills in force, and their problems', TEAM, whose, SkillList)),
  'skills.show': operation(
    'Resolve the name of a skill, and give its text',
    TEAM,
    { ...whose, name: Id },
    Skill.extend({ text: z.string() }),
  ),
  'skills.reload': ofOwnersAndAgents(
    operation("Have that runner's sessions take up changed skills at their next wake", TEAM, whose, SkillList),
  ),
}
