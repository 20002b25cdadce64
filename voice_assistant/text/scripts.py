"""Writing systems: which ones put no spaces between words."""

import re

CJK = "\u3040-\u30ff\u3400-\u9fff"
"""Kana and Chinese characters, for use inside a pattern's `[]`. Each counts as a word."""
CJK_CHARACTER = re.compile(f"[{CJK}]")

UNSPACED_LANGUAGES = frozenset({"zh", "yue", "ja", "th", "lo", "my"})
