"""Word errors and time on a folder of recordings, beside stock faster-whisper on the same model.

The folder's manifest.tsv has the columns `file` and `transcript`.
"""

import argparse
import csv
import re
import time
from pathlib import Path

from voice_assistant.listening.audio import read_audio
from voice_assistant.listening.model_folder import model_folder
from voice_assistant.listening.whisper import Transcriber

SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
ORDINALS |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}


def spell(number: int) -> list[str]:
    if number < 20:
        return [SMALL[number]]
    if number < 100:
        return [TENS[number // 10 - 2], *(spell(number % 10) if number % 10 else [])]
    if 1100 <= number < 2000 and number % 100 >= 10:  # A year.
        return spell(number // 100) + spell(number % 100)
    size, name = (100, "hundred") if number < 1000 else (1000, "thousand")
    return [*spell(number // size), name, *(spell(number % size) if number % size else [])]


def words(text: str) -> list[str]:
    """Lower-case words without punctuation, with numbers spelled out."""
    found = []
    for word in re.findall(r"[^\W_]+(?:'\w+)?", text.lower()):
        if not (number := re.fullmatch(r"(\d+)(st|nd|rd|th)?", word)):
            found.append(word)
            continue
        found += spell(int(number[1]))
        if number[2]:
            found[-1] = ORDINALS.get(found[-1], re.sub("y$", "ie", found[-1]) + "th")
    return found


def word_errors(said: str, heard: str) -> int:
    """The fewest words to change, add or drop."""
    heard_words = words(heard)
    row = list(range(len(heard_words) + 1))
    for word in words(said):
        above, row = row, [row[0] + 1]
        for at, other in enumerate(heard_words):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]


def main() -> None:
    from faster_whisper import WhisperModel

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="base.en")
    parser.add_argument("--verbose", action="store_true", help="print each wrong transcript")
    options = parser.parse_args()
    with (options.folder / "manifest.tsv").open(encoding="utf-8-sig", newline="") as file:
        clips = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

    ours = Transcriber(options.model)
    ours.load()
    stock = WhisperModel(str(model_folder(options.model)), compute_type="int8")
    engines = {
        "voice-assistant": ours.transcribe,
        "faster-whisper": lambda audio: "".join(
            segment.text for segment in stock.transcribe(audio, language="en")[0]
        ),
    }
    errors, seconds = dict.fromkeys(engines, 0), dict.fromkeys(engines, 0.0)
    for clip in clips:
        audio = read_audio(options.folder / clip["file"])
        for name, transcribe in engines.items():
            start = time.perf_counter()
            heard = transcribe(audio)
            seconds[name] += time.perf_counter() - start
            errors[name] += (wrong := word_errors(clip["transcript"], heard))
            if wrong and options.verbose:
                print(f"{clip['file']}, {name}, {wrong} wrong: {heard}")
    total = sum(len(words(clip["transcript"])) for clip in clips)
    print(f"{len(clips)} clips, {total} words, {options.model}")
    for name in engines:
        ratio = seconds[name] / seconds["faster-whisper"]
        print(f"{name:16} {errors[name] / total:5.1%} word errors  {ratio:.2f}× the time")


if __name__ == "__main__":
    main()
