import { z } from 'zod'
import { event } from '../../core/event.ts'
import { Id, Text, Words } from '../../core/fields.ts'
import { Done, HOSTS, internal, OWNERS, operation, quick, TEAM } from '../../core/operation.ts'
import { Dispatcher, DispatcherSetup, Subject, Watch, WatchChannels, WatchEvent } from './watch.ts'

const RUNNERS = ['runner'] as const
const project = Id.describe("The project's name")
const revision = z.int().describe('As it was read. If the watch has moved on since, nothing happens')

export const operations = {
  'dispatchers.ensure': operation(
    "Make a project's dispatcher, or bring its settings up to date",
    OWNERS,
    {
      root: Text.min(1).max(4096),
      name: Id,
      setup: DispatcherSetup,
      on: Id.optional().describe('The name of the runner that has `root`'),
    },
    Dispatcher,
  ),
  'dispatchers.command': operation(
    'Carry out commands as the dispatcher takes them by DM: all of them, or none',
    TEAM,
    { project, text: Words.max(10_000) },
    z.object({ reply: z.string(), watches: z.array(Watch) }),
  ),
  'dispatchers.work': internal.quick(
    "List the calling runner's dispatchers, with their watches and cursors",
    RUNNERS,
    {},
    z.array(
      Dispatcher.extend({
        watches: z.array(Watch.extend({ cursor: z.json(), revision: z.int(), failures: z.int() })),
      }),
    ),
  ),
  'dispatchers.configure': internal.quick(
    "Pass on a change in the project's settings, as its dispatcher's runner",
    RUNNERS,
    { project, setup: DispatcherSetup },
    Done,
  ),
  'watches.add': quick(
    "Watch something; again, to add channels or have it looked at now. A workflow's driver gets the events as commands",
    HOSTS,
    { project, subject: Subject, channels: WatchChannels.default([]) },
    Watch,
  ),
  'watches.remove': quick('Stop watching something, if it is watched', HOSTS, { project, subject: Subject }, Done),
  'watches.list': quick('List watches', TEAM, { project: project.optional() }, z.array(Watch)),
  'watches.report': internal.quick(
    "Post a watch's events and move its cursor, in one transaction",
    RUNNERS,
    {
      id: Id,
      revision,
      cursor: z.json(),
      events: z.array(WatchEvent).max(1000),
      issues: z.array(z.int().positive()).max(100).describe('The issues whose channels it goes to'),
    },
    z.object({ accepted: z.boolean() }),
  ),
  'watches.fail': internal.quick(
    'Record that a poll failed',
    RUNNERS,
    { id: Id, revision, error: Text.max(1000) },
    Done,
  ),
}

const watch = { project: z.string(), watchId: z.string() }

export const events = [event('watch.added', watch), event('watch.removed', watch)]
