/** Words that say little of what a text is about. None is a common English word of another meaning. */
export const STOP_WORDS = `a about after again all also am an and any are as at be because been before being both but by
can could d did do does doing during each for from had has have having he her here hers him his how i if in into is
it its just ll m many me might more most much my no nor not of off on once only or other our ours out over please re
s shall she should so some such t than that the their theirs them then there these they this those to too up us ve
very was we were what when where which while who whom whose why will with would you your yours
der das ein eine und ist ich mein meine wie wo wer nicht zu von
le la les un une de du des et est je mon ma mes que qui quel quelle ou
el los las una y es mi mis cual como donde en por para
и в во на с со к у о об не ли а но я мы ты вы он она они это что как где кто когда мой моя мое мои мою моего моей
меня мне какой какая какое какого по из за для
في من على إلى عن ما ماذا هل هو هي أنا أين متى كيف هذا هذه و
का की के को में से पर है हैं था थी और मैं मेरा मेरी मेरे मुझे क्या कौन कहाँ कब यह वह ने
的 了 是 在 我 你 他 她 它 们 吗 呢 吧 啊 和 也 都 就 这 那 哪 什 么 怎 个 一 有 不 很 谁 私 何
です ます すか した まし ません して てい いま ので のは から った って ない ですか 私の 私は は何 何で どこ はど こで
내 제 나 저 나는 저는 내가 제가 뭐 뭐야 무 무엇 어 어디 니다 습니 입니 에서 어요 세요`;
