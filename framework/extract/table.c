/* table.c: an HTML table's rows, as maps from its headings.
 *
 * The cells are first laid on a grid as a browser lays them, so one that spans several rows or
 * columns stands in each of them. */
#include "extract/table.h"

#include "extract/display.h"
#include "html/query.h"
#include "text/conventions.h"

#include <creel/select.h>
#include <creel/text.h>

#include <stdlib.h>
#include <strings.h>

enum {
    MAX_COLUMNS = 1000,
    MAX_PLACES = 2 * 1000 * 1000,
    MAX_TEXT_BYTES = 256 << 20 /* spans repeat a cell's text */
};

typedef struct cell {
    const xmlNode *node;
    const char *text;
    size_t last_row; /* that it spans */
} cell;

typedef struct row {
    creel_value map;
    const xmlNode *node;
    const cell **cells; /* one for each column, or NULL */
    size_t width;
    bool is_in_head;
} row;

typedef struct grid {
    creel__arena *arena;
    CREEL__ARRAY(row) rows;
    size_t width, text_bytes;
    bool is_too_large, lacks_memory;
} grid;

static bool is_cell(const xmlNode *node)
{
    return (creel__is_named(node, "td") || creel__is_named(node, "th")) && !creel__is_unseen(node);
}

/* `root` itself, or the first such element in it. A selector would do, but the summary of a crawl
 * names each one that never matched. */
static const xmlNode *first_named(const xmlNode *root, const char *names)
{
    const xmlNode *at = root;

    while (at && !(creel__is_element(at) && creel__is_listed(names, creel__name_of(at))))
        at = creel__node_next(at, root);
    return at;
}

const creel_node *creel__cell_link(const creel_node *node)
{
    return (const creel_node *)first_named(creel__xml_node(node), "a img");
}

static size_t span_of(const xmlNode *node, const char *name, size_t if_zero, size_t most)
{
    const char *text = creel__attr_of(node, name);
    char *end;
    long span = text ? strtol(text, &end, 10) : 1;

    if (span < 0 || (text && end == text))
        return 1;
    return span == 0 ? if_zero : (size_t)span < most ? (size_t)span : most;
}

static void add_row(grid *table, const xmlNode *node)
{
    size_t index = table->rows.count;
    const row *above = index ? &table->rows.list[index - 1] : NULL;
    CREEL__ARRAY(const cell *) places = {0};
    size_t column = 0;

    /* A span ends with its group of rows. */
    for (size_t i = 0; above && above->node->parent == node->parent && i < above->width; i++)
        *CREEL__APPEND(table->arena, places) =
            above->cells[i] && above->cells[i]->last_row >= index ? above->cells[i] : NULL;
    for (const xmlNode *child = node->children; child && column <= MAX_COLUMNS;
         child = child->next) {
        if (!is_cell(child))
            continue;

        cell *own = creel__arena_alloc(table->arena, sizeof *own);

        *own = (cell){child, creel_node_spaced_text((const creel_node *)child),
                      index + span_of(child, "rowspan", MAX_PLACES, MAX_PLACES) - 1};
        while (column < places.count && places.list[column])
            column++;
        for (size_t left = span_of(child, "colspan", 1, MAX_COLUMNS); left--; column++) {
            if (column == places.count)
                *CREEL__APPEND(table->arena, places) = own;
            else if (!places.list[column])
                places.list[column] = own;
            /* colspan="100" makes no columns of its own. */
            if (places.list[column] == own && (!column || places.list[column - 1] != own) &&
                column >= table->width)
                table->width = column + 1;
        }
    }
    for (size_t i = 0; i < places.count; i++)
        table->text_bytes += sizeof(cell) + (places.list[i] ? strlen(places.list[i]->text) : 0);
    *CREEL__APPEND(table->arena, table->rows) =
        (row){.node = node,
              .cells = places.list,
              .width = places.count,
              .is_in_head = creel__is_named(node->parent, "thead")};
    table->is_too_large = table->width > MAX_COLUMNS || table->text_bytes > MAX_TEXT_BYTES ||
                          table->rows.count * table->width > MAX_PLACES;
    table->lacks_memory = !creel__arena_may_grow(table->arena, "its tables");
}

static void add_rows(grid *table, const xmlNode *group)
{
    for (const xmlNode *node = group->children;
         node && !table->is_too_large && !table->lacks_memory; node = node->next)
        if (creel__is_named(node, "tr") && !creel__is_unseen(node))
            add_row(table, node);
}

