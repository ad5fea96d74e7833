/* pager_words.c: what the links of a pager say and show, in many languages. */
#include "extract/auto/pager.h"

#include <creel/text.h>

enum {
    MAX_DIGITS = 6,
    MAX_ICON_NODES = 8,
    MAX_NAME_BYTES = 300
};

/* clang-format off */
#define NEXT                                                                                       \
    "(?:next|forward|n(?:ä|ae)chste[rs]?|weiter|vor(?:wärts)?|suiv(?:ante?s?)?|"                   \
    "sig(?:uientes?)?|pr[óo]xim[ao]s?|seguinte|següent|seguente|succ(?:essiv[aoei])?|"             \
    "prossim[ao]|avanti|avançar|volgende|verder|nästa|neste|næste|næsta|seuraavat?|järgmine|"      \
    "nākamā|kitas|następn[aey]|dalej|další|následující|ďalšia|ďalej|naslednja|naprej|"             \
    "sl[j]?edeća|dalje|következő|tovább|urm[ăa]to(?:area|r|rul)|înainte|sonraki|ileri|"            \
    "след(?:ующ\\w+|ваща?|ећа)?|далее|дальше|впер[её]д|наступна|далі|напред|επόμεν[ηοα]|"          \
    "التالي[ة]?|הבא|بعدی?|अगला|tiếp(?: theo)?|sau|berikut(?:nya)?|selanjutnya|seterusnya|"         \
    "ถัดไป|ต่อไป|次へ?|다음)"
#define PREVIOUS                                                                                   \
    "(?:prev(?:ious)?|zurück|vorherige[rs]?|pr[ée]c[ée]dente?s?|anterior(?:es)?|precedent[ei]|"    \
    "vorige|föregående|forrige|edelli(?:nen|set)|poprzedni[ae]?|předchozí|előző|önceki|назад|"     \
    "пред(?:ыдущ\\w+)?|попередн\\w+|sebelumnya|trước|前[へのに]?|이전)"
#define OLDER                                                                                      \
    "(?:older|earlier|ältere|oudere|äldre|ældre|eldre|starsze|starší) (?!" ONE ")\\w+|"            \
    "(?:entradas|articles|posts|postagens|publicações|articoli) (?:plus |mais |más |più |meno )?"  \
    "(?:antig|anc|vecchi|(?<=meno )recenti)\\w*|(?:過去の|以前の|古い)投稿|(?:较早|较旧|較舊|更早)的?文章"
#define PAGE                                                                                       \
    "(?:page|seite|p[aáà]gin[aă]|pag\\.?|sidan?|side|sivu|stro?a?n(?:a|ica)|stránka|oldal|sayfa|"  \
    "страница|сторінка|σελίδα|(?:ال)?صفح[ةه]|ה?עמוד|पृष्ठ|trang|halaman|หน้า|페이지|ページ)"
#define MANY "(?:" PAGE "|results|posts|entries|items|products|einträge|\\d+(?: \\w+)?)"
#define ONE                                                                                        \
    "(?:post|article|story|entry|thread|topic|product|item|image|photo|picture|video|slide|"       \
    "chapter|lesson|step|project|recipe|episode|event|month|week|day|year|comments?|beitrag|"      \
    "artikel|produkt|thema|bild|produit|sujet|art[ií]culo|artigo|articolo|entrada|pro?d[ou]c?t+o|" \
    "запись|статья|новость|тема|товар)\\b"

static const char says_next_page[] =
    "(?i)^\\W*(?:(?:(?:go to|show|view|zur|aller à la|ir a la|vai alla) )?(?:the )?"
    "(?:" NEXT "\\.? ?" MANY "|" MANY " ?" NEXT ")(?: of \\w+)?|"
    OLDER "|[下后後]一?[页頁]|次の?ページへ?|次の\\d+件\\w*)\\W*$";
static const char says_next[] = "(?i)^\\W*(?:" NEXT "|older|älter|mehr laden)\\W*$";
static const char says_previous[] =
    "(?i)^\\W*(?:" PREVIOUS "(?:\\.? ?" MANY ")?|" MANY " ?" PREVIOUS "|[上前]一?[页頁])\\W*$|"
    "^[\\[( ]*[<‹←❮◀«][\\]) ]*$";
static const char says_more[] =
    "(?i)^\\W*(?:(?:load|show|view|see) more(?: \\w+)?|more(?: \\w+)?(?: results| posts| items)?|"
    "mehr anzeigen|weitere \\w+(?: laden)?|(?:voir|afficher|charger) plus|"
    "(?:ver|cargar|carregar|mostrar) m[aá]i?s|(?:carica|mostra) altr[io]|meer laden|toon meer|"
    "pokaż więcej|(?:показать|загрузить) ещ[её]|もっと見る|加载更多|더 ?보기)\\W*$";
