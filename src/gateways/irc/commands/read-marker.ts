import { hasCode } from '../../../protocol/core/errors.ts'
import { Failure, inIrcWords } from '../numerics.ts'
import { sayMarker } from '../replies.ts'
import { timeIn } from './chathistory.ts'
import { addressOfTarget, type Commands } from './command.ts'

export const markerCommands: Commands = {
  MARKREAD: {
    async run(connection, { params: [target, selector] }) {
      if (!target) throw new Failure('MARKREAD', 'NEED_MORE_PARAMS', 'Missing parameters')
      const through = selector === undefined ? undefined : timeIn(selector)
      if (selector !== undefined && !through)
        throw new Failure('MARKREAD', 'INVALID_PARAMS', selector, 'That is no valid timestamp')
      const address = addressOfTarget(target)
      const none = () => new Failure('MARKREAD', 'INVALID_PARAMS', target, 'No such channel or nick')
      if (target.includes(',')) throw none()
      // Clients ask for every window that they have open, and one whose channel or nick is gone just has no marker.
      const marking = connection.call('conversations.mark', { in: address, through }).catch((error: unknown) => {
        if (through || !hasCode(error, 'not_found')) throw error
        return { at: null }
      })
      const { at } = await inIrcWords(marking, { not_found: none, invalid_input: none })
      await connection.showOwnDoings()
      sayMarker(connection, address, at)
    },
  },
}
