/* product.h: the one product that a page offers. */
#ifndef CREEL_EXTRACT_AUTO_PRODUCT_H
#define CREEL_EXTRACT_AUTO_PRODUCT_H

#include "extract/auto/reading.h"

typedef struct creel__product {
    bool exists; /* the page is about one product */
    /* From structured data; any may be NULL. The variant is the thing itself if it has none. */
    const creel_value *thing, *variant, *offer;
    creel_value price;    /* a number, or null */
    char currency[4];     /* or empty */
    uint32_t price_block; /* where the page shows the price, or CREEL__NO_BLOCK */
} creel__product;

const creel__product *creel__product_of(creel__reading *page);
/* The page's own product in its structured data, or NULL. */
const creel_value *creel__product_thing(creel__reading *page);

const char *creel__auto_name(creel__reading *page);
const char *creel__auto_currency(creel__reading *page);
const char *creel__auto_sku(creel__reading *page);
const char *creel__auto_availability(creel__reading *page);

/* A pattern for what a button to buy with says. */
#define CREEL__BUY_WORDS                                                                 \
    "(?i)add to (?:cart|bag|basket)|buy (?:it )?now|in den warenkorb|ajouter au panier|" \
    "añadir al carrito|al carrello|in winkelwagen|do koszyka|в "                       \
    "корзину|カートに入れる|加入购物车|加入購物車"

/* shown_prices.c */
typedef struct creel__shown_price {
    creel_value amount;
    char currency[4];
    uint32_t box;              /* its first text with a digit */
    float score;               /* above 0 if it could be the price of the page's own product */
    bool is_former, is_listed; /* struck out or the like; one of many, as in a listing */
} creel__shown_price;

/* The likeliest prices in the page's text, best first. */
size_t creel__shown_prices(creel__reading *page, const creel__shown_price **found);

#endif
