import { taskOperations } from './tasks.ts'

export const knowledgeOperations = { ...taskOperations }
