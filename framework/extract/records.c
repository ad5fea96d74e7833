/* records.c: XML read record by record, in memory that the next record reuses. */
#include "extract/records.h"

static void clear_arena(void *arena)
{
    creel__arena_clear(arena);
}

creel__arena *creel__record_arena(creel__arena *owner)
{
    creel__arena *arena = creel__arena_zalloc(owner, sizeof *arena);

    creel__arena_defer(owner, clear_arena, arena);
    return arena;
}

creel_xml_records *creel__xml_records_new(creel__record_file file, const char *names)
{
    creel__arena *arena = file.arena;
    creel_xml_records *records = creel__arena_alloc(arena, sizeof *records);

    *records = (creel_xml_records){file.url, creel__xml_reader_new(arena, file.text),
                                   creel__arena_strdup(arena, names), creel__record_arena(arena)};
    return records;
}

creel_node *creel_xml_next(creel_xml_records *records)
{
    if (!records)
        return NULL;
    creel__arena_clear(records->record_arena);

    creel_node *record =
        creel__xml_next_record(records->reader, records->record_arena, records->names);
    if (records->reader->cut_short)
        creel_warn("%s ends in the middle of a record, which was left out", records->url->text);
    records->reader->cut_short = false;
    return record;
}
