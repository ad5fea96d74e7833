/* write.c: the spider file for a tree of steps that flags have built. */
#include "app/spider_file/reader.h"

#include <yaml.h>

static void add_texts(creel_value *map, const char *key, const char **texts)
{
    creel_value *list = texts ? creel_value_set_list(map, key) : NULL;

    CREEL_EACH(text, texts)
        creel_value_set_text(list, NULL, text);
}

static void add_text(creel_value *map, const char *key, const char *text)
{
    if (text)
        creel_value_set_text(map, key, text);
}

static void describe_requests(creel_value *page, const char *key, const creel__request_step *first)
{
    creel_value *list = first ? creel_value_set_list(page, key) : NULL;

    CREEL__LINKED(step, first) {
        creel_value *map = creel_value_set_map(list, NULL);

        add_text(map, "links", step->links);
        add_texts(map, "allow", step->allow);
        add_texts(map, "deny", step->deny);
        add_text(map, "to", step->to->name);
    }
}

static void describe_field(creel_value *fields, const creel__field *field)
{
    if (!field->lookup.type && !field->list) {
        add_text(fields, field->name, field->lookup.query);
        return;
    }

    creel_value *map = creel_value_set_map(fields, field->name);

    add_text(map, "query", field->lookup.query);
    add_text(map, "type", field->lookup.type);
    add_text(map, "list", field->list ? "true" : NULL);
}

static void describe_items(creel_value *page, const creel__item_step *first)
{
    creel_value *list = first ? creel_value_set_list(page, "items") : NULL;

    CREEL__LINKED(step, first) {
        creel_value *map = creel_value_set_map(list, NULL);

        add_text(map, "table", step->table);
        add_text(map, "auxiliary", step->auxiliary ? "true" : NULL);
        add_text(map, "each", step->each);

        creel_value *fields = step->fields ? creel_value_set_map(map, "fields") : NULL;

        CREEL__LINKED(field, step->fields)
            describe_field(fields, field);
    }
}

static const creel_value *describe(const creel__steps *steps, const creel_value *settings,
                                   const creel_value *start_urls)
{
    creel_value *whole = creel_map_new();

    add_text(whole, "name", creel__blueprint_spider(steps->blueprint)->name);

    creel_value *map = creel_value_count(settings) ? creel_value_set_map(whole, "settings") : NULL;

    CREEL_EACH(setting, creel_value_members(settings))
        add_text(map, creel_value_key(setting), creel__template_quote(creel_value_text(setting)));

    creel_value *list = creel_value_count(start_urls) ? creel_value_set_list(whole, "start") : NULL;

    /* A brace would be read as the start of a range. */
    CREEL_EACH(url, creel_value_members(start_urls))
        add_text(list, NULL, creel_text_replace(creel_value_text(url), "{", "%7B"));

    creel_value *pages = creel_value_set_map(whole, "pages");

    CREEL__LINKED(kind, steps->kinds) {
        creel_value *page = creel_value_set_map(pages, kind->name);

        describe_requests(page, "sitemap", kind->sitemap);
        describe_requests(page, "follow", kind->follow);
        describe_items(page, kind->items);
    }
    return whole;
}

static bool emit_text(yaml_emitter_t *emitter, const char *text)
{
    yaml_event_t event;
    bool needs_quotes = !*text || strcmp(text, "<<") == 0;

    return yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1,
                                        !needs_quotes, true, YAML_ANY_SCALAR_STYLE) &&
           yaml_emitter_emit(emitter, &event);
}

static bool emit(yaml_emitter_t *emitter, const creel_value *value)
{
    bool is_map = creel_value_type(value) == CREEL_MAP;
    yaml_event_t event;

    if (creel_value_text(value))
        return emit_text(emitter, creel_value_text(value));

    bool ok = (is_map ? yaml_mapping_start_event_initialize(&event, NULL, NULL, true,
                                                            YAML_BLOCK_MAPPING_STYLE)
                      : yaml_sequence_start_event_initialize(&event, NULL, NULL, true,
                                                             YAML_BLOCK_SEQUENCE_STYLE)) &&
              yaml_emitter_emit(emitter, &event);

    CREEL_EACH(member, creel_value_members(value))
        ok =
            ok && (!is_map || emit_text(emitter, creel_value_key(member))) && emit(emitter, member);
    return ok &&
           (is_map ? yaml_mapping_end_event_initialize(&event)
                   : yaml_sequence_end_event_initialize(&event)) &&
           yaml_emitter_emit(emitter, &event);
}

static int append(void *out, unsigned char *bytes, size_t len)
{
    creel__buffer_add(out, bytes, len);
    return true;
}

static bool emit_document(creel__buffer *out, const creel_value *whole)
{
    yaml_emitter_t emitter;
    yaml_event_t event;

    if (!yaml_emitter_initialize(&emitter))
        return false;
    yaml_emitter_set_output(&emitter, append, out);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);

    bool ok = yaml_emitter_open(&emitter) &&
              yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true) &&
              yaml_emitter_emit(&emitter, &event) && emit(&emitter, whole) &&
              yaml_document_end_event_initialize(&event, true) &&
              yaml_emitter_emit(&emitter, &event) && yaml_emitter_close(&emitter);

    yaml_emitter_delete(&emitter);
    return ok;
}

const char *creel__spider_file_write(creel__buffer *out, creel__arena *arena,
                                     creel__blueprint *built_in, const creel_value *args,
                                     const creel_value *settings, const creel_value *start_urls)
{
    creel__scope *scope = creel__scope_new(NULL), *outer = creel__scope_enter(scope);
    creel__steps *steps = creel__blueprint_data(built_in);

    creel__flags_read(steps, args);
    if (!scope->failure && !emit_document(out, describe(steps, settings, start_urls)))
        creel_error("a flag holds text that is not UTF-8");

    const char *error = creel__arena_strdup(arena, scope->failure);

    creel__scope_enter(outer);
    creel__scope_unref(scope);
    return error;
}
