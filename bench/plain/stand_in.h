/* stand_in: defines what the linker's --wrap calls in place of a function. The compiler checks it
 * against that function's type. */
#ifndef TC_BENCH_PLAIN_STAND_IN_H
#define TC_BENCH_PLAIN_STAND_IN_H

/* Most stand-ins have no use for keys. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define TC_STAND_IN(type, name)                                                                    \
    __typeof__(name) plain_##name __asm__("__wrap_" #name);                                        \
    type plain_##name

#endif
