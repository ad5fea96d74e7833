/* path_repeats.c: drops links whose path repeats itself, as a relative link makes it do on a server
 * that answers every address with the same page.
 *
 * All repeats count together: a limit for each segment would let a few links make millions of URLs.
 * A number counts half, since dates and folders of digits repeat by chance. */
#include "../support/common.h"

enum {
    MOST_COMPARED = 64
};

static creel_deferred *open_path_repeats(creel_stage *self)
{
    size_t *limit = creel_stage_data(self);

    *limit = (size_t)creel_value_int(stage_setting(self, "max_path_repeats"), 0);
    return enabled_if(self, *limit > 0);
}

static bool repeats_more_than(const char *path, size_t limit)
{
    struct {
        const char *text;
        size_t len;
    } distinct[MOST_COMPARED];
    size_t count = 0, halves = 0;

    for (size_t len; *path == '/'; path += len) {
        size_t i = 0;

        len = strcspn(++path, "/?#");
        while (i < count && (distinct[i].len != len || memcmp(distinct[i].text, path, len) != 0))
            i++;
        if (i < count) {
            halves += len && strspn(path, "0123456789") == len ? 1 : 2;
        } else if (count < MOST_COMPARED) {
            distinct[count].text = path;
            distinct[count++].len = len;
        }
    }
    return (halves + 1) / 2 > limit;
}

static creel_deferred *check_path(creel_stage *self, const creel_response *from, creel_request *req)
{
    const size_t *limit = creel_stage_data(self);

    return repeats_more_than(view_url(creel_request_url(req)).path, *limit)
               ? creel_drop("path_repeats")
               : creel_pass();
}

CREEL_SPIDER_MIDDLEWARE(.name = "path_repeats", .order = 810,
                        .declares =
                            CREEL__SETTINGS({"max_path_repeats", CREEL_SETTING_INT, "4",
                                             "Drop a link whose path repeats more segments than "
                                             "this, as /a/b/a/b/a/b/a does; 0 for no limit",
                                             .scope = CREEL__PER_CRAWL}),
                        .data_size = sizeof(size_t), .open = open_path_repeats,
                        .request = check_path, .skips_duplicates = true);
