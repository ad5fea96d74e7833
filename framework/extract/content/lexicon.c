/* lexicon.c: the words that pages use for their parts, and an automaton for each list.
 *
 * "ad" matches a whole word, "nav*" the start of one, and "*footer*" any part. A word ends where
 * the letters do, or where a capital follows a small letter. */
#include "extract/content/lexicon.h"

#include "text/ascii.h"

#include <assert.h>
#include <pthread.h>

static const char *const hint_words[HINT_COUNT] = {
    [HINT_BODY] = "*content* body *articlebody* *postbody* text prose markdown rte richtext "
                  "wysiwyg *storybody* inhalt* contenu* texte texto paragraph",
    [HINT_ARTICLE] = "article* artikel* post entry hentry story blog* beitrag* news",
    [HINT_MAIN] = "main* primary document docs doc",
    [HINT_NAVIGATION] = "nav* *navi* *menu* *breadcrumb* crumb* toc subnav topnav sidenav mainnav "
                        "toolbar skip* filter* facet* sort* dropdown* sitemap jump*",
    [HINT_HEADER] = "*header* masthead topbar banner head kopf*",
    [HINT_FOOTER] = "*footer* foot contentinfo copyright* colophon legal disclaimer* disclosure "
                    "imprint bottom",
    [HINT_SIDEBAR] = "*sidebar* aside side rail complementary secondary marginal*",
    [HINT_WIDGET] = "*widget* module box infobox",
    [HINT_RELATED] =
        "*related* recommend* similar* popular* trending recent* latest more also "
        "upsell* crosssell* suggest* teaser* outbrain taboola recirc* mostread "
        "readmore viewed yarpp bestseller* accessories breaking verwandt* relacionad* correlat*",
    [HINT_COMMENTS] = "comment comments commentlist commentform commentaire* comentario* "
                      "kommentar* disqus respond",
    [HINT_SHARING] = "*share* sharing *social* facebook twitter pinterest whatsapp follow* like "
                     "likes addthis shariff print rss",
    [HINT_ADVERT] = "ad ads advert* adsense adslot sponsor* promo* werbung anzeige dfp cta "
                    "affiliate* donat*",
    [HINT_SIGN_UP] = "*newsletter* subscri* signup signin login register paywall optin mailchimp "
                     "account",
    [HINT_OVERLAY] = "*cookie* consent* gdpr *modal* *popup* dialog overlay drawer offcanvas "
                     "tooltip* popover flyout onetrust alert notification*",
    [HINT_HIDDEN] = "hidden hide invisible sr visuallyhidden offscreen noscript nocontent noprint",
    [HINT_FORM] = "form search* input select checkbox",
    [HINT_CAPTION] = "*caption* credit* figure photo* image* img picture bild* gallery video*",
    [HINT_META] = "*meta* tag tags categor* topics keywords info stats count label badge* source",
    [HINT_AUTHOR] = "author* autor* auteur* byline* bio vcard writer* contributor* profile* user "
                    "username userinfo avatar signature creator",
    [HINT_DATE] = "date* *datum* time timestamp pubdate postdate published posted fecha created",
    [HINT_TITLE] = "*title* headline* heading* titel* name",
    [HINT_SUMMARY] =
        "desc description* summary excerpt intro* lead lede standfirst abstract "
        "subtitle subhead* dek hero overview chapo chapeau vorspann bajada entradilla perex",
    [HINT_CARD] = "card* item items tile* grid list listing* result* thumb* collection* feed",
    [HINT_SLIDER] = "*carousel* slide* swiper slick owl splide ticker marquee",
    [HINT_PRODUCT] = "*product* produkt* produit* pdp",
    [HINT_REVIEW] = "review* rating* testimonial* stars feedback vote*",
    [HINT_THREAD] = "message* thread* topic forum* reply replies answer* question discussion* "
                    "bbcode bb cooked",
    [HINT_PANEL] = "accordion* faq* tab tabs tabpanel collaps* spec specs specification* feature* "
                   "detail*",
    [HINT_BUTTON] = "btn* button* action* control* toggle*",
    [HINT_PAGER] = "*pagina* *pager* *paging* pagenav* pages pagelink* pagenum* pagebar",
    [HINT_PRICE] = "*price* pricing *preis* prix* precio* prezzo* preco* prijs* cena* pris amount "
                   "money cost",
    [HINT_QUOTE] = "quote* blockquote pullquote zitat",
    [HINT_QUESTIONS] = "faq* qa qna",
    [HINT_SMALL_PRINT] = "discl* legal footnote* fineprint terms policy signature notice*",
    [HINT_FORMER] = "old* was strike* *through* crossed compare* rrp msrp uvp original before "
                    "listprice wasprice retail previous",
    [HINT_CURRENT] = "current* active selected now special* final* sale saleprice actual* our* "
                     "new cur",
    [HINT_SURCHARGE] = "shipping delivery versand* saving* save unit installment* monthly "
                       "financ* fee deposit",
    [HINT_BASKET] = "cart minicart basket minibasket bag warenkorb",
    [HINT_SKU] = "sku* productid productcode artnr articlenumber",
    [HINT_STOCK] = "*stock* availab* soldout",
    [HINT_PUBLISHED] = "publish* pubdate posted postdate created publication",
    [HINT_MODIFIED] = "modif* update* edited lastmod",
    [HINT_NEXT] =
        "next* *nextpage* *pagenext* forward older weiter suivant siguiente proxim* volgende",
    [HINT_PREVIOUS] = "prev* back newer first",
    [HINT_LAST] = "last* end",
    [HINT_DISABLED] = "disabled inactive",
    [HINT_LEGEND] = "*caption* credit* legend* bildunterschrift cutline didascalia epigrafe",
    [HINT_LOGO] = "*logo* icon* avatar sprite emoji",
    [HINT_CALENDAR] = "*calendar* kalender datepicker",
    [HINT_BYLINE] = "author authors authorname autor auteur byline* writer fn username",
};

