/* product_details.c: a product's SKU, and whether it can be bought. */
#include "extract/auto/product.h"

#include <creel/select.h>
#include <creel/text.h>

enum {
    MAX_LINE_BYTES = 200,
    MAX_CODE_BYTES = 64,
    MAX_LINES = 3000,
    STOCK_REACH = 40 /* blocks from the price or the headline */
};

static const uint64_t elsewhere = HINT(RELATED) | HINT(SLIDER) | HINT(NAVIGATION) | HINT(FOOTER);

#define NUMBER "(?:code|number|no\\b|nr\\b|id\\b|#|ref\\b)"
#define CODE "[\\s.:：#°-]*+((?=[\\w./-]*\\d)[A-Za-z0-9][A-Za-z0-9_./-]*[A-Za-z0-9])"

/* The shop's own number, and then numbers that the maker gave. */
static const char own_label[] =
    "(?i)(?:\\b(?:sku|(?:product|item|article|stock|catalog(?:ue)?|order|style|ad|post|listing|web)"
    " ?" NUMBER
    "|art(?:ikel)?\\.?[ -]?(?:nummer|nr|no)|art\\.|(?:bestell|produkt|vare)-?(?:nummer|nr)|"
    "r[ée]f(?:[ée]rence|erencia|erência)?\\b|c[oó]d(?:igo|ice|e)?\\b\\.?(?: d[eou]l?)?"
    "(?: (?:produ[ck]?t[ou]?|produit|prodotto|articolo|article))?|k[oó]d (?:produktu|tovaru|zboží)|"
    "ürün kodu|cikkszám|tuotenumero)|[Аа]ртикул|[Кк]од "
    "товара|商品(?:編號|编号|番号|コード)|品番|货号|상품코드)" CODE;
static const char makers_label[] =
    "(?i)\\b(?:mpn|(?:part|model) ?" NUMBER "|ean|upc|gtin|isbn(?:-1[03])?)" CODE;

static const char *as_code(const char *text)
{
    const char *code =
        creel_regex(creel__plain_line(text), "(?i)^(?:(?:sku|mpn|isbn|upc): ?)?(.+)");

    return code && strlen(code) <= MAX_CODE_BYTES &&
                   !creel_regex_test(code, "(?i)^(?:0|-|n/a|null|none|undefined|sku:?)$")
               ? code
               : NULL;
}

static const char *code_in_data(creel__reading *page, const char *properties)
{
    const creel__product *product = creel__product_of(page);
    const creel_value *holders[] = {product->variant, product->offer, product->thing};
    const char *code = NULL;

    CREEL_EACH(property, creel_regex_all(properties, "\\w+"))
        for (size_t i = 0; i < CREEL__COUNT(holders) && !code; i++)
            code =
                as_code(creel__thing_text(creel__reading_structured(page), holders[i], property));
    return code;
}

/* A label and its code may be in one block, or in two that follow each other. */
static const char *code_after_label(creel__reading *page, const char *label)
{
    const creel__outline *outline = creel__reading_outline(page);
    const creel__bearing *bearings = creel__reading_bearings(page);

    for (uint32_t i = 0; i < outline->block_count && i < MAX_LINES; i++) {
        const creel__block *block = &outline->blocks[i];
        const char *line = creel__block_text(outline, i).data, *code;

        if (block->bytes > MAX_LINE_BYTES || bearings[block->box].hints & elsewhere ||
            bearings[block->box].linked)
            continue;
        if (!block->digits &&
            (i + 1 == outline->block_count || !block[1].digits || block[1].bytes > MAX_LINE_BYTES))
            continue;
        if (!block->digits)
            line = creel_format("%s %s", line, creel__block_text(outline, i + 1).data);
        if ((code = as_code(creel_regex(line, label))) && strlen(code) > 2)
            return code;
    }
    return NULL;
}

static const char *code_in_markup(creel__reading *page)
{
    static const char *const names[] = {"data-sku", "data-product-sku", "data-product-id"};
    const creel__outline *outline = creel__reading_outline(page);
    const creel__bearing *bearings = creel__reading_bearings(page);
    const char *code = NULL;
    uint32_t best_shared = 0;

    for (uint32_t i = 1; i < outline->box_count; i++) {
        const creel__box *box = &outline->boxes[i];
        const char *found = NULL;

        if (!creel__is_element(box->node) || bearings[i].hints & (elsewhere | HINT(CARD)) ||
            (code && bearings[i].shared <= best_shared))
            continue;
        if (box->hints & HINT(SKU) && box->end - i < 4)
            found = creel_regex(creel_node_text((const creel_node *)box->node), "^" CODE "$");
        for (size_t name = 0; !found && name < CREEL__COUNT(names); name++)
            found = creel__attr_of(box->node, names[name]);
        if (!found && box->tag == TAG_INPUT &&
            creel_regex_test(creel__attr_of(box->node, "name"), "(?i)^(?:sku|products?[_-]?id)$"))
            found = creel__attr_of(box->node, "value");
        if (as_code(found)) {
            code = as_code(found);
            best_shared = bearings[i].shared;
        }
    }
    return code;
}

