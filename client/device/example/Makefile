# Builds the example firmware for QEMU's mps2-an385, a Cortex-M3:
#
#   make SOURCES=DIR OUT=DIR [MAIN=FILE]
#
# SOURCES holds mbedtls/ (2.28) and libsodium/, as tools/firmware_sources.sh unpacks them.
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
ROOT := $(abspath $(HERE)../../..)
MAIN ?= client/device/example/main.c

# What any firmware compiles, with TC_DEVICE defined, and ROOT on the path.
WRITER := $(addprefix client/device/,device.c glue.c pads.c signing.c starts.c totals.c window.c) \
          $(addprefix client/core/,values/fields.c values/intpack.c values/kernels.c stream/record.c) \
          $(addprefix crypto/secret/,attestation.c generation.c heac.c treekd.c) \
          base/bytes.c base/wide.c
# Only for streams attested with LMS. To do without, define TC_DEVICE_NO_LMS.
COUPONS := client/device/coupons.c client/device/coupon_layout.c \
           crypto/public/lms_hash.c crypto/secret/lms_key.c

BOARD := $(addprefix client/device/example/,start.S board.c port.c) $(MAIN)
MBEDTLS := $(addprefix mbedtls/library/,aes.c cipher.c cipher_wrap.c constant_time.c gcm.c \
             platform_util.c)
SODIUM := $(addprefix libsodium/src/libsodium/,crypto_sign/ed25519/ref10/sign.c \
            crypto_core/ed25519/ref10/ed25519_ref10.c crypto_hash/sha512/cp/hash_sha512_cp.c \
            crypto_auth/hmacsha256/auth_hmacsha256.c crypto_hash/sha256/cp/hash_sha256_cp.c)

CC := arm-none-eabi-gcc
CFLAGS := -mcpu=cortex-m3 -mthumb -Os -ffunction-sections -fdata-sections \
          -I$(SOURCES)/mbedtls/include -I$(SOURCES)/libsodium/src/libsodium/include \
          -I$(ROOT) -DMBEDTLS_CONFIG_FILE='"client/device/example/mbedtls_config.h"'
OWN_FLAGS := -std=c17 -DTC_DEVICE -Wall -Wextra -Wshadow -Wvla -Werror
LIBRARY_FLAGS := -O2 -DCONFIGURED=1 -DNATIVE_LITTLE_ENDIAN -I$(SOURCES)/libsodium/src/libsodium/include/sodium

OBJECTS := $(WRITER:%=$(OUT)/writer/%.o) $(COUPONS:%=$(OUT)/coupons/%.o) $(BOARD:%=$(OUT)/board/%.o) \
           $(MBEDTLS:%=$(OUT)/library/%.o) $(SODIUM:%=$(OUT)/library/%.o)

# No system calls are linked, so any use of a heap fails to link.
$(OUT)/firmware.elf: $(OBJECTS) $(HERE)board.ld
	$(CC) $(CFLAGS) -nostartfiles --specs=nano.specs -T $(HERE)board.ld \
	    -Wl,--gc-sections,-Map=$(OUT)/firmware.map -o $@ $(OBJECTS)

.PHONY: sources
sources:
	@echo $(WRITER) $(COUPONS)

define COMPILE
$(OUT)/$(1)/%.o: $(2)/%
	@mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) $(3) -MMD -c -o $$@ $$<
endef
$(foreach part,writer coupons board,$(eval $(call COMPILE,$(part),$(ROOT),$(OWN_FLAGS))))
$(eval $(call COMPILE,library,$(SOURCES),$(LIBRARY_FLAGS)))

-include $(OBJECTS:.o=.d)
