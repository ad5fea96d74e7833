/* fleet_status.h: `creel status` on the URL of a Redis. */
#ifndef CREEL_CLI_COMMANDS_FLEET_STATUS_H
#define CREEL_CLI_COMMANDS_FLEET_STATUS_H

#include "cli/command.h"

/* Returns the exit status. */
int creel__print_fleet_status(creel__args *args, bool as_json);

#endif
