/* awaited.h: the results that a coroutine was given, kept until its scope ends. */
#ifndef CREEL_ASYNC_AWAITED_H
#define CREEL_ASYNC_AWAITED_H

#include "async/result.h"

typedef struct creel__awaited creel__awaited;

creel__awaited *creel__awaited_new(creel__scope *scope);
void creel__awaited_keep(creel__awaited *awaited, CREEL_TAKES const creel_result *result);
/* Lets go of one result whose data is `data`: of `result`, unless that is NULL. */
void creel__awaited_release(creel__awaited *awaited, const void *data, const creel_result *result);

#endif
