/* xml.h: XML as sites really serve it, read whole or one record at a time.
 *
 * The tree has the shape of an HTML one: no `ns`, and a prefix stays in its name. Nothing outside
 * the text is ever read. */
#ifndef CREEL_HTML_XML_H
#define CREEL_HTML_XML_H

#include "html/node.h"

typedef struct creel__xml_entities {
    creel__arena *arena;
    creel__table declared; /* from a name to a creel__span */
    size_t budget;         /* bytes that references may still expand to */
} creel__xml_entities;

typedef enum creel__xml_place {
    CREEL__XML_CONTENT,
    CREEL__XML_ATTRIBUTE,
    CREEL__XML_CDATA
} creel__xml_place;

/* Appends text with its line ends made even and its references expanded. What is no reference to
 * anything, such as a bare "&", stays as it is. */
void creel__xml_add_text(creel__buffer *out, creel__span raw, creel__xml_place place,
                         creel__xml_entities *entities);
/* `declaration` is what follows "<!ENTITY". */
void creel__xml_declare_entity(creel__xml_entities *entities, creel__span declaration);

typedef struct creel__xml_reader {
    const char *at, *end;
    creel__xml_entities entities;
    creel__buffer text;
    creel__span root;         /* the name of the first element */
    const char *root_base;    /* its xml:base, or NULL */
    bool saw_unclosed_record; /* a record lacked its end tag, so none is taken to hold another */
    bool cut_short;           /* the text ended inside a record, which was left out */
} creel__xml_reader;

/* `text` is UTF-8, and lives as long as the arena. */
creel__xml_reader *creel__xml_reader_new(creel__arena *arena, creel__span text);
/* The next element that has one of the space-separated `names`, with or without a prefix, as the
 * root of a document of its own in `arena`. NULL at the end. */
creel_node *creel__xml_next_record(creel__xml_reader *reader, creel__arena *arena,
                                   const char *names);

#endif
