/* recording.h: what an archive keeps of a transfer that has ended. */
#ifndef CREEL_ENGINE_HOSTS_RECORDING_H
#define CREEL_ENGINE_HOSTS_RECORDING_H

#include "http/exchange.h"
#include "net/transfer.h"

/* A copy, for the caller to free; or NULL unless the server sent all of its headers. */
creel__exchange *creel__exchange_of(const creel__transfer *transfer);

#endif
