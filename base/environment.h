/* environment: the process's variables. */
#ifndef TC_BASE_ENVIRONMENT_H
#define TC_BASE_ENVIRONMENT_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* NULL if it is unset or empty. */
static inline const char *tc_environment(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

/* Whether to do without the processor's vector and AES instructions. */
static inline bool tc_environment_wants_portable(void)
{
    const char *wish = tc_environment("TIMECRYPT_PORTABLE");
    return wish != NULL && strcmp(wish, "1") == 0;
}

#endif
