/* lexicon.c: the words that pages use for their parts, and a trie of each list.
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
    [HINT_RELATED] = "*related* recommend* similar* popular* trending recent* latest more also "
                     "upsell* crosssell* suggest* teaser* outbrain taboola recirc* mostread "
                     "readmore viewed yarpp bestseller* accessories",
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
    [HINT_SUMMARY] = "desc description* summary excerpt intro* lead lede standfirst abstract "
                     "subtitle subhead* dek hero overview",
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
    [HINT_NEXT] = "next* *nextpage* *pagenext* forward older weiter suivant",
    [HINT_PREVIOUS] = "prev* back newer first",
    [HINT_LAST] = "last* end",
    [HINT_DISABLED] = "disabled inactive",
    [HINT_LEGEND] = "*caption* credit* legende bildunterschrift",
    [HINT_LOGO] = "*logo* icon* avatar sprite emoji",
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
                    "weiterlesen mehr lesen auch lire aussi leia lee relacionad* similar click",
    [CUE_COMMENTS] = "comment comments reply replies responses kommentar* antwort* commentaire* "
                     "comentario* says sagt wrote",
    [CUE_CREDIT] = "photo photos foto* image images getty credit bild reuters afp dpa source "
                   "quelle reporting editing illustration screenshot",
    [CUE_POSTED] = "posted published updated ago tags tagged filed category categories author "
                   "autor* kategorie* schlagw* joined posts views min aktualisiert",
    [CUE_SHOP] = "cart basket checkout shipping wishlist buy stock price sale warenkorb returns",
    [CUE_CONTACT] = "contact email mail phone tel kontakt* telefon fax http https www com",
};

enum {
    MAX_STATES = 2048,
    LETTERS = 26
};

typedef struct trie {
    uint16_t next[MAX_STATES][LETTERS];
    uint64_t as_word[MAX_STATES], as_start[MAX_STATES];
    uint16_t state_count;
} trie;

typedef struct lexicon {
    trie from_word_start, from_anywhere;
} lexicon;

static lexicon hints, cues;
static pthread_once_t built = PTHREAD_ONCE_INIT;

static void add_words(lexicon *to, const char *words, uint64_t bit)
{
    for (const char *at = words; *at; at += strspn(at, "*"), at += *at == ' ') {
        trie *into = *at == '*' ? &to->from_anywhere : &to->from_word_start;
        uint16_t state = 0;

        for (at += *at == '*'; creel__ascii_letter(*at); at++) {
            uint16_t *next = &into->next[state][*at - 'a'];

            if (!*next)
                *next = ++into->state_count;
            state = *next;
            assert(state < MAX_STATES);
        }
        (*at == '*' ? into->as_start : into->as_word)[state] |= bit;
    }
}

static void build(void)
{
    for (size_t i = 0; i < HINT_COUNT; i++)
        add_words(&hints, hint_words[i], (uint64_t)1 << i);
    for (size_t i = 0; i < CUE_COUNT; i++)
        add_words(&cues, cue_words[i], (uint64_t)1 << i);
}

static inline uint64_t match(const trie *words, const char *at, const char *end)
{
    uint64_t found = 0;
    uint16_t state = 0;

    for (; at < end; at++) {
        if (!(state = words->next[state][(*at | 0x20) - 'a']))
            return found;
        found |= words->as_start[state];
    }
    return found | words->as_word[state];
}

static uint64_t search(const lexicon *words, creel__span text)
{
    enum {
        SHORTEST_INNER_WORD = 4
    };
    const char *end = text.data + text.len;
    uint64_t found = 0;

    pthread_once(&built, build);
    for (const char *at = text.data; at < end;) {
        const char *word = at++;

        if (!creel__ascii_letter(*word))
            continue;
        while (at < end && creel__ascii_letter(*at) && (*at >= 'a' || at[-1] < 'a'))
            at++;
        found |= match(&words->from_word_start, word, at);
        for (; words->from_anywhere.state_count && at - word >= SHORTEST_INNER_WORD; word++)
            found |= match(&words->from_anywhere, word, at);
    }
    return found;
}

uint64_t creel__hints_in(creel__span names)
{
    return search(&hints, names);
}

uint64_t creel__cues_in(creel__span text)
{
    return search(&cues, text);
}
