/* search: finds streams by words of their names, whatever the case and the accents. Each word can
 * be anywhere in a name. In one with asterisks, those stand for any text, and it starts the name.
 */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_SEARCH_H
#define TC_CLIENT_GATEWAY_DASHBOARD_SEARCH_H

#include "base/bytes.h"

/* Zeroed, it finds every name. */
typedef struct {
    tc_buf words, name, plain;
} tc_search;

/* Call tc_search_free whatever this returns. */
TC_MUST_CHECK tc_status tc_search_begin(const char *text, tc_search *search);
bool tc_search_finds(tc_search *search, const char *name);
void tc_search_free(tc_search *search);

#endif
