import v8 from '@vitest/coverage-v8'

export default { ...v8, getProvider: async () => new (await import('./provider.ts')).Provider() }
