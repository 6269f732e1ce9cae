// Recognises messages such as "Got it, thanks!", which say only that another was read.
import { foldText } from "./words.ts";

/** An acknowledgement needs one of these. "Yes" and "no" are answers, so they are not listed. */
const RECEIPTS = `ok+|okay|okey|okie|kk|alright|all right|got it|gotcha|got that|noted|a note of (?:it|that)|understood|understand|i see
|thanks?|thx|cheers|appreciated?|you'?re welcome|you are welcome|you're very welcome|no problem|no worries|my pleasure
|any ?time|will do|on it|saved|remember(?:ed)?|in mind|roger that|copy that|acknowledged|good to know|makes sense|sounds good
|sure thing|(?:happy|glad) (?:to|i could) help|let me know|h+m+|a+h+a?|o+h+|(?:ha){2,}h?|lol
|danke(?:schön)?|dank|verstanden|notiert|gemerkt|merken?|gespeichert|alles klar|in ordnung|erledigt|gerne?|gern geschehen|kein problem
|gut zu wissen|bedankt|dankjewel|begrepen|genoteerd|onthouden|onthoud|graag gedaan|oké|is goed
|merci|d'accord|noté|compris|entendu|de rien|ça marche|retiens|avec plaisir
|gracias|entendido|entiendo|anotado|apuntado|de acuerdo|de nada|listo|recordaré|en cuenta|tomo nota
|obrigad[oa]|entendi|valeu|combinado|grazie|capito|ricevuto|annotato|segnato|va bene|d'accordo|prego|fatto|ricorderò
|tack|takk?|okej|uppfattat|noterat|notert|noteret|forstået|forstått|kiitos|selvä|okei|ymmärrän
|dzięki|dziękuję|rozumiem|zanotowan[eo]|zapamiętam|děkuji|díky|rozumím|köszönöm|köszi|rendben|értem|mulțumesc|am înțeles
|tamam(?:dır)?|anladım|anlaşıldı|teşekkür(?:ler)?|sağ ?ol|not aldım|not ettim|rica ederim|ευχαριστώ|εντάξει|κατάλαβα
|спасибо|понял[аи]?|понятно|ясно|принято|записал[аи]?|запомнил[аи]?|запомню|ладно|ок|окей|пожалуйста|дякую|зрозуміло
|شكرا|حسنا|تمام|فهمت|תודה|הבנתי|בסדר|धन्यवाद|शुक्रिया|ठीक है|समझ गय[ाी]|terima kasih|oke|mengerti|dicatat|cảm ơn`;

/** In scripts without spaces, a message is made of these alone. */
const UNSPACED = `好的|好吧|收到|我?明白了?|我?知道了|了解(?:しました|です)?|我?记[住下]了|我?記[住下]了|已记录|谢谢[你您]?|謝謝[你您]?|不客气|不客氣|没问题|沒問題|嗯+
|[わ分]かりました|[わ分]かった|承知(?:いた)?しました|かしこまりました|ありがとう(?:ございま(?:す|した))?|どういたしまして|覚えておきます|覚えました|なるほど
|알겠(?:습니다|어요?)|감사합니다|고마워요?|고맙습니다|기억할게요|기억하겠습니다|ขอบคุณ|รับทราบ|เข้าใจแล้ว|โอเค|ครับ|ค่ะ`;

/** By themselves these can answer "How was it?" or "Shall I book it?". */
const APPROVALS = `great|good|fine|perfect|nice|cool|awesome|excellent|wonderful|lovely|sure|certainly|of course|absolutely|done|vale
|super|prima|gut|perfekt|klar|goed|parfait|bien|perfecto|perfeito|perfetto|genial|claro|certo|bene|bra|dobrze|jasne
|хорошо|отлично|好`;

/** Filler words that an acknowledgement may also contain. */
const PADDING = `i|i'll|i've|i'm|will|have|it|it's|that|that's|this|you|a lot|and|so|very|much|many|all|is|now|again|then
|duly|made|make|keep|bear|just|really|for (?:that|sharing|letting me know|telling me)|for (?:the|your) (?:update|info|information|help)
|for (?:the future|later|next time)|if (?:you need|there's|there is) (?:anything|help)(?: else)?|(?:is there )?anything else
|(?:i can|can i) help(?: you)?(?: with)?|ich|mir|das|es|habe?|ist|werde|vielen|schön|sehr|dir|für die info|ik|heb|het|dat|zal|je|wel
|c'est|le|j'ai|beaucoup|très|lo|he|tendré|muchas|muy|muito|mille|ho|så|mycket|mange|tusen|paljon|bardzo|çok|ederim
|я|это|большое|جزيلا|बहुत|はい|네`;

const MAX_LENGTH = 120;
const RECEIPT = buildPhrasePattern(RECEIPTS);
const APPROVAL = buildPhrasePattern(APPROVALS);
const PAD = buildPhrasePattern(PADDING);
const UNSPACED_RECEIPT = new RegExp(alternatives(UNSPACED), "gu");
const ADDRESSEE = /, \p{Lu}\p{Ll}+(?=[.!]|$)/u;
const GESTURE = /[👍👌🙏✅✔🙂😊]/gu;

type Kind = "receipt" | "approval";

/**
 * `receipt` if a text says nothing at all. `approval` if it is only "Great!", "OK" or the like, which says something
 * as the answer to a question.
 */
export function acknowledgementIn({ role, text }: { role: string; text: string }): Kind | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  // The user's "Thanks, Tuesday" answers something. The assistant's "Got it, Ana" does not.
  if (role !== "user" && ADDRESSEE.test(text) && classify(text.replace(ADDRESSEE, "")) === "receipt")
    return "receipt";
  return classify(text);
}

function classify(text: string): Kind | undefined {
  const folded = foldText(text);
  const withoutReceipts = folded.replace(RECEIPT, " ").replace(UNSPACED_RECEIPT, " ");
  const rest = withoutReceipts.replace(APPROVAL, " ").replace(GESTURE, " ");
  if (rest === folded || /[\p{L}\p{N}\p{Emoji_Presentation}]/u.test(rest.replace(PAD, " "))) return undefined;
  return withoutReceipts === folded || /^\W*ok(?:ay)?\W*$/.test(folded) ? "approval" : "receipt";
}

/** The longest first, so that "is goed" is not taken for "is". Groups in a list must not be nested. */
function alternatives(list: string): string {
  const phrases = foldText(list)
    .replaceAll("\n", "")
    .split(/\|(?![^(]*\))/);
  return phrases.sort((a, b) => b.length - a.length).join("|");
}

function buildPhrasePattern(list: string): RegExp {
  return new RegExp(String.raw`(?<![\p{L}\p{M}'])(?:${alternatives(list)})(?![\p{L}\p{M}'])`, "gu");
}
