/* body_facts.c: a body's hash, and whether it may hold a refresh. */
#include "http/refresh.h"
#include "http/response.h"

#include "text/hex.h"

#include <xxhash.h>
#ifdef CREEL_WITH_XXH_DISPATCH
#include <xxh_x86dispatch.h> /* the same hash, with the widest vectors that the processor has */
#endif

static void note_hash(creel__body_facts *facts, creel__span body)
{
    XXH128_canonical_t hash;

    _Static_assert(sizeof facts->hash == 2 * sizeof hash + 1, "two digits for a byte");
    XXH128_canonicalFromHash(&hash, XXH3_128bits(body.data, body.len));
    creel__put_hex(facts->hash, hash.digest, sizeof hash.digest);
}

static void note_refresh(creel__body_facts *facts, creel__span body)
{
    facts->may_refresh = creel__html_may_refresh(body);
    facts->searched = true;
}

creel__body_facts creel__body_facts_of(creel__span body)
{
    creel__body_facts facts = {0};

    note_hash(&facts, body);
    note_refresh(&facts, body);
    return facts;
}

static creel__body_facts *facts_of(const creel_response *res)
{
    return (creel__body_facts *)&res->derived.facts;
}

const char *creel_response_hash(const creel_response *res)
{
    if (res && !res->derived.hash) {
        if (!*facts_of(res)->hash)
            note_hash(facts_of(res), (creel__span){res->body.data, res->body.len});
        /* A copy, since the caller may keep it while the body is replaced. */
        ((creel_response *)res)->derived.hash =
            creel__arena_strdup(creel__response_arena(res), facts_of(res)->hash);
    }
    return res ? res->derived.hash : NULL;
}

bool creel__response_may_refresh(const creel_response *res)
{
    creel__span body = {res->body.data, res->body.len};

    if (body.len >= 4 && memchr(body.data, '\0', 4)) /* UTF-16 */
        return creel__html_may_refresh(creel__response_text(res));
    if (!facts_of(res)->searched)
        note_refresh(facts_of(res), body);
    return facts_of(res)->may_refresh;
}
