/* format.h: the ways of writing rows. A format appends to `out`, and does no I/O. */
#ifndef CREEL_STORAGE_EXPORT_FORMAT_H
#define CREEL_STORAGE_EXPORT_FORMAT_H

#include "base/value.h"

typedef struct creel__sheet {
    creel__buffer out;
    creel__buffer scratch;    /* for any one call to use */
    const char *const *names; /* of the columns; no two are the same */
    size_t width;
    int64_t rows; /* written so far */
    bool raw;     /* text that looks like a formula is left as it is */
    bool for_spreadsheet;
    bool for_terminal;
    size_t line_width; /* that a table is cut to; 0 for none */
    void *state;       /* the format's own, from `begin` to `end` */
} creel__sheet;

typedef struct creel__format {
    const char *name;
    void (*begin)(creel__sheet *sheet); /* may be NULL */
    /* A NULL cell is a column that this row's table does not have. */
    void (*row)(creel__sheet *sheet, const creel_value *const *cells);
    void (*end)(creel__sheet *sheet); /* may be NULL */
} creel__format;

extern const creel__format creel__csv_format, creel__json_format, creel__jsonl_format,
    creel__xml_format, creel__table_format;

/* Any value as plain text, lent until the scratch buffer is next used. A null is empty, a blob is
 * base64, and a list or map is JSON. */
creel__span creel__cell_text(creel__sheet *sheet, const creel_value *cell);

#endif
