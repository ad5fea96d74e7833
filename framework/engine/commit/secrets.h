/* secrets.h: applies a run's secrets to an outcome on its way to storage. */
#ifndef CREEL_ENGINE_COMMIT_SECRETS_H
#define CREEL_ENGINE_COMMIT_SECRETS_H

#include "engine/commit/outcome.h"
#include "http/secrets.h"

/* All but its children and stored bodies, which are masked as they are made. */
void creel__mask_outcome(const creel__secrets *secrets, creel__outcome *outcome);

#endif
