import { HubList } from '../client/hub-list.ts'
import { type KnownHub, provenAgent } from '../client/proven-agent.ts'
import type { Home } from '../config/home.ts'
import { readTextFile } from '../config/text-file.ts'
import { writePrivateFile } from '../lib/private-file.ts'
import { readHubAddress } from './hub-address.ts'

/**
 * The hubs at these addresses, for sending `token` to. An address of this home's own hub leads only to a process that
 * proves to be that hub: while it is down, anyone can listen there.
 */
export function hubListOf(home: Home, urls: string | readonly string[], token: string): HubList {
  const own = readHubAddress(home)
  // A hub with a certificate needs no other proof, and one of an earlier version can give none.
  if (own && !own.publicKey) return new HubList(urls)
  // With any other credential, an address that the hub once had may by now be a tunnel to another team's.
  const isOwn = (url: string) => url === own?.url || (wasHubs(home, url) && isHomesCredential(home, token))
  return new HubList(urls, (url) => (isOwn(url) ? provenAgent(() => findOwn(home)) : undefined))
}

/** Outlasts the hub, since settings can name its address when it is down. */
export function rememberAddresses(home: Home, urls: string[]): void {
  writePrivateFile(home.lastAddresses, urls.map((url) => `${placeOf(url)}\n`).join(''))
}

/** One of the credentials that this home's hub made, if every address is of that hub or has one of its names. */
export function homeCredentialFor(home: Home, file: string, urls: readonly string[]): string | undefined {
  const own = readHubAddress(home)
  const isOwn = (url: string) => (own && placeOf(url) === placeOf(own.url)) || isRemembered(home, url)
  return urls.every(isOwn) ? readTextFile(file)?.trim() : undefined
}

function wasHubs(home: Home, url: string): boolean {
  return url.startsWith('http:') && isRemembered(home, url)
}

function isRemembered(home: Home, url: string): boolean {
  return (readTextFile(home.lastAddresses) ?? '').split('\n').includes(placeOf(url))
}

/** The same for each way of spelling a port on loopback. */
function placeOf(url: string): string {
  return new URL(url).origin.replace(/\/\/(localhost|\[::1\])(?=:|$)/, '//127.0.0.1')
}

function isHomesCredential({ ownerCredential, runnerCredential }: Home, token: string): boolean {
  return [ownerCredential, runnerCredential].some((file) => readTextFile(file)?.trim() === token)
}

function findOwn(home: Home): KnownHub {
  const own = readHubAddress(home)
  if (own?.publicKey) return { url: own.url, publicKey: own.publicKey }
  throw new Error(own ? `it is now at ${own.url}` : "this home's hub is not running")
}
