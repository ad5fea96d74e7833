/* number_scale.c: the words that multiply a number, in the web's larger languages.
 *
 * A word that is also a unit, such as "m", counts only next to a currency. */
#include "text/number.h"
#include "text/regex.h"

#define GAP "[\\s\\p{Cf}]*+"
#define WORD_END "(?![\\p{L}\\p{M}])"
#define CURRENCY "(?:\\p{Sc}|(?-i:[A-Z]{3}|Rs|Rp|RM|kr|zł|Kč)" WORD_END ")"
#define ALSO_A_UNIT "(?:m|mm|mi|md|mds|b|t|l|cr|tr)"

/* Each of these may take an ending, or be written together with the next word. */
#define STEMS                                                                                                                                       \
    "hundred|thousand|tausend|tusen|tusind|tuhat|duizend|tysi[ąę]c|tisíc|"                                                                       \
    "mill?i(?:on|ón|ar)|mill[oó]n|milh[ãõ]|milj[oa]|mily[oa]|milli[óá]|"                                                                      \
    "bill?i?[oóã]n|bilh[ãõ]|bilj[oa]|trill?i?[oó]n|trilh[ãõ]|trily|lakh|crore|"                                                              \
    "тыс|тис|хиляд|милли(?:он|ард)|мили(?:он|ард)|мільйон|мільярд|триллион|трильйон|"   \
    "χιλιάδ|εκατομ|δισεκατ|مليون|ملايين|مليار|میلیون|میلیارد|هزار|מיליון|מיליארד|" \
    "हज\\x{93c}?ार|ह\\x{95b}ार|लाख|करोड|करो\\x{95c}|হাজার|লাখ|কোটি|พัน|หมื่น|แสน|ล้าน|백만|조원"

#define WORDS                                                                                                    \
    "k|(?-i:M|B)|bn|mn|tn|trn|mln|mld|bln|mio|mia|mrd|mil|mill|mille|mila|miles[ ]de|bi|tsd|"                    \
    "tys|tis|ezer|mii|bin|lacs?|ribu|rb|juta|jt|nghìn|ngàn|triệu|tỷ|tỉ|[tm]kr|mdkr|"                     \
    "(?-i:[kKMT](?:EUR|USD|GBP|CHF|SEK|NOK|DKK|PLN))|млн|млрд|трлн|хил|к|χιλ|εκατ|δισ|" \
    "ألف|الف|آلاف|אלף|אלפים|अरब|조|백"

bool creel__has_scale_word(creel__span text)
{
    static const char pattern[] =
        "(?i)\\d" GAP "(?:" STEMS "|(?:" WORDS ")" WORD_END "|" ALSO_A_UNIT GAP CURRENCY ")|"
        "(?:(?<!\\p{L})|(?=\\p{Sc}))" CURRENCY "[^\\p{L}\\d]*+\\d[^\\p{L}]*+" ALSO_A_UNIT WORD_END;
    creel__arena arena = {0};
    const char *error;
    bool found = creel__regex_search(&arena, pattern, text, NULL, &error) || error;

    creel__arena_clear(&arena);
    return found;
}
