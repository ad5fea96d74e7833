/* faulty_disk.h: a SQLite VFS that fails when told to, and can lose what was never synced. */
#ifndef CREEL_TESTS_FAULTY_DISK_H
#define CREEL_TESTS_FAULTY_DISK_H

#include <stdbool.h>
#include <stdint.h>

typedef enum disk_fault {
    DISK_FULL,   /* half of that write is made, and from then on no write or sync succeeds */
    DISK_GLITCH, /* an I/O error on that one operation */
    DISK_KILL,   /* the process is killed */
    DISK_POWER   /* nothing more succeeds, and each sector not yet synced may be lost */
} disk_fault;

/* Connections that are opened from now on meet the fault at their write, truncation, sync or
 * deletion number `at`, counted from 1. */
void faulty_disk_begin(disk_fault fault, unsigned at);
bool faulty_disk_struck(void);
/* Call it with every connection closed. `seed` chooses what a power loss takes. */
void faulty_disk_end(uint64_t seed);

#endif