static const cell *cell_at(const row *line, size_t column)
{
    return column < line->width ? line->cells[column] : NULL;
}

static const char *text_at(const row *line, size_t column)
{
    return cell_at(line, column) ? cell_at(line, column)->text : "";
}

static bool is_empty(const row *line)
{
    for (size_t i = 0; i < line->width; i++) {
        const cell *own = line->cells[i];

        if (own && (*own->text || creel__cell_link((const creel_node *)own->node)))
            return false;
    }
    return true;
}

/* One cell across the whole table. */
static bool is_title(const grid *table, const row *line)
{
    return table->width > 1 && cell_at(line, 0) &&
           cell_at(line, 0) == cell_at(line, table->width - 1);
}

static bool is_bold(const cell *own)
{
    const char *bold =
        creel_node_spaced_text((const creel_node *)first_named(own->node, "b strong"));

    return bold && strcmp(bold, own->text) == 0;
}

static bool is_all_headings(const row *line, bool bold_counts)
{
    size_t count = 0;

    for (size_t i = 0; i < line->width; i++) {
        const cell *own = line->cells[i];

        if (!own || !*own->text)
            continue;

        const char *scope = creel__attr_of(own->node, "scope");
        if (!(creel__is_named(own->node, "th") || (bold_counts && is_bold(own))) ||
            (scope && strcasecmp(scope, "row") == 0))
            return false;
        count++;
    }
    /* A label beside an empty cell is a row of data. */
    return count > 1 || (count && creel__is_named(cell_at(line, line->width - 1)
                                                      ? cell_at(line, line->width - 1)->node
                                                      : line->node,
                                                  "th"));
}

/* Whether a heading of `line` has others under it. */
static bool has_spans(const grid *table, const row *line)
{
    for (size_t i = 0; i < line->width; i++)
        if (line->cells[i] && ((i && line->cells[i] == line->cells[i - 1]) ||
                               line->cells[i]->last_row > (size_t)(line - table->rows.list)))
            return true;
    return false;
}

/* The headings are in the rows from `*first` up to the one that is returned. */
static size_t find_headings(const grid *table, size_t *first)
{
    const row *rows = table->rows.list;
    size_t count = table->rows.count, end;

    for (*first = 0; *first < count && (is_title(table, &rows[*first]) || is_empty(&rows[*first]));)
        ++*first;
    for (end = *first; end < count && !is_title(table, &rows[end]); end++) {
        bool is_heading =
            rows[*first].is_in_head
                ? rows[end].is_in_head
                : is_all_headings(&rows[end], end == *first || has_spans(table, &rows[end - 1]));

        if (!is_heading)
            break;
    }
    if (end == count && end > *first && !rows[*first].is_in_head &&
        !has_spans(table, &rows[*first]))
        return *first + 1; /* every cell looks like a heading */
    /* One heading over several columns is still their heading. */
    if (end == *first && end &&
        (rows[end - 1].is_in_head || is_all_headings(&rows[end - 1], false)))
        return (*first)--;
    return end == *first ? (*first = 0) : end;
}

static const char **name_columns(const grid *table, size_t first, size_t end)
{
    const char **names = creel__arena_alloc(table->arena, (table->width + 1) * sizeof *names);
    creel_value *taken = creel__container_new(table->arena, CREEL_MAP);

    for (size_t column = 0; column < table->width; column++) {
        creel__buffer joined = {0};
        const char *last = "";

        for (size_t i = first; i < end; i++) {
            const char *text = text_at(&table->rows.list[i], column);

            if (*text && strcmp(text, last) != 0)
                creel__buffer_printf(&joined, "%s%s", joined.len ? " " : "", last = text);
        }
        if (!joined.len)
            creel__buffer_printf(&joined, "column_%zu", column + 1);

        const char *name = names[column] = creel__buffer_move(&joined, table->arena);
        /* To SQL, names that differ only in case are one. */
        for (size_t n = 2; creel_value_get(taken, creel_text_lower(names[column])); n++)
            names[column] = creel__arena_printf(table->arena, "%s_%zu", name, n);
        creel_value_set_bool(taken, creel_text_lower(names[column]), true);
    }
    return names;
}

