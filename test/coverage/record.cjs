// Preloaded into every Node process of an offline world. If that is the built command, it saves what ran.
const { randomUUID } = require('node:crypto')
const { existsSync, realpathSync, renameSync, writeFileSync } = require('node:fs')
const { Session } = require('node:inspector')
const { join } = require('node:path')
const { pathToFileURL } = require('node:url')

const DIST = join(__dirname, '../../dist/')
const program = process.argv[1] ?? ''

if (existsSync(program) && realpathSync(program).startsWith(DIST)) {
  const session = new Session()
  session.connect()
  session.post('Profiler.enable')
  session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true })
  process.on('exit', () => session.post('Profiler.takePreciseCoverage', (_, { result }) => save(result)))
}

function save(scripts) {
  const file = join(__dirname, '../../coverage/built', randomUUID())
  const prefix = pathToFileURL(DIST).href
  writeFileSync(file, JSON.stringify(scripts.filter(({ url }) => url.startsWith(prefix))))
  renameSync(file, `${file}.json`)
}
