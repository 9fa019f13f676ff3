import { setMaxListeners } from 'node:events'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Shell } from '../src/cli/shell/shell.ts'
import { thisMachine } from '../src/cli/tui/machine.ts'
import { createClient } from '../src/client/index.ts'
import { prepareHome } from '../src/config/home.ts'
import { Hub } from '../src/hub/core/hub.ts'
import { FEATURES } from '../src/hub/features.ts'
import { Settings } from '../src/protocol/settings.ts'
import { openStore } from '../src/store/open.ts'
import { LiveTeam } from '../src/ui/model/live-team.ts'
import { MAIN, startProgram } from '../test/support/command.ts'
import { memoryScreen } from '../test/support/screen.ts'
import { type Figure, timeRatio } from './figures.ts'
import { fill } from './fill.ts'

const SIZES = [100_000, 1000]
const WARM_UP_SAMPLES = 5
const SAMPLES = 25
/** `fill` puts three messages in four into #team. */
const SHARE = 3 / 4

/** Each sample is another person's first look at the channel, with all of it unread. */
export async function tui(): Promise<Figure[]> {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'bullpen-bench-')))
  const teams: Team[] = []
  try {
    for (const size of SIZES) teams.push(await teamOf(join(directory, `${size}`), size))
    const samples = teams.map(() => [] as Opening[])
    for (let sample = 0; sample < WARM_UP_SAMPLES + SAMPLES; sample++) {
      for (const [index, team] of teams.entries()) samples[index].push(await open(team, team.tokens[sample]))
    }
    const figure = (measure: string, time: keyof Opening) => {
      const [large, small] = samples.map((all) => all.slice(WARM_UP_SAMPLES).map((one) => one[time]))
      return timeRatio(`${measure}: a channel of 100,000 messages against one of 1,000`, large, small, 2)
    }
    return [
      figure("Connecting and loading both UIs' state", 'loadedMs'),
      figure("Connecting and drawing the terminal UI's first full screen", 'drawnMs'),
    ]
  } finally {
    for (const { hub } of teams) await hub.stop()
    rmSync(directory, { recursive: true, force: true })
  }
}

type Team = Awaited<ReturnType<typeof teamOf>>
type Opening = Awaited<ReturnType<typeof open>>

async function teamOf(root: string, messages: number) {
  const shell = new Shell({ HOME: root, BULLPEN_HOME: root }, false, [])
  prepareHome(shell.home)
  const tokens = await addReaders(shell.home.store)
  await fill(shell.home.store, undefined, Math.ceil(messages / SHARE))
  const serve = [process.execPath, MAIN, 'serve', '--port', '0', '--irc-port', '0', '--no-runner']
  return { shell, tokens, hub: await startProgram(serve, { env: shell.env }) }
}

async function addReaders(path: string): Promise<string[]> {
  const settings = Settings.parse({})
  const store = await openStore(path, settings)
  const hub = await Hub.open({ store, settings, features: FEATURES, log: console })
  const owner = await hub.authenticate(await hub.localCredential({ role: 'owner', name: 'alice', token: undefined }))
  const tokens: string[] = []
  for (let reader = 0; reader < WARM_UP_SAMPLES + SAMPLES; reader++) {
    const { name, token } = await hub.call(owner, 'members.create', { name: `reader${reader}`, kind: 'human' })
    await hub.call(owner, 'channels.join', { channel: '#team', member: name })
    tokens.push(token)
  }
  await hub.close()
  await store.close()
  return tokens
}

async function open({ shell, hub }: Team, token: string) {
  const { createUi } = await import('../src/ui/tui/index.ts')
  const { screen, painted, text } = memoryScreen()
  const machine = thisMachine(shell, shell.home.root)
  const started = performance.now()
  const live = new LiveTeam(createClient({ url: hub.url, token }))
  setMaxListeners(0, live.closed)
  await live.ready
  if (live.snapshot().unread['#team'] !== 1000) throw new Error('The channel is not unread.')
  await live.history.open('#team')
  const loadedMs = performance.now() - started
  const ui = createUi(live, machine, screen)
  const ended = ui.run('#team')
  while (!text().includes('broke test')) await painted()
  const drawnMs = performance.now() - started
  ui.exit()
  await ended
  live.close()
  return { loadedMs, drawnMs }
}
