// Loaded into a hub, it writes down when each program that the hub starts begins and ends.
const { subscribe } = require('node:diagnostics_channel')
const { appendFileSync } = require('node:fs')
const { join } = require('node:path')

subscribe('child_process', ({ process: child }) => {
  const from = Date.now()
  child.once('exit', () => {
    const line = JSON.stringify({ program: child.spawnfile, from, to: Date.now() })
    appendFileSync(join(process.env.HOME, 'programs.jsonl'), `${line}\n`)
  })
})
