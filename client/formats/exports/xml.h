/* xml: walks an XML document's elements, through Expat, in bounded memory.
 *
 * It refuses a document type, so no entity is ever expanded. Names come without their prefix. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_XML_H
#define TC_CLIENT_FORMATS_EXPORTS_XML_H

#include "client/formats/input.h"

enum {
    TC_XML_MAX_DEPTH = 64,
    TC_XML_MAX_TEXT_BYTES = 2 << 20,
    TC_XML_MAX_MEMORY_BYTES = 48 << 20 /* Expat's, for the longest tag and the distinct names */
};

/* Embed it with the callbacks set. A failure of theirs with TC_ERR_INVALID gets the place put in
 * front. */
typedef struct tc_xml {
    /* `attributes` are names and values in turn, up to a NULL. */
    tc_status (*start)(struct tc_xml *xml, const char *name, const char **attributes);
    /* May be NULL. `text` is what the element has after its last child, and ends in a NUL. */
    tc_status (*end)(struct tc_xml *xml, const char *name, tc_bytes text);
    const char
        *root;    /* may be NULL: whatever comes before this tag's start is passed over unread */
    size_t depth; /* 1 for the root */
    bool is_done; /* a callback can end the walk */
    uint64_t line;
} tc_xml;

TC_MUST_CHECK tc_status tc_xml_walk(tc_input *input, tc_xml *xml);

/* Empty if it is not there. */
const char *tc_xml_attribute(const char **attributes, const char *name);

#endif
