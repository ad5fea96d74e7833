#include "net/lane_load.h"

enum {
    FEWEST_BUSY_HOSTS = 4 /* for each thread, since a host cannot be split between them */
};

/* Shares of a core. The loop has other work, so it gets help sooner. */
static const double busy_loop = 0.4, busy_thread = 0.7;

bool creel__lane_load_wants_thread(const creel__lane_load *load)
{
    double each = load->lanes_cpu_seconds / (double)(load->threads ? load->threads : 1);
    bool is_busy = each > (load->threads ? busy_thread : busy_loop) * load->seconds;
    /* Otherwise the cores run out before the lane does, and handing transfers to one more thread
     * would only take time from the parsing. */
    bool is_bottleneck = each * (double)load->cores > load->process_cpu_seconds;

    return is_busy && is_bottleneck && load->busy_hosts >= FEWEST_BUSY_HOSTS * (load->threads + 1);
}
