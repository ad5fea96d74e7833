/* foreign.c: where SVG and MathML give way to HTML, and how their names are spelt. */
#include "html/parser/foreign.h"

#include <stdlib.h>

typedef char mixed_case_name[20];

/* From the HTML Standard; sorted without regard to case. */
/* clang-format off */
static const mixed_case_name svg_elements[] = {
    "altGlyph", "altGlyphDef", "altGlyphItem", "animateColor", "animateMotion", "animateTransform",
    "clipPath", "feBlend", "feColorMatrix", "feComponentTransfer", "feComposite",
    "feConvolveMatrix", "feDiffuseLighting", "feDisplacementMap", "feDistantLight", "feDropShadow",
    "feFlood", "feFuncA", "feFuncB", "feFuncG", "feFuncR", "feGaussianBlur", "feImage", "feMerge",
    "feMergeNode", "feMorphology", "feOffset", "fePointLight", "feSpecularLighting", "feSpotLight",
    "feTile", "feTurbulence", "foreignObject", "glyphRef", "linearGradient", "radialGradient",
    "textPath"};
static const mixed_case_name svg_attributes[] = {
    "attributeName", "attributeType", "baseFrequency", "baseProfile", "calcMode", "clipPathUnits",
    "diffuseConstant", "edgeMode", "filterUnits", "glyphRef", "gradientTransform", "gradientUnits",
    "kernelMatrix", "kernelUnitLength", "keyPoints", "keySplines", "keyTimes", "lengthAdjust",
    "limitingConeAngle", "markerHeight", "markerUnits", "markerWidth", "maskContentUnits",
    "maskUnits", "numOctaves", "pathLength", "patternContentUnits", "patternTransform",
    "patternUnits", "pointsAtX", "pointsAtY", "pointsAtZ", "preserveAlpha", "preserveAspectRatio",
    "primitiveUnits", "refX", "refY", "repeatCount", "repeatDur", "requiredExtensions",
    "requiredFeatures", "specularConstant", "specularExponent", "spreadMethod", "startOffset",
    "stdDeviation", "stitchTiles", "surfaceScale", "systemLanguage", "tableValues", "targetX",
    "targetY", "textLength", "viewBox", "viewTarget", "xChannelSelector", "yChannelSelector",
    "zoomAndPan"};
/* clang-format on */
static const mixed_case_name mathml_attributes[] = {"definitionURL"};

static int compare_name(const void *key, const void *member)
{
    const creel__span *name = key;
    const char *known = member;

    for (size_t i = 0; i < name->len; i++) {
        if (name->data[i] != to_lower(known[i]))
            return (unsigned char)name->data[i] - to_lower(known[i]);
    }
    return -known[name->len];
}

static void adjust(creel__span *name, const mixed_case_name *names, size_t count)
{
    const char *found = name->len < strlen("refX")
                            ? NULL
                            : bsearch(name, names, count, sizeof *names, compare_name);

    if (found)
        name->data = found;
}

void creel__foreign_adjust_case(creel__namespace space, creel__token *token)
{
    if (space == CREEL__SVG)
        adjust(&token->text, svg_elements, CREEL__COUNT(svg_elements));
    for (size_t i = 0; i < token->attribute_count; i++) {
        if (space == CREEL__SVG)
            adjust(&token->attributes[i].name, svg_attributes, CREEL__COUNT(svg_attributes));
        else
            adjust(&token->attributes[i].name, mathml_attributes, CREEL__COUNT(mathml_attributes));
    }
}

creel__tag creel__foreign_kind(creel__arena *arena, creel__namespace space,
                               const creel__token *token)
{
    creel__span name = token->text;

    if (space == CREEL__SVG) {
        return token->tag == TAG_TITLE || span_is(name, "desc") || span_is(name, "foreignobject")
                   ? TAG_FOREIGN_WITH_HTML
                   : TAG_FOREIGN;
    }
    if (span_is(name, "mi") || span_is(name, "mo") || span_is(name, "mn") || span_is(name, "ms") ||
        span_is(name, "mtext"))
        return TAG_MATH_TEXT;
    if (!span_is(name, "annotation-xml"))
        return TAG_FOREIGN;

    creel__span encoding = attribute_value(arena, token, "encoding");
    return span_is_any_case(encoding, "text/html") ||
                   span_is_any_case(encoding, "application/xhtml+xml")
               ? TAG_FOREIGN_WITH_HTML
               : TAG_MATH_ANNOTATION;
}

bool creel__foreign_yields(creel__tag kind, const creel__token *token)
{
    switch (token->kind) {
    case TOKEN_TEXT:
        return kind == TAG_FOREIGN_WITH_HTML || kind == TAG_MATH_TEXT;
    case TOKEN_START:
        if (kind == TAG_MATH_TEXT)
            return !span_is(token->text, "mglyph") && !span_is(token->text, "malignmark");
        return kind == TAG_FOREIGN_WITH_HTML ||
               (kind == TAG_MATH_ANNOTATION && token->tag == TAG_SVG);
    default:
        return token->kind == TOKEN_EOF;
    }
}

bool creel__foreign_breaks_out(creel__arena *arena, const creel__token *token)
{
    if (token->kind == TOKEN_END)
        return token->tag == TAG_BR || token->tag == TAG_P;
    if (token->tag != TAG_FONT)
        return tag_is(token->tag, BREAKS_OUT);
    return attribute_value(arena, token, "color").data ||
           attribute_value(arena, token, "face").data || attribute_value(arena, token, "size").data;
}
