import { namesOf } from '../../../workspace/git/renames.ts'
import type { RunnerFeature } from '../../core/feature.ts'

/** Gives a file's earlier names, so that the decisions about it are found after a rename. */
export const decisions: RunnerFeature = { calls: { renames: ({ cwd, path }) => namesOf(cwd, path) } }
