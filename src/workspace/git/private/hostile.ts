import { randomUUID } from 'node:crypto'
import * as fs from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { systemCode } from '../../../protocol/core/errors.ts'
import { OPEN_FILES } from '../../opened.ts'
import { stampFrom } from '../../stamps.ts'

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = fs.constants
const NOT_THERE = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'EMLINK', 'ENXIO', 'ENAMETOOLONG'])
const MAX_BYTES = 500 * 1024 * 1024

/** A directory that an agent may be changing at this moment. No link in it is followed, and only plain files are read. */
export class HostileDirectory {
  readonly #path: string

  constructor(path: string) {
    this.#path = path
  }

  read(name: string): Buffer | undefined {
    return this.open(name, (file, size) => {
      if (size > MAX_BYTES) throw new Error(`${join(this.#path, name)} is too large to read.`)
      const bytes = Buffer.allocUnsafe(size)
      return bytes.subarray(0, fs.readSync(file, bytes, 0, size, 0))
    })
  }

  text(name: string): string {
    return this.read(name)?.toString() ?? ''
  }

  open<T>(name: string, use: (file: number, size: number) => T): T | undefined {
    return this.#at(name, false, (path) =>
      // Without O_NONBLOCK a named pipe would never open.
      opened(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, (file) => {
        const stats = fs.fstatSync(file)
        return stats.isFile() ? use(file, stats.size) : undefined
      }),
    )
  }

  stamp(name: string): string {
    return stampFrom(this.#at(name, false, (path) => fs.lstatSync(path, { bigint: true, throwIfNoEntry: false })))
  }

  /** The plain files under a directory, by their paths from the top. */
  files(name: string): string[] {
    const entries = within(this.#path, partsOf(name), false, (path) => fs.readdirSync(path, { withFileTypes: true }))
    return (entries ?? []).flatMap((entry) => {
      const path = `${name}/${entry.name}`
      if (entry.isDirectory()) return this.files(path)
      return entry.isFile() ? path : []
    })
  }

  /** Gives a file a second name in a directory of ours. The agent can still change what is in it. */
  link(name: string, target: string): void {
    this.#at(name, false, (path) => {
      if (!fs.lstatSync(path).isFile()) return
      try {
        fs.linkSync(path, target)
      } catch {
        // Some file systems have no hard links.
        fs.writeFileSync(target, this.read(name) ?? '', { flag: 'wx' })
      }
      if (!fs.lstatSync(target).isFile()) fs.unlinkSync(target)
    })
  }

  write(name: string, content: string | Buffer, { mode = 0o644, modifiedSeconds = 0 } = {}): void {
    this.#at(name, true, (path) => {
      // Git passes over a name with this ending among its refs.
      const draft = join(dirname(path), `${randomUUID()}.lock`)
      const file = fs.openSync(draft, 'wx', mode)
      try {
        fs.writeFileSync(file, content)
        if (modifiedSeconds) fs.futimesSync(file, modifiedSeconds, modifiedSeconds)
      } finally {
        fs.closeSync(file)
      }
      if (fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) removeAll(path)
      fs.renameSync(draft, path)
    })
  }

  makeDirectory(name: string): void {
    within(this.#path, partsOf(name), true, () => undefined)
  }

  remove(name: string): void {
    this.#at(name, false, removeAll)
  }

  destroy(): void {
    removeAll(this.#path)
  }

  #at<T>(name: string, make: boolean, use: (path: string) => T): T | undefined {
    return within(this.#path, partsOf(name).slice(0, -1), make, (path) => use(join(path, basename(name))))
  }
}

function partsOf(name: string): string[] {
  const parts = name.split('/')
  if (parts.some((part) => /^\.{0,2}$/.test(part))) throw new Error(`"${name}" is not a path inside a git directory.`)
  return parts
}

/** Goes down one directory at a time. With `make`, whatever stands where a directory should is replaced by one. */
function within<T>(path: string, parts: string[], make: boolean, use: (path: string) => T): T | undefined {
  try {
    if (make && !fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) {
      removeAll(path)
      fs.mkdirSync(path)
    }
    return opened(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, (directory) => {
      const here = OPEN_FILES ? `${OPEN_FILES}/${directory}` : path
      const [next, ...rest] = parts
      return next === undefined ? use(here) : within(join(here, next), rest, make, use)
    })
  } catch (error) {
    if (!make && NOT_THERE.has(systemCode(error) ?? '')) return undefined
    throw error
  }
}

function opened<T>(path: string, flags: number, use: (file: number) => T): T {
  const file = fs.openSync(path, flags)
  try {
    return use(file)
  } finally {
    fs.closeSync(file)
  }
}

/** Node's own would follow a link that took a directory's place while it worked. */
function removeAll(path: string): void {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false })
  if (!stats) return
  if (stats.isDirectory()) {
    within(path, [], false, (here) => {
      for (const name of fs.readdirSync(here)) removeAll(join(here, name))
    })
    fs.rmdirSync(path)
  } else fs.unlinkSync(path)
}
