// A preference that is missed costs a person one command. One that is wrongly kept misleads every agent from then on.
// So a sentence has to say by its own form that it lasts, and any sign of doubt drops it.

const either = (words: string) => `(?:${words.trim().split(/\s+/).join('|').replaceAll('_', ' ')})`
export const pattern = (source: string) => new RegExp(source, 'iu')

const VERB = either(`
  add address allow amend annotate answer apply ask assume attach avoid base branch build bump call catch change check choose
  cite clean clear close comment commit confirm create declare default delete deploy describe disable do document double-check drop edit enable
  end ensure escape explain export favou?r finish fix follow force force-push format give go guess handle hard-?code ignore
  import include indent install introduce keep label leave let link lint list log lowercase make mark mention merge mock modify name
  open pass pick pin place post prefer prefix print publish pull push put quote read rebase refer rely remove rename reply report
  request respond return review rewrite run sanitize save send set share ship show sign skip sort speak spell split squash
  start stick store suggest summari[sz]e swallow tag talk target tell test think throw touch treat type type-?check update upgrade
  use validate verify wait work wrap write be`)
/** A rule about anything else is more likely a requirement of the task at hand. */
const WORK = either(`
  commits commit_messages prs pull_requests pr_titles branches branch_names tests migrations comments docs code answers
  replies secrets dependencies imports functions`)
const MUST = either('should must need_to have_to are_to')
const ONWARD = either(`
  from_now_on from_here_on(?:_out)? going_forward moving_forward henceforth in_(?:the_)?future as_a_(?:general_)?rule
  for_(?:all_)?future_\\w+ for_the_future in_all_future_\\w+`)
const HABITUAL = either('by_default in_general generally')
const SETTING = `(?:(?:in|for|on|when|whenever|before|after|with|if) [^,]{2,80}, )?`
const SOFTENER = `(?:(?:please|pls|plz|(?:can|could) you|make sure (?:to|you|that you)|be sure to|remember to|try to|i(?: want|'d like| would like| need| expect) you to) )*`
const ORDER = `${SOFTENER}(?:(?:you|we) (?:${MUST} )?|let's )?(?:(?:always|never|only|don't|do not|not) )?(?:${VERB}|stop \\w+ing)\\b`

export const LASTING = [
  `^${SETTING}${SOFTENER}(?:(?:you|we) ${MUST} |let's )?(?:always|never(?:,? ever)?|only ever|(?:don't|do not) ever),? ${VERB}\\b.{2}`,
  `^${SETTING}(?:we|i) (?:always|never|only ever) (?:use|write|run|commit|push|squash|rebase|deploy|merge|pin|name|keep|put) `,
  `^(?:all |our |new )*${WORK} (?:must|should) (?:always|never) (?!fail|have \\w+(?:ed|en)\\b)\\w`,
  `^(?:please,? )?${ONWARD}[,:]? ${SETTING}(?:${ORDER}|no |(?:all|every) .* (?:must|should|needs?|go(?:es)?) |i (?:want|prefer) )`,
  `^(?:please,? )?${HABITUAL}[,:]? ${ORDER}(?! the | going)`,
  `^(?:${ORDER}|i(?:'d| would) (?:prefer|like) |i want ).{2,} ${ONWARD}(?:,? please)?$`,
  `^${ORDER}.{2,}, (?:always|ever)$`,
  `^${SETTING}(?:i|we) (?:(?:always|really|generally|strongly|much|usually) )?prefer (?!not to$|not to say|(?:we|you|if|to (?:wait|merge|ship|go|talk|stop))\\b|option|the (?!.+ over )|\\w+'s |\\w+day\\b|yours?\\b|mine|[a-d\\d]\\b)\\S`,
  `^(?:please )?prefer .{2,} (?:over|to|instead of|rather than) \\S`,
  `^i (?:always|never) want (?!to )\\S`,
  `^our (?:\\w+ )?(?:convention|rule|policy) is(?: to|:) ${ORDER}`,
  `^we use \\S+(?: here)?,? (?:and )?(?:never|not) \\S+$`,
  `^my (?:\\w+ )?preference is (?!option|the (?:first|second|last|former|latter))`,
  `^(?:whenever|every time|each time) you (?!finish the )${VERB} [^,]{2,80}, ${ORDER}`,
  // The commonest forms in some other languages.
  `^(?:por favor,? )?(?:(?:siempre|sempre|nunca) (?:usa|use|uses|utiliza|utilices|escribe|escreva|ejecuta|hagas|haz|responde|responda|faça)|(?:usa|use|utiliza|escribe|responde) (?:siempre|sempre)|(?:a partir de (?:ahora|agora)|de ahora en adelante),? (?:no )?(?:usa|use|uses|escribe|responde)) `,
  `^(?:(?:utilise|écris|réponds|lance)z? toujours|n'utilisez? jamais|ne (?:fais|pousse|modifie) jamais|(?:désormais|dorénavant|à partir de maintenant),? (?:utilise|écris|réponds)z?) `,
  `^(?:bitte )?(?:(?:verwende|benutze|nutze|schreibe?|antworte) (?:bitte )?(?:immer|nie|niemals|ab jetzt)|(?:immer|niemals|ab jetzt|ab sofort) .{2,60} (?:verwenden|benutzen|nutzen|schreiben)$)`,
  String.raw`^(?:пожалуйста,? )?(?:всегда|никогда не|впредь|отныне) \p{L}+(?:й|и|йте|ите) `,
  '^请?(?:(?:以后|今后|从现在(?:开始|起))[，,]?请?(?:都|一律|总是|不要|别|使用|用)|始终(?:使用|用)|总是使用|永远不要).{2}',
  '^(?:今後は|これからは|常に).{2,}(?:ください|して|使って|こと)$',
].map(pattern)