/* A long number in the URL, which the page also shows as a word of its own. */
static const char *code_in_url(creel__reading *page)
{
    const creel__outline *outline = creel__reading_outline(page);
    const char *path = creel_url_part(page->base.url.text, CREEL_URL_PATH);
    const char *number = creel_regex(path, "(\\d{5,20})\\D*$");

    for (uint32_t i = 0; number && i < outline->block_count; i++) {
        creel__span line = creel__block_text(outline, i);
        const char *code = line.len > MAX_LINE_BYTES || !strstr(line.data, number)
                               ? NULL
                               : creel_regex(line.data, "[A-Za-z0-9]*\\d{5}[A-Za-z0-9]*");

        if (code && strstr(path, code))
            return code;
    }
    return NULL;
}

const char *creel__auto_sku(creel__reading *page)
{
    if (!creel__product_of(page)->exists)
        return NULL;

    const char *code = code_in_data(page, "sku");
    if (!code)
        code = as_code(creel__declared(creel__reading_outline(page), "product:retailer_item_id"));
    if (!code)
        code = code_after_label(page, own_label);
    if (!code)
        code = code_in_data(page, "productID productId");
    if (!code)
        code = as_code(creel__sole_value_in_scripts(page, "\"sku\""));
    if (!code)
        code = code_in_url(page);
    if (!code)
        code = code_in_markup(page);
    if (!code)
        code = code_in_data(page, "mpn gtin13 gtin gtin12 gtin14 isbn");
    return code ? code : code_after_label(page, makers_label);
}

static const char *availability_in(const char *text)
{
    /* The first that matches is the answer, and "not in stock" holds "in stock". */
    static const char *const wordings[][2] = {
        {"OutOfStock",
         "(?i)out[ _-]?of[ _-]?stock|^oos$|sold[ _-]?out|discontinued|unavailable|"
         "(?:not|no longer) (?:in stock|available)|ausverkauft|nicht (?:mehr "
         ")?(?:lieferbar|verfügbar|"
         "auf lager|vorrätig)|rupture|épuisé|indisponib|indisponív|agotado|esgotado|esaurito|"
         "non? disponib|uitverkocht|niedostępny|[Нн]ет в "
         "наличии|在庫切れ|在庫なし|売り切れ|缺货|缺貨|售完|품절"},
        {"PreOrder", "(?i)pre[ _-]?(?:order|sale)|vorbestell|précommande"},
        {"BackOrder", "(?i)back[ _-]?order"},
        {"InStock", CREEL__BUY_WORDS
         "|in[ _-]?stock|limitedavailability|(?:online|instore)only|^available\\b|"
         "auf lager|lieferbar|vorrätig|en stock|disponib|op voorraad|в наличии|在庫あり|有货"}};

    for (size_t i = 0; text && i < CREEL__COUNT(wordings); i++)
        if (creel_regex_test(text, wordings[i][1]))
            return wordings[i][0];
    return NULL;
}

/* A notice outranks a button, which many shops show whatever the stock. */
static const char *availability_in_text(creel__reading *page, uint32_t near)
{
    const creel__outline *outline = creel__reading_outline(page);
    const creel__bearing *bearings = creel__reading_bearings(page);
    uint32_t first = outline->headline < near ? outline->headline : near;
    const char *by_button = NULL;

    if (near - first > STOCK_REACH)
        first = near - STOCK_REACH;
    for (uint32_t i = first; i < outline->block_count && i < near + STOCK_REACH; i++) {
        const creel__block *block = &outline->blocks[i];
        uint64_t hints = bearings[block->box].hints;
        const char *found = block->length > 60 || hints & (elsewhere | HINT(HIDDEN) | HINT(OVERLAY))
                                ? NULL
                                : availability_in(creel__block_text(outline, i).data);

        if (found && !(hints & HINT(BUTTON)))
            return found;
        by_button = by_button ? by_button : found;
    }
    return by_button;
}

const char *creel__auto_availability(creel__reading *page)
{
    const creel__product *product = creel__product_of(page);
    const creel__structured *data = creel__reading_structured(page);
    const creel_value *given = creel__thing_value(data, product->offer, "availability", 0);
    uint32_t headline = creel__reading_outline(page)->headline;
    uint32_t near = product->price_block == CREEL__NO_BLOCK ? headline : product->price_block;

    if (!product->exists)
        return NULL;
    if (!given)
        given = creel__thing_value(data, creel__thing_value(data, product->offer, "offers", 0),
                                   "availability", 0);

    const char *found =
        availability_in(creel_value_type(given) == CREEL_MAP ? creel__thing_text(data, given, "@id")
                                                             : creel_value_text(given));
    return found || near == CREEL__NO_BLOCK ? found : availability_in_text(page, near);
}
