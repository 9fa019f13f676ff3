import { defineConfig } from 'vitest/config'

// Timeouts only end a test that hangs. They are generous, so that a slow machine fails none.
const poll = { timeout: 60_000, interval: 25 }

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        // No harness and no build.
        test: {
          name: 'unit',
          include: [
            'test/{protocol,store,hub,gateways,config,workspace,runner,memory,skills,forges,workflows,room,tui,release}/**/*.test.ts',
          ],
          testTimeout: 180_000,
          expect: { poll },
        },
      },
      {
        // The hub's and the gateways' tests once more, and those that need a shared store.
        test: {
          name: 'postgres',
          include: ['test/{hub,gateways,postgres}/**/*.test.ts'],
          globalSetup: 'test/support/postgres-setup.ts',
          setupFiles: 'test/support/postgres-needed.ts',
          testTimeout: 300_000,
          expect: { poll },
        },
      },
      {
        // The built command and the real harnesses, with a scripted model.
        test: {
          name: 'team',
          include: ['test/{harness,team,web}/**/*.test.ts'],
          testTimeout: 300_000,
          hookTimeout: 60_000,
          expect: { poll },
        },
      },
      {
        // Installs from the package registry, so `npm test` leaves it out.
        test: { name: 'install', include: ['test/install/*.test.ts'], testTimeout: 1_500_000, expect: { poll } },
      },
    ],
  },
})
