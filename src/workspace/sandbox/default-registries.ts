import { kept } from '../../lib/maps.ts'
import { type Env, execute } from '../exec/exec.ts'

/** Each prints where its package manager downloads from when no setting says otherwise. */
const QUESTIONS = [
  ['npm', 'config', 'get', 'registry'],
  ['yarn', 'config', 'get', 'registry'],
  ['go', 'env', 'GOPROXY'],
  [
    'python3',
    '-I',
    '-c',
    'from pip._internal.models.index import PyPI as p; print(p.simple_url, "https://" + p.file_storage_domain)',
  ],
]
const PATIENCE_SECONDS = 10

const answers = new Map<string, Promise<URL[]>>()

/** Asks the package managers themselves, outside any project, and once for as long as this process lives. */
export function defaultRegistries(env: Env): Promise<URL[]> {
  const key = `${env.HOME}\0${env.PATH}`
  return kept(answers, key, async () => (await Promise.all(QUESTIONS.map((question) => ask(question, env)))).flat())
}

async function ask([program = '', ...args]: string[], env: Env): Promise<URL[]> {
  const offline = { ...env, COREPACK_ENABLE_NETWORK: '0', GOTOOLCHAIN: 'local', npm_config_update_notifier: 'false' }
  const outcome = await execute(program, args, { cwd: '/', env: offline, timeoutSeconds: PATIENCE_SECONDS }).catch(
    () => undefined,
  )
  const addresses = outcome?.code === 0 ? (outcome.stdout.match(/https?:\/\/[^\s,|]+/g) ?? []) : []
  return addresses.filter((address) => URL.canParse(address)).map((address) => new URL(address))
}
