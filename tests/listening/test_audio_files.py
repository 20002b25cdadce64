import av
import numpy as np
import pytest

from tests.speech import silence, speak, write_audio
from voice_assistant.errors import BadInputError
from voice_assistant.listening.audio import from_pcm, read_audio

WORDS = "Delete the files in the build folder only."


def refusal(path):
    with pytest.raises(BadInputError) as caught:
        read_audio(path)
    assert path.name in str(caught.value)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "m4a", "ogg", "webm"])
@pytest.mark.parametrize(("rate", "layout"), [(8000, "mono"), (44100, "stereo")])
def test_every_format_gives_the_same_sound(tmp_path, suffix, rate, layout):
    path = write_audio(tmp_path / f"a.{suffix}", speak(WORDS, rate), rate, layout=layout)
    samples, expected = read_audio(path), from_pcm(speak(WORDS))
    assert samples.dtype == np.float32
    assert abs(len(samples) - len(expected)) < 0.2 * 16000
    # Some encoders put their delay at the start.
    delay = np.correlate(samples[:24000], expected[:20000]).argmax()
    assert np.corrcoef(samples[delay:][:20000], expected[:20000])[0, 1] > 0.9


def test_the_content_decides_and_the_name_is_only_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_audio(tmp_path / "a.flac", speak(WORDS)).rename("concat:a%d.mp3")
    assert len(read_audio("concat:a%d.mp3")) == len(speak(WORDS)) // 2
    with pytest.raises(BadInputError, match="no such file"):
        read_audio("file:concat:a%d.mp3")


def test_a_wav_written_to_a_pipe_has_no_length_in_its_header(tmp_path):
    data = bytearray(write_audio(tmp_path / "a.wav", speak(WORDS)).read_bytes())
    for at in (4, data.index(b"data") + 4):
        data[at : at + 4] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(data)
    assert len(read_audio(tmp_path / "a.wav")) == len(speak(WORDS)) // 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "is empty"),
        ("a.wav", b"These are my notes.\n" * 50, "not WAV"),
        ("a.mp3", b"These are my notes.\n" * 50, "not WAV"),
        ("a.ffconcat", b"ffconcat version 1.0\nfile real.wav\n", "not WAV"),
        ("a.m3u8", b"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nreal.wav\n", "not WAV"),
    ],
    ids=range(5),
)
def test_what_is_not_audio_is_refused(tmp_path, name, content, cause):
    write_audio(tmp_path / "real.wav", silence(3))
    (tmp_path / name).write_bytes(content)
    assert cause in refusal(tmp_path / name)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    assert "no such file" in refusal(tmp_path / "gone.wav")
    assert "folder" in refusal(tmp_path)


def test_a_video_without_sound_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", 1, width=16, height=16)
        container.mux(stream.encode(av.VideoFrame(16, 16, "yuv420p")))
        container.mux(stream.encode(None))
    assert "no audio track" in refusal(tmp_path / "a.mp4")


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "m4a", "webm"])
def test_half_a_file_is_damaged(tmp_path, suffix):
    path = write_audio(tmp_path / f"a.{suffix}", speak(WORDS))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "damaged" in refusal(path)


def test_joined_mp3_files_are_read_through(tmp_path):
    path = write_audio(tmp_path / "a.mp3", speak(WORDS))
    path.write_bytes(2 * path.read_bytes())
    assert len(read_audio(path)) >= 2 * len(from_pcm(speak(WORDS)))


def test_ten_minutes_is_the_limit(tmp_path):
    assert len(read_audio(write_audio(tmp_path / "a.wav", silence(600)))) == 600 * 16000
    assert "10 minutes" in refusal(write_audio(tmp_path / "a.wav", silence(602)))
