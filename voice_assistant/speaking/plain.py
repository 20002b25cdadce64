"""One short piece of inline markdown as plain words."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from voice_assistant.speaking.marks import UNSPOKEN, with_marks_said
from voice_assistant.speaking.names import with_short_names
from voice_assistant.text.language import Language
from voice_assistant.text.scripts import CJK

# Emphasis is removed by pattern, not by the parser: it may span sentences that are long spoken,
# and CommonMark would find it in `__init__.py` and 2*3*4.
_PARSER = MarkdownIt("zero", {"maxNesting": 4}).enable(
    ["backticks", "escape", "entity", "link", "image", "autolink", "strikethrough"]
)
_PARSER.disable("text_join")  # Keeps an escaped mark apart from the text around it.
_NEEDS_PARSER = re.compile(r"[`\\&]|\]\(|<\w+[:@]|~~")
_STRUCK_HTML = re.compile(r"<(del|s|strike)>.*?</\1>")

# Marks that are meant literally hide in the private use area while the others are removed.
_MARKS, _HIDDEN = "*_~<[`", "\ue000\ue001\ue002\ue003\ue004\ue005"
_HIDE, _SHOW = str.maketrans(_MARKS, _HIDDEN), str.maketrans(_HIDDEN, _MARKS)
# A command keeps its paths whole, so its slashes hide while the others are shortened.
_HIDE_SLASHES = str.maketrans("/\\", "\ue006\ue007")
_SHOW_SLASHES = str.maketrans("\ue006\ue007", "/\\")
_DUNDERS = (
    "|".join(
        name.strip("_")
        for name in sorted({*dir(type), *dir(dict), *dir(int)})
        if name.startswith("__")
    )
    + "|main|all|file|slots|future|pycache|tests|version|a?enter|a?exit|a?next"
)
_PAIR = re.compile(r"(?<![\w/*)])(\*\*?)(?!\s|/[^*]*/\*)([^*]+)(?<!\s)\1(?!\*)")
_LITERAL = re.compile(
    rf"\b__(?:{_DUNDERS}|[a-z]+_[a-z]+)__\b|\b__\w{{1,40}}__(?=[./]\w|[(/])|(?<=\w[./])_\w+|(?<=/)_\w+"
    r"|(?<![^\s(])_{1,2}[a-z]\w{0,60}(?<!_)\b(?![^_]{0,200}_+(?!\w))"  # _private, never closed
    r"|(?<=/)\*+|\*+(?=/)|(?<![^\s(_])\*(?=\.\w)"  # globs
    r"|(?<=[0-9A-Za-z)])\*{1,2}(?=[0-9(])|(?<=[0-9A-Za-z])\*(?=[0-9A-Za-z])"  # 2*3
    r"|(?<=\S )\*{1,2}(?= \S)"  # 2 * 3
)
_MARK = re.compile(
    rf"\*+|~~+|`+|(?<![^\W{CJK}])_+|(?<!_)_++(?![^\W{CJK}])|(?<!\S)#+$|\[\^\w{{1,20}}\]:?|\[![A-Z]+\]"
)
_TAG = re.compile(
    r"<!--.{0,500}?-->|</?(?:br|hr|details|summary)\s?/?>|</(?:p|b|i|em|strong|code|kbd|sub|sup|a)>"
    r"|(?<!\w)<(?:p|b|i|em|strong|code|kbd|sub|sup|a href=[^<>]*)>"
)
_REFERENCE = re.compile(r"(?<![\w\]\[])\[([^\[\]]*[^\W\d][^\[\]]*)\]\[[\w -]*\]")
_RULE = re.compile(r"[-=]{3,}(?!>)")

_URL = re.compile(
    r"(?<![A-Za-z0-9])(?:[a-z][a-z0-9+]{1,15}://|www\.|data:\w+/)[!#-;=?-~]*[\w/=#]", re.ASCII
)
_UUID = re.compile(r"(?<![0-9a-z])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", re.I | re.ASCII)
_TOKEN = re.compile(r"\b(?:sha\d+:|[A-Za-z]{1,8}[_-])?([0-9A-Za-z]{7,})\b(?!\.[a-z])", re.ASCII)
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]+|0x[0-9a-f]{9,}", re.I)
_NOT_HEX = re.compile(r"\d{1,3}e\d{1,3}|\d+[bdf]|ed25519", re.I)


def plain(markdown: str, language: Language) -> str:
    text = markdown
    if _NEEDS_PARSER.search(text):
        text = _words(_PARSER.parseInline(text)[0].children or [])
    text = _URL.sub(lambda _: language.say("link"), text)
    text = _REFERENCE.sub(r"\1", _TAG.sub(" ", _STRUCK_HTML.sub("", text)))
    text = _LITERAL.sub(lambda found: found[0].translate(_HIDE), _PAIR.sub(r"\2", text))
    text = _RULE.sub(" ", _MARK.sub("", text)).translate(_SHOW)
    text = with_short_names(text).translate(_SHOW_SLASHES)
    text = _UUID.sub(lambda _: language.say("id"), text)
    text = _TOKEN.sub(lambda found: _mention(found, language), text)
    text = with_marks_said(" ".join(text.replace("➡", "→").split()), language)
    return re.sub(r" (?=, |[,.!?]$)", "", " ".join(text.split()))


def as_code(text: str) -> str:
    """`text` as inline code, so that no part of a command is taken for a tag or for struck text."""
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {' '.join(text.split())} {ticks}"


def _words(tokens: list[Token]) -> str:
    words = []
    struck = 0
    for token in tokens:
        struck += token.nesting if token.tag == "s" else 0
        if struck:
            continue
        content = UNSPOKEN.sub("", token.content)  # An entity can name any character.
        if token.type == "image":
            words.append(_words(token.children or []))
        elif token.type == "text" or _URL.search(content):
            words.append(content)
        elif " " in content:
            words.append(content.translate(_HIDE | _HIDE_SLASHES))
        else:
            words.append(content.translate(_HIDE))
    return "".join(words)


def _mention(found: re.Match[str], language: Language) -> str:
    body = found[1]
    prefix = found[0].removesuffix(body)
    if _HEX.fullmatch(body) and not _NOT_HEX.fullmatch(body):
        if prefix[-1:] in ("", ":"):
            return language.say("hash")
        return language.say("id") if len(body) >= 12 else found[0]
    # Names have a number or two in them. Random strings keep switching.
    switches = sum(a.isdigit() != b.isdigit() for a, b in pairwise(body))
    wordy = sum(map(len, re.findall("[a-z]{3,}", body))) > len(body) / 2
    if len(body) >= 16 and switches >= 4 and not (wordy and not body.islower()):
        return language.say("id")
    return found[0]
