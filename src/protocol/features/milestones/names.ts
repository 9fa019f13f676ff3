import { projectNames } from '../../core/project-names.ts'
import type { MilestoneSetup } from './milestone.ts'

export function milestoneNames({ project, repo, dispatcher }: Pick<MilestoneSetup, 'project' | 'repo' | 'dispatcher'>) {
  const isOwnRepo = !dispatcher.multiRepo && repo?.toLowerCase() === dispatcher.repo?.toLowerCase()
  return { ...projectNames(project, isOwnRepo ? null : repo), service: `${project}-milestone` }
}

export type MilestoneNames = ReturnType<typeof milestoneNames>
