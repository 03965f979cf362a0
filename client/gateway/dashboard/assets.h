/* assets: the page's files, which embed.sh compiles into the program. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_ASSETS_H
#define TC_CLIENT_GATEWAY_DASHBOARD_ASSETS_H

#include "base/bytes.h"

typedef struct {
    const char *name;
    tc_bytes content;
} tc_asset;

/* It ends with a NULL name. */
extern const tc_asset tc_assets[];

#endif
