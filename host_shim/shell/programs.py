"""What a program does with its arguments. The lists of names are in programs.toml."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath

from host_shim.shell.effects import FETCH, SEND, UNREAD, Effect, Harm
from host_shim.shell.invocation import Invocation, group, is_destroying, table
from host_shim.shell.places import Word, paths_of, shortened

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SITE = re.compile(r"(?:\w+://(?:[^/@]*@)?)?([\w.-]+)(?::\d+)?(?:[/?#].*)?", re.S)
_SENDING = ("--data", "--form", "--json", "--upload", "--request", "--post", "--method", "--body")
_GIT_FORCE = {"branch": "-d -D -f -M -C", "tag": "-d -f", "switch": "-C", "checkout": "-B"}
_FIND_ACTIONS = ("-delete", "-exec", "-ok")
_SED_ADDRESS = r"(?:\d+|\$|/[^/\\]*/)"
_SED_WITHOUT_EFFECTS = re.compile(
    rf"(?:(?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?)?"
    r"(?:[pdq]|s([/|#,:])(?:(?:(?!\1)[^\\]|\\.)*\1){2}[gipI\d]*)(?:; ?|$))+"
)


def effects_of(call: Invocation) -> list[Effect]:
    if not call.words or call.program in group("silent"):
        return []
    if not call.words[0].known or call.words[0].pattern or call.words[0].said:
        return [
            call.unread() if call.fed_from else Effect(Harm.UNREAD, "run", f"a program {UNREAD}")
        ]
    if "/" in call.program and (ran := _downloaded(call, call.words[0])):
        return ran
    name = " ".join([call.family, *(word.text for word in call.arguments[:1])])
    wrapper = name if name in table()["wrappers"] else call.family
    if wrapper in table()["wrappers"]:
        effects = _unwrap(call, wrapper)
    else:
        kind = next((kind for kind in _BY_GROUP if call.family in group(kind)), "")
        effects = (_BY_NAME.get(call.family) or _BY_GROUP.get(kind) or _any_program)(call)
    # A file that is named like a well-known program may be anything.
    if "/" in call.program and not any(call.program in effect.what for effect in effects):
        effects.append(call.run())
    return effects


def assignment(word: Word) -> Effect:
    """A variable can change what a program does, so its value is part of the permission."""
    grant = f"set {word.text}" if word.known and word.text == shortened(word.text) else None
    return Effect(Harm.SLIGHT, "set", shortened(word.text.partition("=")[0]), grant)


def _any_program(call: Invocation, *, any_operands: bool = False) -> list[Effect]:
    named = " ".join([call.family, *(word.text for word in call.operands()), ""])
    if call.has(*table()["opaque_options"].get(call.family, "").split()) or any(
        named.startswith(f"{each} ") for each in table()["opaque_subcommands"]
    ):
        return [call.unread()]
    # An unknown wrapper, as in `conda run python -c …`.
    runs = {*call.subcommands()} & (group("shells") | group("interpreters") | {"python3"})
    if runs and call.has("-c", "-e", "--eval"):
        return [call.unread()]
    return [_by_its_words(call, any_operands=any_operands)]


def _by_its_words(call: Invocation, *, any_operands: bool = False) -> Effect:
    if not call.is_plain and any(map(is_destroying, (*call.subcommands(), *call.options))):
        return call.destroys()
    return call.run(any_operands=any_operands)


def _opaque(call: Invocation) -> list[Effect]:
    """Its arguments are code, so none of them is part of its name."""
    return [replace(call, words=call.words[:1]).unread()]


def _unwrap(call: Invocation, name: str) -> list[Effect]:
    wrapper, rest = table()["wrappers"][name], list(call.words[len(name.split()) :])
    flags, valued = wrapper.get("flags", "").split(), wrapper.get("valued", "").split()
    while rest and (rest[0].is_option or rest[0].text in flags):
        option = rest.pop(0).text
        if option == "--":
            break
        if option in valued:
            del rest[:1]
        elif name == "command" and option in ("-v", "-V"):
            return [call.run(any_operands=True)]
        elif option not in flags and not {option[:2], option.partition("=")[0]} & {*valued}:
            return [replace(call.unread(), what=name, root=wrapper.get("root", False))]
    del rest[: wrapper.get("skip", 0)]
    settings = list(takewhile(lambda word: _ASSIGNMENT.match(word.text), rest))
    words = rest[len(settings) :]
    if name == "xargs" and words:
        words = _with_found(words, call.values("-I"), Word("", False, said="what xargs is given"))
    runner = call.runner + f"{name} " * wrapper.get("named", False)
    inner = replace(call, words=tuple(words), runner=runner)
    effects = [*map(assignment, settings), *(effects_of(inner) if words else [call.run()])]
    if name == "xargs":  # Its input can add any option or path.
        effects = [replace(effect, grant=None) for effect in effects]
    return [replace(effect, root=True) for effect in effects] if wrapper.get("root") else effects


def _with_found(words: list[Word], marks: list[Word], found: Word) -> list[Word]:
    """Put `found` where a placeholder stands, or else at the end."""
    if not marks:
        return [*words, found]
    mark = marks[0].text
    return [
        found if word.text == mark else replace(word, known=word.known and mark not in word.text)
        for word in words
    ]


def _find(call: Invocation) -> list[Effect]:
    rest = [word for word in call.arguments if word.text not in ("-H", "-L", "-P")]
    roots = list(takewhile(lambda word: word.text[:1] not in "-(!", rest)) or [Word(".")]
    places = [call.place(root) for root in roots]
    under = " and ".join(place.name.replace("the whole ", "the ") for place in places)
    tests = takewhile(lambda word: not word.text.startswith(_FIND_ACTIONS), rest)
    search = shortened(" ".join(["find", *(word.text for word in tests if word not in roots)]))
    found = Word("", said=f"what {search} matches in {under}")
    effects, words = [], iter(rest)
    for word in words:
        if word.text == "-delete":
            effects.append(call.change(Harm.DESTROYS, "delete", found))
        elif word.text in ("-exec", "-execdir", "-ok", "-okdir"):
            inner = list(takewhile(lambda word: word.text not in (";", "+"), words))
            folders = frozenset({None}) if word.text.endswith("dir") else call.folders
            each = tuple(_with_found(inner, [Word("{}")], found))
            effects += effects_of(replace(call, words=each, folders=folders))
        elif word.text.startswith(("-fprint", "-fls")):
            effects += call.write(next(words, Word("-")))
    outside = any(place.outside for place in places)
    effects = [replace(effect, outside=effect.outside or outside) for effect in effects]
    named = any(str(found.said) in effect.what for effect in effects)
    return effects if named else [*effects, call.run(any_operands=True)]


def _shell(call: Invocation) -> list[Effect]:
    operands = call.operands(("-o", "-O", "-eo", "-euo", "-euxo"))
    before = takewhile(lambda word: not operands or word is not operands[0], call.arguments)
    options = replace(call, words=(call.words[0], *before))
    if options.has("--rcfile", "--init-file") or any(w.text[:1] == "+" for w in operands[:1]):
        return [call.unread()]
    if options.has("-c") and operands and operands[0].known:
        return call.read_script(operands[0].text, call.folders)
    if not operands and call.script is not None:
        return call.read_script(call.script, call.folders)
    if options.has("-c", "-s") or not operands:
        return [call.run() if call.has("--version") else call.unread()]
    return _script(call, operands[0])


def _interpreter(call: Invocation) -> list[Effect]:
    texts = [word.text for word in call.arguments]
    options = list(takewhile(lambda text: text in ("-u", "-B", "-I", "-O", "-3"), texts))
    rest = call.arguments[len(options) :]
    if texts in (["--version"], ["-V"], ["--test"]):
        return [call.run()]
    if call.family in ("python", "pypy") and len(rest) > 1 and rest[0].text == "-m":
        runner = f"{call.runner}{call.program} -m "
        return effects_of(replace(call, words=rest[1:], runner=runner))
    if not rest or rest[0].is_stream:
        return [call.unread()]
    if rest[0].is_option:  # Its code is in its arguments, so a download on its input is only data.
        known = all(word.known for word in rest)
        return [(replace(call, fed_from=None) if known else call).unread()]
    return _script(call, rest[0])


def _script(call: Invocation, file: Word) -> list[Effect]:
    if not file.known or file.said or file.is_stream:
        return [call.unread()]
    return _downloaded(call, file) or [_by_its_words(call)]


def _source(call: Invocation) -> list[Effect]:
    sourced = replace(call, words=(Word("source"), *call.arguments))
    return _script(sourced, call.arguments[0]) if call.arguments else []


def _downloaded(call: Invocation, file: Word) -> list[Effect]:
    site = call.downloads.get(PurePosixPath(file.text).name)
    return [replace(call, fed_from=site).unread()] if site else []


def _fetch(call: Invocation) -> list[Effect]:
    curl = call.family == "curl"
    if call.has("-K", "--config") if curl else call.has("-e", "--execute", "-i", "--input-file"):
        return [call.unread()]
    saved = call.values("-o", "--output") if curl else call.values("-O", "--output-document")
    operands = [word for word in call.operands() if word not in saved]
    texts = [word.text.strip('"') for word in operands]
    urls = [text for text in texts if "://" in text] or texts[-1:]
    sites = [found[1] if (found := _SITE.fullmatch(url)) else f"a site {UNREAD}" for url in urls]
    if not sites:
        return [call.run()]
    if call.has("-O", "--remote-name") if curl else not saved:
        saved += [Word(PurePosixPath(url.partition("?")[0]).name) for url in urls]
    call.downloads.update({PurePosixPath(file.text).name: sites[0] for file in saved})
    sends = any(word.text.startswith(_SENDING) for word in call.arguments) or (
        curl and call.has("-d", "-F", "-T", "-X")
    )
    outside = replace(call, words=tuple(w for w in call.words if w not in saved)).run().outside
    options = f" with {' '.join([call.family, *call.options])}" * bool(call.options)
    fetches = [
        _request(call, site)
        if sends
        else Effect(Harm.ORDINARY, FETCH, site, None if outside else f"{FETCH} {site}{options}")
        for site in sites
    ]
    written = [effect for file in saved for effect in call.write(file)]
    return [*fetches, *written, *([call.run()] if outside else [])]


def _request(call: Invocation, site: str) -> Effect:
    methods = call.values("-X", "--request", "--method")
    if not methods:
        return Effect(Harm.REACHES_OUT, SEND, site)
    method = shortened(methods[-1].text.upper())
    harm = Harm.DESTROYS if is_destroying(method) else Harm.REACHES_OUT
    return Effect(harm, f"send a {method} request to", site)


def _delete(call: Invocation) -> list[Effect]:
    return [call.change(Harm.DESTROYS, "delete", word) for word in call.operands()] or [call.run()]


def _copy(call: Invocation) -> list[Effect]:
    """Both cp and mv, which silently replace what is at their target."""
    operands, into = call.operands(("-t",)), call.values("-t", "--target-directory")
    if len(operands) + len(into) < 2:
        return [call.destroys()]
    *sources, target = *operands, *into[:1]
    paths = paths_of(target, call.folders)
    is_folder = all(path and os.path.isdir(path) for path in paths) and not call.has("-T")  # noqa: PTH112
    effects = []
    for source in sources:
        name = source.text.rstrip("/").rpartition("/")[2]  # "a/." is what is in a.
        inside = replace(source, text=f"{target.text}/{name}")
        start, end = call.place(source), call.place(inside if is_folder else target)
        if end.exists and not source.said:
            effects.append(Effect(Harm.OVERWRITES, "overwrite", end.name, outside=end.outside))
        verb = {"cp": "copy", "mv": "move"}[call.family]
        one_new_file = verb == "copy" and not (end.guarded or start.many)
        grant = " ".join(["run cp", *call.options]) if one_new_file else None
        what = f"{start.name} to {call.place(target).name.replace('the whole ', 'the ')}"
        effects.append(
            Effect(Harm.ORDINARY, verb, what, grant, outside=start.outside or end.outside)
        )
    return effects


def _link(call: Invocation) -> list[Effect]:
    return [call.destroys() if call.has("-f", "--force") else call.run()]


def _tee(call: Invocation) -> list[Effect]:
    append = call.has("-a", "--append")
    return [effect for file in call.operands() for effect in call.write(file, append=append)]


def _truncate(call: Invocation) -> list[Effect]:
    files = call.operands(("-s", "--size", "-r"))
    return [call.change(Harm.OVERWRITES, "overwrite", file) for file in files] or [call.run()]


def _sed(call: Invocation) -> list[Effect]:
    operands = [word for word in call.operands(("-e", "--expression")) if word.text]
    scripts = call.values("-e", "--expression") or [operands.pop(0) if operands else Word("")]
    read = all(len(s.text) < 500 and _SED_WITHOUT_EFFECTS.fullmatch(s.text) for s in scripts)
    effects = [] if read and not call.has("-f", "--file") else _opaque(call)
    if call.has("-i", "--in-place"):
        effects += [call.change(Harm.OVERWRITES, "rewrite", file) for file in operands]
    return effects or [call.run(any_operands=True)]


def _git(call: Invocation) -> list[Effect]:
    valued = table()["valued"]["git"].split()
    command, *operands = call.operands(valued) or [Word("")]
    leading = list(takewhile(lambda word: word is not command, call.arguments))
    own = replace(call, words=(call.words[0], *call.arguments[len(leading) + 1 :]))
    texts = [word.text for word in operands]
    if any(word.text.startswith(("-c", "--config-env", "--exec-path")) for word in leading) or (
        command.text == "rebase" and own.has("-x")
    ):
        return [call.unread()]
    if damage := _git_damage(command.text, own, texts):
        outside = replace(call, words=(call.words[0], *leading)).run().outside
        return [Effect(Harm.DESTROYS, damage[0], shortened(damage[1]), outside=outside)]
    if command.text == "config":  # A setting can make any later git command run a program.
        return [replace(call.run(), grant=None)]
    if own.has(*_GIT_FORCE.get(command.text, "").split()):
        return [call.destroys()]
    # What is pushed, and to where, is all that there is to a push.
    particular = command.text == "push" or any(
        is_destroying(word.text)
        or (len(word.text.split()) == 1 and (":" in word.text or call.place(word).many))
        for word in own.operands(("-m", "--message"))
    )
    return _any_program(call, any_operands=call.program == "git" and not particular)


def _git_damage(command: str, call: Invocation, operands: list[str]) -> tuple[str, str] | None:
    named = " ".join(operands)
    match command:
        case "push" if call.has("--mirror"):
            return "overwrite or delete", f"every branch and tag on {named or 'the remote'}"
        case "push" if call.has("-d", "--delete") or " :" in named:
            return "delete", f"{' '.join(operands[1:]).lstrip(':')} from {''.join(operands[:1])}"
        case "push" if call.has("-f", "--force", "--force-with-lease") or "+" in named:
            return "force-push", f"to {named.replace('+', '')}" if named else "this branch"
        case "reset" if call.has("--hard"):
            return "discard", "all uncommitted changes" + (named and f" and reset to {named}")
        case "clean" if not call.has("-n", "--dry-run"):
            return "delete", "untracked and ignored files" if call.has(
                "-x", "-X"
            ) else "untracked files"
        case "checkout" | "switch" if call.has("-f", "--force", "--discard-changes"):
            return "discard", "all uncommitted changes"
        case "restore" if call.has("-W", "--worktree") or not call.has("-S", "--staged"):
            return "discard", _changes_to(operands)
        case "checkout" if not call.has("-b", "-B") and _names_files(call):
            return "discard", _changes_to(operands)
    return None


def _names_files(call: Invocation) -> bool:
    """To git, a name that is a file or a pattern is no branch, and nor is a second name."""
    names = call.operands()
    return (
        Word("--") in call.arguments
        or len(names) > 1
        or any(
            word.may_match or word.text.startswith(":") or call.place(word).exists for word in names
        )
    )


def _changes_to(files: list[str]) -> str:
    whole = not files or "." in files
    return "all uncommitted changes" if whole else f"uncommitted changes to {' '.join(files)}"


_Reader = Callable[[Invocation], list[Effect]]
_BY_NAME: dict[str, _Reader] = {
    ".": _source,
    "cp": _copy,
    "curl": _fetch,
    "find": _find,
    "git": _git,
    "ln": _link,
    "mv": _copy,
    "sed": _sed,
    "source": _source,
    "tee": _tee,
    "truncate": _truncate,
    "wget": _fetch,
}
_BY_GROUP: dict[str, _Reader] = {
    "deleters": _delete,
    "destroyers": lambda call: [call.destroys()],
    "interpreters": _interpreter,
    "opaque": _opaque,
    "shells": _shell,
}
