import { BullpenError, type ErrorCode } from '../../protocol/core/errors.ts'

/** The numeric replies that we send, by their names in the Modern IRC specification less RPL_ and ERR_. */
export const NUMERICS = {
  WELCOME: '001',
  YOURHOST: '002',
  CREATED: '003',
  MYINFO: '004',
  ISUPPORT: '005',
  UMODEIS: '221',
  LUSERCLIENT: '251',
  LUSERUNKNOWN: '253',
  LUSERCHANNELS: '254',
  LUSERME: '255',
  LOCALUSERS: '265',
  GLOBALUSERS: '266',
  AWAY: '301',
  USERHOST: '302',
  ISON: '303',
  UNAWAY: '305',
  NOWAWAY: '306',
  WHOISUSER: '311',
  WHOISSERVER: '312',
  ENDOFWHO: '315',
  ENDOFWHOIS: '318',
  WHOISCHANNELS: '319',
  WHOISSPECIAL: '320',
  LISTSTART: '321',
  LIST: '322',
  LISTEND: '323',
  CHANNELMODEIS: '324',
  CREATIONTIME: '329',
  WHOISACCOUNT: '330',
  NOTOPIC: '331',
  TOPIC: '332',
  TOPICWHOTIME: '333',
  WHOISBOT: '335',
  INVITING: '341',
  ENDOFINVITELIST: '337',
  VERSION: '351',
  WHOREPLY: '352',
  NAMREPLY: '353',
  WHOSPCRPL: '354',
  ENDOFNAMES: '366',
  ENDOFBANLIST: '368',
  MOTD: '372',
  MOTDSTART: '375',
  ENDOFMOTD: '376',
  TIME: '391',
  UNKNOWNERROR: '400',
  NOSUCHNICK: '401',
  NOSUCHCHANNEL: '403',
  CANNOTSENDTOCHAN: '404',
  TOOMANYTARGETS: '407',
  NOORIGIN: '409',
  INVALIDCAPCMD: '410',
  NORECIPIENT: '411',
  NOTEXTTOSEND: '412',
  INPUTTOOLONG: '417',
  UNKNOWNCOMMAND: '421',
  NONICKNAMEGIVEN: '431',
  ERRONEUSNICKNAME: '432',
  NICKNAMEINUSE: '433',
  USERNOTINCHANNEL: '441',
  NOTONCHANNEL: '442',
  USERONCHANNEL: '443',
  NOTREGISTERED: '451',
  NEEDMOREPARAMS: '461',
  ALREADYREGISTERED: '462',
  PASSWDMISMATCH: '464',
  UNKNOWNMODE: '472',
  BADCHANMASK: '476',
  CHANOPRIVSNEEDED: '482',
  UMODEUNKNOWNFLAG: '501',
  USERSDONTMATCH: '502',
  LOGGEDIN: '900',
  SASLSUCCESS: '903',
  SASLFAIL: '904',
  SASLTOOLONG: '905',
  SASLABORTED: '906',
  SASLALREADY: '907',
  SASLMECHS: '908',
} as const

export type Numeric = keyof typeof NUMERICS

/** Ends a command with an error numeric. */
export class Refusal extends Error {
  readonly numeric: Numeric
  readonly params: string[]

  constructor(numeric: Numeric, ...params: string[]) {
    super(numeric)
    this.numeric = numeric
    this.params = params
  }
}

/** Ends a command with an IRCv3 standard reply: FAIL, the command, a code, then any context and a description. */
export class Failure extends Error {
  readonly params: string[]

  constructor(command: string, code: string, ...rest: string[]) {
    super(code)
    this.params = [command, code, ...rest]
  }
}

/** What to refuse with, for some of the hub's errors. */
export type IrcWords = Partial<Record<ErrorCode, (error: BullpenError) => Error>>

export function inIrcWords<T>(call: Promise<T>, words: IrcWords): Promise<T> {
  return call.catch((error: unknown) => {
    throw (error instanceof BullpenError && words[error.code]?.(error)) || error
  })
}
