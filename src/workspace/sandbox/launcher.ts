import { fileURLToPath } from 'node:url'
import { shellWord } from '../../lib/text.ts'

/** What the launcher reads from a sandbox's directory before each command. */
export interface Limits {
  hidden: string[]
  writable: string[]
  locked: string[]
  withheld: string[]
  hook?: HookLimits | undefined
  proxy?: { port: number; socket: string } | undefined
  prelude?: string | undefined
  bwrap?: string | undefined
  /** A program to run the command through, inside the sandbox. */
  landlock?: string | undefined
  /** A PATH on which no agent can have put a program. */
  path: string
}

/** What changes for a hook in the person's checkout: it may write their git directory, less these parts. */
export interface HookLimits {
  writable: string
  directories: string[]
  files: string[]
  /** It can be neither locked nor left: git fails on an empty one, and follows any other. */
  forbidden: string
}

export const LIMITS_FILE = 'limits.json'

/** It is compiled even when we are not. */
const PROGRAM = fileURLToPath(new URL('../../../dist/workspace/sandbox/launch.js', import.meta.url))

/** A script that runs its arguments in the sandbox. The user's NODE_OPTIONS could name a file of the workspace. */
export function launcherText(directory: string): string {
  const command = [process.execPath, PROGRAM, directory].map(shellWord).join(' ')
  return `#!/bin/sh\nBULLPEN_NODE_OPTIONS=$NODE_OPTIONS NODE_OPTIONS= exec ${command} "$@"\n`
}
