/* The least of Mbed TLS that the port needs. GCM allocates one AES context, which port.c keeps. */
#ifndef TC_CLIENT_DEVICE_EXAMPLE_MBEDTLS_CONFIG_H
#define TC_CLIENT_DEVICE_EXAMPLE_MBEDTLS_CONFIG_H

#include <stddef.h>

#define MBEDTLS_AES_C
#define MBEDTLS_AES_ROM_TABLES
#define MBEDTLS_AES_FEWER_TABLES
#define MBEDTLS_CIPHER_C
#define MBEDTLS_GCM_C

#define MBEDTLS_PLATFORM_C
#define MBEDTLS_PLATFORM_MEMORY
#define MBEDTLS_PLATFORM_CALLOC_MACRO port_take_context
#define MBEDTLS_PLATFORM_FREE_MACRO port_leave_context

void *port_take_context(size_t count, size_t item_bytes);
void port_leave_context(void *context);

#endif