static const char *const cue_words[CUE_COUNT] = {
    [CUE_SHARING] = "share tweet facebook twitter instagram linkedin pinterest whatsapp follow "
                    "teilen folgen partager compartir compartilh* print drucken",
    [CUE_SIGN_UP] = "newsletter* subscri* sign login log register inbox abonn* anmeld* suscr* "
                    "password passwort donat* spende*",
    [CUE_LEGAL] = "cookie* copyright rights reserved privacy terms datenschutz* impressum "
                  "vorbehalten droits derechos javascript browser affiliate disclaimer akismet "
                  "advertisement anzeige werbung publicidad* sponsored",
    [CUE_RELATED] = "related read more also recommended popular next previous latest trending "
                    "weiterlesen mehr lesen auch lire aussi leia lee relacionad* similar click "
                    "like interessant* gelesen lesetipp* weitere leggi anche lees czytaj zobacz "
                    "mira mire viewed bought",
    [CUE_COMMENTS] = "comment comments reply replies responses kommentar* antwort* commentaire* "
                     "comentario* says sagt wrote",
    [CUE_CREDIT] = "photo photos foto* image images getty credit bild reuters afp dpa source "
                   "quelle reporting editing illustration screenshot",
    [CUE_POSTED] = "posted published updated ago tags tagged filed category categories author "
                   "autor* kategorie* schlagw* joined posts views min aktualisiert",
    [CUE_SHOP] = "cart basket checkout shipping wishlist buy stock price sale warenkorb returns",
    [CUE_CONTACT] = "contact email mail phone tel kontakt* telefon fax http https www com",
    [CUE_REVIEWS] = "review reviews rating* stars testimonial* customers verified helpful "
                    "bewert* kundenbewert* avis opiniones recensioni",
    [CUE_QUESTIONS] = "faq faqs frequently questions fragen preguntas",
    [CUE_DETAILS] = "description features specs specification* details overview highlights "
                    "ingredients materials dimensions included beschreibung* produktbeschreibung "
                    "zutaten eigenschaften descri* caract*",
    [CUE_READER] = "our us your please join support download app unser* uns jetzt hier here notre "
                   "nos nuestr* nosso* nostr*",
};

static const char *const genre_words[GENRE_COUNT] = {
    [GENRE_ARTICLE] = "article articles artikel news story stories post postid blog blogs",
    [GENRE_PRODUCT] = "product products produkt* produit* producto* pdp itm dp",
    [GENRE_THREAD] = ("forum* foro* thread* topic viewtopic showthread discuss* discourse "
                      "community questions question bulletin phpbb"),
    [GENRE_LISTING] = "archive category categories collection* tag search plp home paged",
};

