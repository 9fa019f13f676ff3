import { defineConfig } from 'vitest/config'

// Timeouts only end a test that hangs. They are generous, so that a slow machine fails none.
const poll = { timeout: 60_000, interval: 25 }
// Clean-up gets as long as the test: removing an installed package is slow on a busy disk.
const within = (ms: number) => ({ testTimeout: ms, hookTimeout: ms, expect: { poll } })

// Where `isolate` is off, files share their modules: a test undoes what it changes in one, and support code has no hooks.
export default defineConfig({
  test: {
    // More than there are cores on a small machine: much of a test's time is spent waiting for another process.
    maxWorkers: 3,
    coverage: {
      provider: 'custom',
      customProviderModule: 'test/coverage/index.ts',
      include: ['src/**/*.{ts,tsx}'],
      reporter: ['text-summary', 'html', 'json-summary'],
      thresholds: { lines: 85, branches: 75 },
    },
    projects: [
      {
        // The rules and the gateways, on SQLite.
        test: {
          name: 'unit',
          include: ['test/{protocol,store,hub,gateways,cli,config,runner,skills,ui-model}/**/*.test.ts'],
          isolate: false,
          ...within(180_000),
        },
      },
      {
        // What runs git and other programs, but no harness.
        test: {
          name: 'integration',
          include: ['test/{workspace,memory,forges,workflows,tui,release}/**/*.test.ts'],
          ...within(300_000),
        },
      },
      {
        // The hub's and the gateways' tests once more, and those that need a shared store.
        test: {
          name: 'postgres',
          include: ['test/{hub,gateways,postgres}/**/*.test.ts'],
          isolate: false,
          globalSetup: 'test/support/postgres-setup.ts',
          setupFiles: 'test/support/postgres-needed.ts',
          ...within(300_000),
        },
      },
      {
        // The built command and the real harnesses, with a scripted model.
        test: {
          name: 'team',
          include: ['test/{harness,team,web}/**/*.test.ts'],
          isolate: false,
          ...within(300_000),
          // Each look is a request or a process, which takes time from what is being waited for.
          expect: { poll: { ...poll, interval: 100 } },
        },
      },
      {
        // Installs from the package registry, so `npm test` leaves it out.
        test: { name: 'install', include: ['test/install/*.test.ts'], ...within(1_500_000) },
      },
    ],
  },
})
