/* foreign.h: the rules of SVG and MathML that the tree builder and the link scan share. */
#ifndef CREEL_HTML_PARSER_FOREIGN_H
#define CREEL_HTML_PARSER_FOREIGN_H

#include "html/document.h"
#include "html/parser/tokenizer.h"

/* Which of the TAG_FOREIGN kinds a start tag makes in this namespace. */
creel__tag creel__foreign_kind(creel__arena *arena, creel__namespace space,
                               const creel__token *token);
/* Whether the token follows HTML's rules inside a foreign element of this kind. */
bool creel__foreign_yields(creel__tag kind, const creel__token *token);
/* Whether the tag closes the foreign elements around it. */
bool creel__foreign_breaks_out(creel__arena *arena, const creel__token *token);
/* Gives a start tag's name and attributes the case that they have in this namespace. */
void creel__foreign_adjust_case(creel__namespace space, creel__token *token);

#endif
