import { createHash } from 'node:crypto'
import * as fs from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { HostileDirectory } from './hostile.ts'
import { gitOutside } from './outside.ts'
import { type Place, recordOf } from './places.ts'

const OBJECT_FILE = /^objects\/([0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/[\w-]+\.(pack|idx))$/
const LARGE_FILE = /^lfs\/objects\/([0-9a-f]{2})\/([0-9a-f]{2})\/\1\2[0-9a-f]{60}$/
/** A pack for each turn would slow the user's repository down, so a small one is unpacked. */
const UNPACKED_BYTES = 1024 * 1024
const FATAL = 128

/** A directory of ours where git can look at an agent's objects and index, and at nothing else that the agent wrote. */
export class Quarantine {
  readonly #place: Place
  readonly #path: string

  private constructor(place: Place) {
    this.#place = place
    this.#path = recordOf(place.root, 'quarantine')
  }

  /** Call it inside `exclusively`. */
  static async with<T>(place: Place, use: (quarantine: Quarantine) => Promise<T>): Promise<T> {
    const quarantine = new Quarantine(place)
    const clear = () => fs.rmSync(quarantine.#path, { recursive: true, force: true })
    clear()
    try {
      for (const name of ['objects/info', 'objects/pack', 'empty']) {
        fs.mkdirSync(quarantine.#at(name), { recursive: true })
      }
      fs.writeFileSync(quarantine.#at('objects/info/alternates'), `${join(place.common, 'objects')}\n`)
      return await use(quarantine)
    } finally {
      clear()
    }
  }

  addObjects(inside: HostileDirectory): void {
    for (const name of inside.files('objects').filter((path) => OBJECT_FILE.test(path))) {
      fs.mkdirSync(dirname(this.#at(name)), { recursive: true })
      inside.link(name, this.#at(name))
    }
  }

  /** What an index has staged; or null if it has conflicts, or is no index. */
  async treeOf(index: Buffer): Promise<string | null> {
    fs.writeFileSync(this.#at('index'), index)
    const env = { ...this.#objects(), GIT_INDEX_FILE: this.#at('index'), GIT_WORK_TREE: this.#at('empty') }
    return (await gitOutside(this.#place, ['write-tree', '--missing-ok'], { env, allow: [FATAL] })) || null
  }

  /** Runs git on the user's index with an empty directory for a worktree, so that it touches no file of the real one. */
  async withNoFiles(args: string[]): Promise<void> {
    await gitOutside(this.#place, args, { env: { GIT_WORK_TREE: this.#at('empty') } })
  }

  /** Copies into the user's repository what these objects need, if git finds all of it sound. `known` is there already. */
  async admit(wanted: string[], known: string | null): Promise<void> {
    const input = [...wanted, ...(known ? [`^${known}`, `^${known}^{tree}`] : []), ''].join('\n')
    const packing = ['pack-objects', '--revs', '--local', '--non-empty', '--quiet', '--missing=allow-promisor']
    const names = await gitOutside(this.#place, [...packing, this.#at('new')], { input, env: this.#objects() })
    for (const name of names.split('\n').filter(Boolean)) await this.#admitPack(name)
    // An object that was filed under a false name has arrived under its true one, so it is missed here.
    const walk = ['rev-list', '--objects', '--quiet', '--missing=allow-promisor', '--stdin', '--not', '--all']
    await gitOutside(this.#place, walk, { input })
  }

  async #admitPack(name: string): Promise<void> {
    const [pack, index] = [this.#at(`new-${name}.pack`), this.#at('checked.idx')]
    await gitOutside(this.#place, ['index-pack', '--fsck-objects', '-o', index, pack])
    if (fs.statSync(pack).size <= UNPACKED_BYTES) {
      await gitOutside(this.#place, ['unpack-objects', '-q'], { input: fs.readFileSync(pack) })
    } else {
      const target = join(this.#place.common, 'objects', 'pack', `pack-${name}`)
      install(pack, `${target}.pack`)
      install(index, `${target}.idx`)
    }
    fs.rmSync(index)
  }

  /** Git LFS keeps content beside git's objects, each file named by its digest. A push needs them. */
  admitLargeFiles(inside: HostileDirectory): void {
    for (const name of inside.files('lfs/objects').filter((path) => LARGE_FILE.test(path))) {
      const target = join(this.#place.common, name)
      if (fs.existsSync(target)) continue
      const digest = inside.open(name, (file) => copyDigesting(file, this.#at('large')))
      if (digest === basename(name)) install(this.#at('large'), target)
    }
  }

  #objects() {
    return { GIT_OBJECT_DIRECTORY: this.#at('objects') }
  }

  #at(name: string): string {
    return join(this.#path, name)
  }
}

/** The repository may be on another disk, and must never see half a file. */
function install(source: string, target: string): void {
  const draft = join(dirname(target), `tmp_${process.pid}_${basename(target)}.part`)
  fs.mkdirSync(dirname(target), { recursive: true })
  fs.copyFileSync(source, draft, fs.constants.COPYFILE_FICLONE)
  fs.renameSync(draft, target)
}

function copyDigesting(file: number, target: string): string {
  const [hash, chunk] = [createHash('sha256'), Buffer.allocUnsafe(1024 * 1024)]
  fs.writeFileSync(target, '')
  for (let size = fs.readSync(file, chunk); size > 0; size = fs.readSync(file, chunk)) {
    hash.update(chunk.subarray(0, size))
    fs.appendFileSync(target, chunk.subarray(0, size))
  }
  return hash.digest('hex')
}
