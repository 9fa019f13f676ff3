import { setFlagsFromString } from 'node:v8'

/**
 * Has V8 compile each function to machine code when it is first used. At the pace of a conversation, the code that a
 * message runs would otherwise stay in the interpreter for a long time. Call it once start-up is over, so that code which
 * runs only once costs no memory. Most flags are unsafe to change in a running process; these only choose when a
 * compiler that is already in use is called.
 */
export function compileEarly(): void {
  setFlagsFromString('--always-sparkplug')
  setFlagsFromString('--no-baseline-batch-compilation')
}
