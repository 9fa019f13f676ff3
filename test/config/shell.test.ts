import { expect, onTestFinished, test, vi } from 'vitest'
import { Shell } from '../../src/cli/shell/shell.ts'
import { pause } from '../../src/lib/signals.ts'
import { BullpenError } from '../../src/protocol/core/errors.ts'

function printedTo(stream: NodeJS.WriteStream) {
  const write = vi.spyOn(stream, 'write').mockReturnValue(true)
  onTestFinished(() => write.mockRestore())
  return () => write.mock.calls.map(([text]) => text)
}

test('short work is silent, and long work shows progress on stderr until it ends', async () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const stderr = printedTo(process.stderr)
  const shell = new Shell({}, true, [])
  void shell.during('Stopping', pause(1000))
  void shell.during('Starting', pause(15_000))
  await vi.advanceTimersByTimeAsync(60_000)
  expect(stderr()).toEqual(['Starting… 2 s\n', 'Starting… 12 s\n'])
})

test('a failure after the result leaves stdout with one JSON value', () => {
  const [stdout, stderr] = [printedTo(process.stdout), printedTo(process.stderr)]
  const shell = new Shell({}, true, [])
  shell.printJson({ pid: 1 })
  shell.fail(new BullpenError('unauthorized', 'Locked out.'))
  expect([stdout(), stderr()]).toEqual([['{"pid":1}\n'], ['Error: Locked out.\n']])
})
