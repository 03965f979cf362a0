"""Loads libtimecrypt, and declares the functions that this package calls."""

import contextlib
import ctypes
import os
import pathlib
from collections.abc import Iterable, Iterator
from typing import Any

from ._errors import InvalidError, error_for

Handle = int  # a pointer that only the library looks behind

TIME_MIN, TIME_MAX = -2**63, 2**63 - 1
TYPE_NONE, TYPE_INT, TYPE_DOUBLE, TYPE_TEXT = range(4)


# Each function's result, and then its arguments. A result of "!" is a status, which is raised.
CODES: dict[str, Any] = {
    "!": ctypes.c_int, "-": None, "b": ctypes.c_bool, "d": ctypes.c_double, "e": ctypes.c_int,
    "i": ctypes.c_int64, "n": ctypes.c_size_t, "p": ctypes.c_void_p, "s": ctypes.c_char_p,
    "u": ctypes.c_uint32,
}
SIGNATURES = dict(pair.split(":") for pair in """
    last_error:s last_cause:e stat_name:se time_parse:!psp zone_name:sp
    canceller_new:!p canceller_free:-p canceller_attach:-p canceller_cancel:-p
    identity_create:!sp identity_create_protected:!ssp identity_load:!sp identity_open:!sp
    identity_unlock:!ps identity_id:sp identity_free:-p
    client_open:!psp client_close:-p client_set_ca:!ps client_set_timeout:-pu
    client_set_warning_handler:-ppp client_set_contact:!pss client_each_contact:!ppp
    client_back_up_contacts:!p client_revoke_rules:!psspp
    stream_open:!psp stream_open_many:!ppnp stream_create:!pspp stream_close:-p stream_name:sp
    stream_window:sp stream_zone:pp stream_access:ep stream_is_from_stranger:bp
    stream_column_count:np stream_column_name:spn stream_column_unit:sps
    stream_text_column_count:np stream_text_column_name:spn stream_has_column:bps
    stream_has_text_column:bps stream_has_boolean_column:bps stream_check_write:!ppn
    stream_delete:!p stream_delete_range:!pii
    stream_options_new:!p stream_options_free:-p stream_options_set_window:!ps
    stream_options_set_zone:!ps stream_options_fit_window:-ppnn
    stream_list_open:!psp stream_list_open_available:!psp stream_list_close:-p stream_list_count:np
    stream_list_get:ppn stream_list_refusal_count:np stream_list_refusal:spn
    writer_new:!pp writer_free:-p writer_set_keep_duplicates:-pb writer_column:!ppsp
    writer_finish:!pu column_set_unit:!ps column_append_many:!pppn column_append_many_ints:!pppn
    column_append_many_bools:!pppn column_append_text:!pis
    scan_open_with:!ppniiup scan_close:-p scan_column_count:np
    scan_column_name:spn scan_next:!ppp scan_next_many:!pnpppp
    query_new:!pp query_free:-p query_add_stream:!pp query_add_optional_stream:!pp
    query_add_column:!ps query_add_stat:!pe query_add_quantile:!pd query_set_range:!pii
    query_set_range_text:!pss query_set_every:!ps query_set_zone:!ps query_set_fill:!pe
    query_set_profile:!pe query_set_group_by:!ps query_set_combine:-pb query_set_approximate:-pb
    query_set_skip_deleted:-pb query_run:!pp
    result_free:-p result_row_count:np result_series_length:npn result_stream:spn
    result_column:spn result_zone:ppn result_has_stat:bpe result_double:dpne
    result_omission_count:np result_omission:spn result_copy_times:!pnnpp
    result_copy_values:!pnnepp result_copy_point_times:!pnnep result_copy_quantiles:!pnnnppp
    result_copy_marks:!pnnp
    grant_new:!ep grant_free:-p grant_set_range_text:!psss grant_set_resolution:!ps
    grant_add_column:!ps grant_add_stat:!pe grant_set_expiry_text:!ps grant_set_private:!pb
    grant_disclosure:sp grant_warnings:sp stream_grant_many:!pnsppp stream_revoke_many:!pnspp
    stream_open_even_broken:!psp stream_each_grant:!ppp permit_holder:sp permit_description:sp
""".split())


def _load() -> ctypes.CDLL:
    """A wheel or a prefix has the library beside this file. Otherwise it is the system's."""
    beside = pathlib.Path(__file__).with_name("libtimecrypt.so")
    path = os.environ.get("TIMECRYPT_LIBRARY") or (
        str(beside) if beside.exists() else "libtimecrypt.so.0")
    try:
        library = ctypes.CDLL(path)
        for name, codes in SIGNATURES.items():
            function = getattr(library, f"tc_{name}")
            function.restype, *function.argtypes = (CODES[code] for code in codes)
            if codes[0] == "!":
                function.errcheck = _raise_failure
    except (OSError, AttributeError) as error:
        raise ImportError(f"timecrypt needs libtimecrypt of this release or a later one ({error}); "
                          "install it, or name its file in TIMECRYPT_LIBRARY") from None
    return library


def _raise_failure(status: int, *_: object) -> int:
    if status != 0:
        raise error_for(status, lib.tc_last_cause(), decode(lib.tc_last_error()))
    return status


# ctypes releases the interpreter's lock for the length of each call.
lib = _load()


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def encode(text: object, what: str) -> bytes:
    """C would stop at a NUL, and so act on another name than the caller's."""
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a str, not {type(text).__name__}")
    if "\0" in text:
        raise InvalidError(f"{what} has a NUL character")
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidError(f"{what} is not valid Unicode") from None


def encode_optional(text: object, what: str) -> bytes | None:
    return None if text is None else encode(text, what)


def encode_all(texts: str | Iterable[str] | None, what: str) -> list[bytes]:
    """One text counts as a list of one."""
    return [encode(text, what) for text in ([texts] if isinstance(texts, str) else
                                            [] if texts is None else texts)]


def array_of(kind: Any, items: list[Any]) -> Any:
    return (kind * len(items))(*items)


def make(function: Any, *arguments: object) -> Handle:
    """Calls a function whose last argument receives a handle."""
    handle = ctypes.c_void_p()
    function(*arguments, ctypes.byref(handle))
    assert handle.value is not None
    return handle.value


@contextlib.contextmanager
def owned(free: Any, function: Any, *arguments: object) -> Iterator[Handle]:
    """The same, and frees it afterwards."""
    handle = make(function, *arguments)
    try:
        yield handle
    finally:
        free(handle)
