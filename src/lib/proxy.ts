type Env = Record<string, string | undefined>

/** Python's httpx fails on an address in brackets, so that spelling is for our own requests alone. */
const LOOPBACK = ['localhost', '.localhost', '127.0.0.1', '::1']

export function hasProxy(env: Env): boolean {
  return Object.entries(env).some(([name, value]) => value && /^(https?|all)_proxy$/i.test(name))
}

/** The hosts that are reached directly: those that the person has listed, and this machine. */
export function bypassed({ NO_PROXY, no_proxy }: Env): string {
  const listed = [NO_PROXY, no_proxy].flatMap((hosts) => hosts?.split(/[,\s]+/) ?? []).filter(Boolean)
  return listed.includes('*') ? '*' : [...new Set([...listed, ...LOOPBACK])].join(',')
}

/** Node's `fetch` ignores the proxy variables by itself. This holds for the whole process. */
export async function fetchThroughProxy(env: Env): Promise<void> {
  if (!hasProxy(env)) return
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici')
  const address = (name: string) => (env[name] || env[name.toUpperCase()])?.replace(/^(?!\w+:\/\/)(?=.)/, 'http://')
  const proxies = { httpProxy: address('http_proxy') ?? '', httpsProxy: address('https_proxy') ?? '' }
  setGlobalDispatcher(new EnvHttpProxyAgent({ ...proxies, noProxy: bypassed(env).replace(/::1$/, '$&,[$&]') }))
}
