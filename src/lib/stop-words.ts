/** Words that say nothing about a subject, without accents. Ranking copes with the languages that are not here. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  [
    'a about after again all also am an and any are as at be because been before being both but by can could did do does',
    'doing done each for from get got had has have he hello her here hi him his how i if in into is it its just let like',
    'll make may me might more most much must my need needs no nor not now of off ok on once one only or other our out over',
    'own please re s same see shall she should so some such t than thank thanks that the their them then there these they',
    'thing things this those through to too under until up us use used uses using ve very want was way we were what when',
    'where whether which while who why will with would yes you your',
    'aber als auch auf aus bei bitte das dass dem den der des die ein eine einen einer es fur ich im ist mit nach nicht',
    'oder sich sie sind und vom von vor wie wir wird zu zum zur',
    'al como con de del el en esta este favor la las lo los para por que se su un una y',
    'au aux avec ce dans du est et il je le les ne nous pas pour qui sont sur une vous',
    'che da di dos e em gli nao o per um uma het een niet van voor',
    'а в во все да для до же за и из или как к мы на не но о он от по при с так то у что это я пожалуиста',
  ]
    .join(' ')
    .split(' '),
)
