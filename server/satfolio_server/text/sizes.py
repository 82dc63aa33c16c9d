"""Byte counts as people write them."""

import re

KIB, MIB, GIB, TIB = 1 << 10, 1 << 20, 1 << 30, 1 << 40
_UNITS = {"T": TIB, "G": GIB, "M": MIB, "K": KIB, "": 1}


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([KMGT]?)I?B?", text.strip().upper())
    size = int(float(match[1]) * _UNITS[match[2]]) if match else 0
    if size <= 0:
        raise ValueError("expected a size such as 512M or 2G")
    return size


def format_size(size: int) -> str:
    unit = next(unit for unit, factor in _UNITS.items() if size >= factor or not unit)
    return f"{size / _UNITS[unit]:.4g}{unit or 'B'}"