static const char is_arrow[] =
    "^[\\[( ]*(?:[>›→❯▶►▸〉＞⟩⇒➔➜➡⟶]|-+>|chevron_right|navigate_next|(?:keyboard_)?arrow_"
    "(?:right|forward)\\w*)[\\]) ]*$";
/* This leads to the last page as often as to the next. */
static const char is_double_arrow[] = "^[\\[( ]*(?:[»≫》]|> ?>|››)[\\]) ]*$";
static const char says_otherwise[] =
    "(?i)\\b(?:last|letzte|derni[eè]re?|[uú]ltim[ao]|laatste|ostatnia|последняя|конец|prev\\w*|"
    "first|newer|(?:older|" NEXT ") " ONE "|" ONE " " NEXT ")\\b|[末尾][页頁]|最後|마지막|"
    "下一[篇条章张個个]|次の(?:記事|商品|投稿)|다음 ?글";
static const char names_a_page[] =
    "(?i)^\\W*(?:(?:go ?to |zu |zur )?" PAGE "|第)\\W*(\\d+)\\W*[页頁]?$";
static const char points_on[] =
    "(?i)(?<![a-z])(?:(?:arrow|chevron|angle|caret|arr|icon)[-_]?(?:\\w+-)?(?:right|forward|r\\b)|"
    "right[-_]?(?:arrow|chevron|open)|next|suivant|weiter)";
/* clang-format on */

float creel__score_pager_words(const char *text)
{
    if (!*text)
        return 0;
    return creel_regex_test(text, says_next_page)    ? CREEL__SAYS_NEXT_PAGE
           : creel_regex_test(text, says_otherwise)  ? -CREEL__SAYS_NEXT_PAGE
           : creel_regex_test(text, says_next)       ? 2.5f
           : creel_regex_test(text, says_more)       ? 1.5f
           : creel_regex_test(text, is_arrow)        ? 1.5f
           : creel_regex_test(text, is_double_arrow) ? 1
                                                     : 0;
}

bool creel__says_earlier_posts(const char *text)
{
    return creel_regex_test(text, "(?i)^\\W*previous (?:posts|entries|articles|stories)\\W*$");
}

bool creel__says_previous(const char *text)
{
    return *text && (creel_regex_test(text, says_previous) || creel__says_earlier_posts(text));
}

bool creel__says_older(const char *text)
{
    return creel_regex_test(text, "(?i)^\\W*(?:" OLDER "|older|älter)\\W*$");
}

float creel__score_pager_icon(const xmlNode *link)
{
    static const char *const attributes[] = {"class", "src", "href", "data-icon"};
    const xmlNode *node = link;

    for (unsigned seen = 0; node && seen < MAX_ICON_NODES; seen++) {
        for (size_t i = 0; creel__is_element(node) && i < (seen ? CREEL__COUNT(attributes) : 1);
             i++) {
            const char *name = creel__attr_of(node, attributes[i]);

            if (!name || strnlen(name, MAX_NAME_BYTES) == MAX_NAME_BYTES)
                continue;
            name = strrchr(name, '/') ? strrchr(name, '/') : name;
            if (creel_regex_test(name, points_on))
                return strstr(name, "double") ? 1 : 1.5f;
        }
        node = creel__node_next(node, link);
    }
    return 0;
}

/* Moves past one digit, which may also be Arabic, Persian or of full width. -1 if there is none. */
static int take_digit(const char **at, const char *end)
{
    static const char *const zeros[] = {"0", "\u0660", "\u06f0", "\uff10"};

    for (size_t i = 0; i < CREEL__COUNT(zeros); i++) {
        size_t lead = strlen(zeros[i]) - 1;

        if ((size_t)(end - *at) <= lead || memcmp(*at, zeros[i], lead) != 0)
            continue;

        int digit = (uint8_t)(*at)[lead] - (uint8_t)zeros[i][lead];
        if (digit >= 0 && digit <= 9) {
            *at += lead + 1;
            return digit;
        }
    }
    return -1;
}

creel__shown_range creel__range_shown(creel__span text)
{
    long numbers[2] = {0};
    size_t which = 0, digits = 0;

    for (const char *at = text.data, *end = at + text.len; at < end;) {
        int digit = take_digit(&at, end);

        if (digit >= 0 && ++digits <= MAX_DIGITS) {
            numbers[which] = numbers[which] * 10 + digit;
        } else if (digit >= 0 || !strchr("[](),.|- \n\t\r\u00a0–", *at)) {
            return (creel__shown_range){0};
        } else {
            if (!which && digits && (*at == '-' || *at == *"–")) {
                which = 1;
                digits = 0;
            }
            at++;
        }
    }
    if (numbers[1] && numbers[1] < numbers[0])
        return (creel__shown_range){0};
    return (creel__shown_range){numbers[0], numbers[1] ? numbers[1] : numbers[0]};
}

creel__shown_range creel__range_labelled(const char *text)
{
    const char *number = strpbrk(text, "123456789") ? creel_regex(text, names_a_page) : NULL;

    return creel__range_shown(creel__span_of(number ? number : text));
}
