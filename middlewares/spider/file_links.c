/* file_links.c: of the links whose names look like files', leaves out those that surely are.
 *
 * The rest go on to the html_only middleware, which asks the server. That costs a request, and a
 * gallery links to thousands of images. */
#include "../support/common.h"

/* Extensions that are not also words, or parts of the names of things. */
#define ONLY_OF_FILES                                                                             \
    "(?i)\\.(?:jpe?g|png|gif|webp|avif|heic|bmp|tiff?|svgz?|ico|psd|eps|mp[34g]|mpeg|m4[av]|mkv|" \
    "avi|webm|wm[av]|flv|flac|wav|aac|og[agv]|pdf|epub|docx|xlsx?|pptx?|od[gpst]|woff2?|[ot]tf|"  \
    "zip|rar|7z|tar|t?gz|bz2|xz|zst|dmg|msi|deb|rpm|apk|whl)$"
/* Where sites keep pages that are about a file, or are named by their users. */
#define PAGE_ABOUT_A_FILE                                                                        \
    "(?i)/(?:wiki|blob|blame|tree|commits|view|preview|details?|tags?|topics?|search|packages?|" \
    "projects?|users?|domains?|whois)/|\\.(?:php|aspx?|cgi)/|(?::|%3A|/@|/\\.)[^/]*$"

static bool is_choice(const creel_value *value)
{
    return creel_regex_test(creel_value_text(value), "^(?:none|doubtful|all)$");
}

static const creel__setting_check choice = {is_choice, "none, doubtful or all"};

static creel_deferred *check_name(creel_stage *self, const creel_response *from, creel_request *req)
{
    if (!request_flag(req, "html_only"))
        return creel_pass();

    const char *checked = creel_value_text(stage_setting(self, "check_file_links"));
    const char *path = creel_url_part(creel_request_url(req), CREEL_URL_PATH);
    bool is_file =
        creel_regex_test(path, ONLY_OF_FILES) && !creel_regex_test(path, PAGE_ABOUT_A_FILE);

    return strcmp(checked, "none") == 0 || (is_file && strcmp(checked, "all") != 0)
               ? creel_drop("extension")
               : creel_pass();
}

CREEL_SPIDER_MIDDLEWARE(.name = "file_links", .order = 940,
                        .declares = CREEL__SETTINGS(
                            {"check_file_links", CREEL_SETTING_TEXT, "doubtful",
                             "For which links named like files, such as /wiki/Node.js, Creel asks "
                             "the server whether they are pages",
                             .scope = CREEL__PER_CRAWL, .check = &choice}),
                        .request = check_name, .skips_duplicates = true);