/* Long tables repeat their headings. */
static bool repeats_headings(const grid *table, const row *line, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        size_t same = 0;

        while (same < table->width &&
               strcmp(text_at(line, same), text_at(&table->rows.list[i], same)) == 0)
            same++;
        if (same == table->width)
            return true;
    }
    return false;
}

/* The rows of data, each with its map. */
static grid read_table(const xmlNode *node)
{
    static const char *const groups[] = {"thead", "tbody", "tfoot", NULL};
    grid table = {.arena = creel__scope_arena()};
    size_t first, kept = 0;

    CREEL_EACH(group, groups)
        for (const xmlNode *child = node->children; child; child = child->next)
            if (creel__is_named(child, group))
                add_rows(&table, child);
    add_rows(&table, node); /* in XHTML, rows need no group */
    if (table.is_too_large) {
        creel__scope_fail(CREEL_TOO_LARGE, "a table has more than %d columns, %d cells or %d MB",
                          MAX_COLUMNS, MAX_PLACES, MAX_TEXT_BYTES >> 20);
        return (grid){0};
    }

    /* Each row is copied once, and each place gets a value with its own text. */
    if (table.lacks_memory ||
        !creel__may_take(table.rows.count * sizeof(row) + table.text_bytes, "its tables"))
        return (grid){0};

    size_t end = find_headings(&table, &first);
    const char **names = name_columns(&table, first, end);
    row *data = creel__arena_alloc(table.arena, (table.rows.count + 1) * sizeof *data);

    for (size_t i = end; i < table.rows.count; i++) {
        row line = table.rows.list[i];

        if (!creel__arena_may_grow(table.arena, "its tables"))
            return (grid){0};
        if (is_empty(&line) || repeats_headings(&table, &line, first, end))
            continue;
        line.map = (creel_value){.type = CREEL_MAP, .arena = table.arena};
        data[kept] = line;
        for (size_t column = 0; column < table.width; column++)
            creel_value_set_text(&data[kept].map, names[column],
                                 cell_at(&line, column) ? text_at(&line, column) : NULL);
        kept++;
    }
    table.rows.list = data;
    table.rows.count = kept;
    return table;
}

const creel_value *creel_node_table(const creel_node *node)
{
    const xmlNode *element = first_named(creel__xml_node(node), "table");

    if (!element)
        return NULL;

    grid table = read_table(element);
    creel_value *list = creel__container_new(creel__scope_arena(), CREEL_LIST);

    for (size_t i = 0; i < table.rows.count; i++)
        creel__container_add(list, creel__span_of(NULL), &table.rows.list[i].map);
    return list;
}

const char *creel__table_query_check(creel__arena *arena, const char *selector)
{
    /* "table:first-child" is CSS, and a message here lets it be that. */
    if (!creel__css_check(arena, creel__arena_printf(arena, "table:%s", selector)))
        return "it is a selector";
    return *selector ? creel_query_check(selector, NULL, NULL) : NULL;
}

void creel__table_query_find(creel__search *search)
{
    const xmlNode *last = NULL;

    CREEL_EACH(found, creel_query(search->within, *search->query ? search->query : "table")) {
        const xmlNode *element = first_named(creel__xml_node(found->node), "table");
        grid table = element && element != last ? read_table(element) : (grid){0};

        if (!creel__may_take(table.rows.count * 2 * sizeof(creel_match), "its tables"))
            return;
        for (const row *line = table.rows.list; table.rows.count--; line++)
            creel__search_add(search, (const creel_node *)line->node, &line->map)->is_row = true;
        if (search->first_only && search->found.count)
            return;
        last = element;
    }
}

const char *creel__column_query_check(creel__arena *arena, const char *name)
{
    if (!creel__css_check(arena, creel__arena_printf(arena, "column:%s", name)))
        return "it is a selector";
    return *name ? NULL : "bad query \"column:\": a heading must follow, as in column:Price";
}

void creel__column_query_find(creel__search *search)
{
    const creel_match *within = search->within;

    if (!within->is_row || !within->node || !creel__is_named(creel__xml_node(within->node), "tr"))
        return;

    const row *line = CREEL__CONTAINER(within->value, const row, map);

    for (size_t column = 0; column < line->map.count; column++) {
        const creel_value *member = line->map.members[column];

        if (cell_at(line, column) && strcasecmp(member->key, search->query) == 0)
            creel__search_add(search, (const creel_node *)cell_at(line, column)->node, member)
                ->is_cell = true;
    }
}
