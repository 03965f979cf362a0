# The same programs without cryptography, as the baseline of the overhead benchmark. They protect
# nothing and are never installed. The linker sends calls to each function listed here to its
# stand-in; tests/bench/plain_test.sh fails if that leaves any cryptography behind.
load("//tools:defs.bzl", "tc_binary", "tc_library")

package(default_visibility = ["//tests/bench:__pkg__"])

PUBLIC = [
    "__explicit_bzero_chk",
    "explicit_bzero",
    "tc_hash_parts",
    "tc_mac_parts",
    "tc_residues_expand",
    "tc_sha256",
    "tc_signature_covers",
    "tc_signature_is_valid",
    "tc_signature_key_is_valid",
    "tc_wipe",
]

SECRET = [
    "tc_aes_encrypt",
    "tc_box_open",
    "tc_box_seal",
    "tc_heac_add_mask",
    "tc_heac_add_writers_tags",
    "tc_heac_decrypt",
    "tc_heac_encrypt",
    "tc_heac_multipliers",
    "tc_heac_remove_writers_tags",
    "tc_keys_from_seed",
    "tc_keys_name_tag",
    "tc_keys_sign",
    "tc_keys_sign_hash",
    "tc_passphrase_lock",
    "tc_passphrase_unlock",
    "tc_random",
    "tc_salt_allows",
    "tc_salt_take",
    "tc_seal",
    "tc_seal_salted",
    "tc_secrets_equal",
    "tc_tree_key",
    "tc_unseal",
    "tc_unseal_salted",
]

tc_library(
    name = "public",
    srcs = ["public.c"],
    hdrs = ["stand_in.h"],
    linkopts = ["-Wl,--wrap=" + name for name in PUBLIC],
    deps = [
        "//crypto/lattice",
        "//crypto/public",
    ],
    alwayslink = True,
)

tc_library(
    name = "secret",
    srcs = ["secret.c"],
    linkopts = ["-Wl,--wrap=" + name for name in SECRET],
    deps = [
        ":public",
        "//bench:walk",
        "//client:timecrypt",
    ],
    alwayslink = True,
)

tc_binary(
    name = "timecrypt-bench",
    deps = [
        ":secret",
        "//bench/load:main",
    ],
)

tc_binary(
    name = "timecryptd",
    deps = [
        ":public",
        "//server:main",
    ],
)
