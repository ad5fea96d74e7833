/* status.h: what `creel status --json` prints, which the dashboard builds on. */
#ifndef CREEL_CLI_STATUS_H
#define CREEL_CLI_STATUS_H

#include "storage/reader.h"

creel_value *creel__status_report(creel__arena *arena, const creel__summary *summary);

#endif