export const DOUBTS = [
  // It is bound to the moment, or to a thing that only this conversation knows.
  String.raw`\b(?:for now|right now|just (?:now|once|for)|today|tonight|tomorrow|yesterday|until|till|temporarily|at the moment|for the (?:moment|time being|rest of|next|demo)|next (?:week|month|year)|this time|meanwhile|during the|any ?more)\b`,
  String.raw`\b(?:this|these|those)\b(?! (?:repo|repository|project|codebase|team|monorepo|company|machine)\b)`,
  String.raw`\b(?:that|it|them|one|so|again)$|\bthat (?:one|way|again|file|function|approach|version)\b|(?<!use \S+ |from )\bhere\b|\b(?:above|below)$|#\d`,
  String.raw`^(?:\S+ ){1,3}(?:it|that|them)\b(?<!(?:sure|ensure|check|verify|confirm) that|keep it)|\bline \d|\bthe (?:current|following)\b`,
  // It describes, wonders, reports or jokes.
  String.raw`\b(?:maybe|perhaps|might|probably|i think|i guess|not sure|kidding|jk|lol|haha|said|says|told|used to|(?:was|were) (?:the|a|my|our))\b|/s$`,
  String.raw`\bbut (?:it|then|now|i|we|still)\b|\b(?:is|was) (?:bad|good|wrong|terrible) advice\b|\bnever say never\b|\blet (?:me|you) down\b`,
  // Its "always" or "never" is part of a name or a saying, or its subject is left out.
  String.raw`^(?:always|never) (?:\S+ ){1,2}(?:is|was|are|were|has|doesn't|isn't) (?<!(?:that|what|which|who|it|sure|there) \S+ )`,
  String.raw`\b(?:run (?:out|into)|give up|open to|be (?:the same|happy|glad)|they say|the saying|could go wrong)\b`,
  // It is output or code.
  String.raw`[{};]$|=>|\w\(\) \{|\d\d:\d\d:\d\d|\.\w+:\d|\t|\|.*\|`,
].map(pattern)

// "Never return null" has the form of a preference, and may only be a requirement of a task. Its subject tells which.

/** It says in so many words that it outlasts the task. */
export const OUTLASTS = pattern(
  String.raw`\b(?:${ONWARD}|remember|in general|(?:whenever|every time|each time) you|(?:this|our|any|every|all)(?: \w+)? (?:repo|repositor|project|codebase|team)\w*)\b`,
)

const CRAFT = either(`
  commit\\w* push\\w* rebas\\w+ squash\\w* branch(?:es)? prs? pull_requests? git ci changelog tests? lint\\w* formatter type-?check\\w*
  comments? docstrings? docs documentation type_hints indent\\w* tabs spaces semicolons quotes spelling emojis? dependenc\\w+
  package\\w* secrets code replies answers you your me ask`)

/** It is about how the work is done, or names a tool to do it with. */
export const OF_THE_CRAFT = pattern(
  String.raw`\b${CRAFT}\b|\b(?:use|run) (?!the |an? )\S|\b(?:reply|answer|respond|write) in \w|\bprefer \S+ (?:over|to) `,
)

/** It is about what a program does. */
export const OF_THE_PRODUCT = pattern(
  String.raw`^(?:if|when) (?:the|an?|it|there)\b|^(?:in|for) (?:the |\w+[_.(])|^by default\b|\b(?:show|to (?:\S+ )?users|response|field|button|page|endpoint)\b|\b(?:for|in) the \w|\breturn (?:an? |\d)`,
)

const TASK = either(`
  add build change clean_up convert create debug delete extend fix generate implement investigate make migrate move port
  refactor remove rename replace rewrite update write (?:i|we)_(?:need|want)_an? there(?:'s|_is)_a_bug`)

/** It asks for something to be made or changed. */
export const SETS_A_TASK = pattern(
  String.raw`^(?:(?:please|now|can you|could you|let's) )*${TASK}\b|^the .+ (?:needs|should|must|crashes|fails)\b`,
)
