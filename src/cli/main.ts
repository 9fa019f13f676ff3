#!/usr/bin/env node
import { run } from './program.ts'

// A reader that has had enough, such as `head`, is no reason to fail or to take a hub down.
process.stdout.on('error', () => undefined)
process.stderr.on('error', () => undefined)

process.exitCode = await run(process.argv.slice(2), process.env)
