"""Text formatting of names and values, and the color palette of classes and clusters."""

import datetime as dt
import re

import numpy as np

# Okabe and Ito's colorblind-safe colors, then three of Paul Tol's. Shape (10, 3), from 0 to 255.
RGB_PALETTE = (
    np.frombuffer(
        bytes.fromhex("0072b2 e69f00 009e73 cc79a7 56b4e9 d55e00 f0e442 332288 882255 999933"),
        np.uint8,
    )
    .reshape(-1, 3)
    .astype(float)
)
_CONTROL_CHARACTERS = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def format_single_line(value: object) -> str:
    """Format `value` with control characters escaped, so that it cannot break a text's layout."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return format_time(value)
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], str(value))


def format_time(time: np.datetime64 | np.timedelta64) -> str:
    """Format a date or a duration exactly, independently of its unit."""
    if isinstance(time, np.timedelta64):
        microseconds = time.astype("m8[us]")
        return str(microseconds.item() if microseconds == time else time)
    text = str(np.datetime_as_string(time, unit="auto")).replace("T", " ")
    return f"{text}:00" if text.count(":") == 1 else text


def format_seconds_as_time(kind: str, seconds: float) -> str:
    """Format `seconds` as a duration if `kind` is "duration", or else as a date since 1970."""
    if kind == "duration":
        return str(dt.timedelta(seconds=float(seconds)))
    return format_time(np.datetime64(round(seconds * 1e3), "ms"))
