/* limits: those that the library and its programs both need. They are not in timecrypt.h, where a
 * caller would compile them in, so a later release can raise them. */
#ifndef TC_BASE_LIMITS_H
#define TC_BASE_LIMITS_H

enum {
    TC_MAX_TEXT_BYTES = 1 << 20, /* of one text value, without its NUL */
    TC_MAX_UNIT_BYTES = 64,      /* of a column's unit, likewise */
    TC_MAX_ONNX_BYTES = 256 << 20,
    TC_CHECKPOINT_BYTES = 512 /* of its text, with the NUL */
};

#endif
