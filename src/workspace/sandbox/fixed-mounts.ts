// A mount keeps a path from being removed or renamed only for processes in a namespace that has the mount. A command could
// open its workspace, move to a mount namespace of its own, and replace a locked path from there. This seccomp filter
// keeps it in the one that it has. Claude Code has such a filter of its own. Codex and the sandbox runtime have none.

interface Calls {
  /** How the kernel names the architecture to a filter. */
  architecture: number
  clone: number
  unshare: number
  setns: number
}

export const CALLS: Partial<Record<NodeJS.Architecture, Calls>> = {
  x64: { architecture: 0xc000003e, clone: 56, unshare: 272, setns: 308 },
  arm64: { architecture: 0xc00000b7, clone: 220, unshare: 97, setns: 268 },
}
/** A filter cannot read its flags. Programs that are told it is missing use `clone`. */
const CLONE3 = 435
/** Set in the calls of x86's other 64-bit interface. */
const X32 = 0x40000000
const NEW_MOUNTS = 0x20000
/** Every flag that `unshare` had in Linux 6, less NEW_MOUNTS. A browser's own sandbox needs some. */
const HARMLESS = 0x7e050f80

const [LOAD, IF_EQUAL, IF_ANY_BIT, RETURN] = [0x20, 0x15, 0x45, 0x06]
/** Where a filter finds the parts of a call. */
const AT = { number: 0, architecture: 4, flags: 16, highFlags: 20 }
const [ALLOWED, NOT_PERMITTED, NO_SUCH_CALL] = [0x7fff0000, 0x50001, 0x50026]

type Label = 'call' | 'clone' | 'allowed' | 'refused' | 'missing'
/** A test goes on to the next step, unless it names a label for the way that it came out. */
type Step = [code: number, value: number, jumps?: { yes?: Label; no?: Label }]

function stepsFor({ architecture, clone, unshare, setns }: Calls): Record<Label, Step[]> {
  return {
    call: [
      [LOAD, AT.architecture],
      [IF_EQUAL, architecture, { no: 'missing' }],
      [LOAD, AT.number],
      [IF_ANY_BIT, X32, { yes: 'missing' }],
      [IF_EQUAL, CLONE3, { yes: 'missing' }],
      [IF_EQUAL, setns, { yes: 'refused' }],
      [IF_EQUAL, clone, { yes: 'clone' }],
      [IF_EQUAL, unshare, { no: 'allowed' }],
      [LOAD, AT.highFlags],
      [IF_EQUAL, 0, { no: 'refused' }],
      [LOAD, AT.flags],
      [IF_ANY_BIT, ~HARMLESS >>> 0, { yes: 'refused', no: 'allowed' }],
    ],
    clone: [
      [LOAD, AT.flags],
      [IF_ANY_BIT, NEW_MOUNTS, { yes: 'refused' }],
    ],
    allowed: [[RETURN, ALLOWED]],
    refused: [[RETURN, NOT_PERMITTED]],
    missing: [[RETURN, NO_SUCH_CALL]],
  }
}

function assemble(blocks: Record<Label, Step[]>): Buffer {
  const steps = Object.values(blocks).flat()
  const instructions = steps.map(([code, value, jumps], at) => {
    const distance = (label?: Label) => (label ? steps.indexOf(blocks[label][0] as Step) - at - 1 : 0)
    const instruction = Buffer.from([code, 0, distance(jumps?.yes), distance(jumps?.no), 0, 0, 0, 0])
    instruction.writeUInt32LE(value, 4)
    return instruction
  })
  return Buffer.concat(instructions)
}

/** A line for bash that sets the array `_fixed_mounts` to options for bubblewrap. Root needs no new namespace to unmount. */
export function fixedMountsLine(): string {
  const calls = CALLS[process.arch]
  if (!calls) return '_fixed_mounts=()'
  const bytes = assemble(stepsFor(calls)).toString('hex').replace(/../g, '\\x$&')
  return `exec {_filter}< <(printf '${bytes}'); _fixed_mounts=(--cap-drop CAP_SYS_ADMIN --seccomp "$_filter")`
}
