#include "async/result.h"

#include "async/nesting.h"

#include <stdlib.h>

const creel_result creel__empty_success = {.code = CREEL_OK};
const creel_result creel__cancellation = {.code = CREEL_CANCELLED, .message = "cancelled"};
const creel__tag creel__members_tag = {"members"};

const creel_result *creel__success_new(const creel__tag *tag, void *data, creel_free_fn *free_data)
{
    if (!tag && !data && !free_data)
        return &creel__empty_success;

    creel_result *result = creel__malloc(sizeof *result);
    *result = (creel_result){.references = 1, .tag = tag, .data = data, .free_data = free_data};
    return result;
}

const creel_result *creel__failure_new(creel_code code, const char *format, va_list args)
{
    creel_result *result = creel__malloc(sizeof *result);
    char *message = format ? creel__vasprintf(format, args) : creel__strdup("failed");

    *result = (creel_result){.references = 1,
                             .code = code == CREEL_OK ? CREEL_FAILED : code,
                             .message = message,
                             .data = message,
                             .free_data = free};
    return result;
}

const creel_result *creel__result_ref(const creel_result *result)
{
    if (result && result->references)
        ((creel_result *)result)->references++;
    return result;
}

static void destroy(void *data)
{
    creel_result *result = data;

    if (result->free_data)
        result->free_data(result->data);
    free(result);
}

void creel__result_unref(const creel_result *result)
{
    creel_result *counted = (creel_result *)result;

    if (counted && counted->references && --counted->references == 0)
        creel__call_bounded(destroy, counted);
}

void creel__report_misuse(const creel_result *misuse)
{
    creel__scope_fail(misuse->code, "%s", misuse->message);
}

bool creel_result_ok(const creel_result *result)
{
    return result && result->code == CREEL_OK;
}

creel_code creel_result_code(const creel_result *result)
{
    return result ? result->code : CREEL_FAILED;
}

const char *creel_result_message(const creel_result *result)
{
    return result ? result->message : NULL;
}

void *creel__result_tagged(const creel_result *result, const creel__tag *tag)
{
    return creel_result_ok(result) && result->tag == tag ? result->data : NULL;
}

void *creel_result_data(const creel_result *result)
{
    return creel__result_tagged(result, NULL);
}

const creel_result **creel_result_members(const creel_result *result)
{
    return creel__result_tagged(result, &creel__members_tag);
}