enum {
    MAX_STATES = 2560,
    EDGE = 26, /* the symbol, after those of the letters, for the start or end of a word */
    SYMBOLS
};

/* Aho and Corasick's automaton, which takes one step for each byte whatever the text is. */
typedef struct lexicon {
    uint16_t next[MAX_STATES][SYMBOLS];
    uint64_t found[MAX_STATES];
    uint16_t last_state;
} lexicon;

static lexicon hints, cues, genres;
static pthread_once_t built = PTHREAD_ONCE_INIT;

static uint16_t add_step(lexicon *to, uint16_t state, unsigned symbol)
{
    if (!to->next[state][symbol]) {
        assert(to->last_state + 1 < MAX_STATES);
        to->next[state][symbol] = ++to->last_state;
    }
    return to->next[state][symbol];
}

static void add_words(lexicon *to, const char *words, uint64_t bit)
{
    for (const char *at = words; at && *at; at += *at == '*', at += *at == ' ') {
        uint16_t state = *at == '*' ? 0 : add_step(to, 0, EDGE);

        for (at += *at == '*'; creel__ascii_letter(*at); at++)
            state = add_step(to, state, *at - 'a');
        to->found[*at == '*' ? state : add_step(to, state, EDGE)] |= bit;
    }
}

/* Where no word goes on, a step leads to where it would from the longest ending that begins one. */
static void fill_in_steps(lexicon *self)
{
    uint16_t queue[MAX_STATES] = {0}, ending[MAX_STATES] = {0};

    for (size_t taken = 0, queued = 1; taken < queued; taken++) {
        uint16_t state = queue[taken];

        self->found[state] |= self->found[ending[state]];
        for (size_t symbol = 0; symbol < SYMBOLS; symbol++) {
            uint16_t *next = &self->next[state][symbol];
            uint16_t otherwise = state ? self->next[ending[state]][symbol] : 0;

            if (*next)
                ending[queue[queued++] = *next] = otherwise;
            else
                *next = otherwise;
        }
    }
}

static void build_one(lexicon *self, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_words(self, words[i], (uint64_t)1 << i);
    fill_in_steps(self);
}

static void build(void)
{
    build_one(&hints, hint_words, HINT_COUNT);
    build_one(&cues, cue_words, CUE_COUNT);
    build_one(&genres, genre_words, GENRE_COUNT);
}

static uint64_t search(const lexicon *words, creel__span text)
{
    pthread_once(&built, build);

    size_t state = words->next[0][EDGE];
    uint64_t found = 0;
    uint8_t last = 0;

    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = text.data[i], letter = (c | 0x20) - 'a';

        if (((uint8_t)(c - 'A') < EDGE) & (last >= 'a')) {
            state = words->next[state][EDGE];
            found |= words->found[state];
        }
        state = words->next[state][letter < EDGE ? letter : EDGE];
        found |= words->found[state];
        last = c;
    }
    return found | words->found[words->next[state][EDGE]];
}

uint64_t creel__hints_in(creel__span names)
{
    return search(&hints, names);
}

uint64_t creel__cues_in(creel__span text)
{
    return search(&cues, text);
}

uint64_t creel__genres_in(creel__span names)
{
    return search(&genres, names);
}

uint64_t creel__genres_of_type(creel__span type)
{
    static const struct {
        const char *ending;
        creel__genre genre;
    } types[] = {{"article", GENRE_ARTICLE},     {"blogposting", GENRE_ARTICLE},
                 {"product", GENRE_PRODUCT},     {"productgroup", GENRE_PRODUCT},
                 {"forumposting", GENRE_THREAD}, {"qapage", GENRE_THREAD},
                 {"itemlist", GENRE_LISTING},    {"collectionpage", GENRE_LISTING}};

    for (size_t i = 0; i < CREEL__COUNT(types); i++) {
        size_t len = strlen(types[i].ending);

        if (type.len >= len &&
            creel__ascii_equals((creel__span){type.data + type.len - len, len}, types[i].ending))
            return (uint64_t)1 << types[i].genre;
    }
    return 0;
}
