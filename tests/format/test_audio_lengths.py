"""Audio whose header states a wrong length is read to its real end, or named in a warning."""

import io
import subprocess

import numpy as np
import pytest
import soundfile
import sounds
import stages
from onnx import parser, save
from sounds import RATE
from support import BRIEF, TOOLS, measure

SOUND = sounds.noise(10 * RATE)
PLAIN = [
    *(("WAV", subtype) for subtype in ("PCM_16", "PCM_24", "PCM_U8", "FLOAT", "ULAW")),
    *((container, "PCM_16") for container in ("WAVEX", "AIFF", "AU", "CAF", "W64", "RF64")),
]


def encoded(sound, container, subtype=None, **options):
    file = io.BytesIO()
    soundfile.write(file, sound, RATE, subtype, format=container, **options)
    return file.getvalue()


def decoded(content):
    return soundfile.read(io.BytesIO(content), dtype="float32")[0]


def stating(frames, container, subtype):
    """All of the sound, under the header of its start."""
    whole, start = (encoded(sound, container, subtype) for sound in (SOUND, SOUND[:frames]))
    header = len(encoded(SOUND[:0], container, subtype))
    return start[:header] + whole[header:]


@pytest.fixture
def read(tmp_path):
    def run(content, name="sound"):
        (tmp_path / name).write_bytes(content)
        doubt = subprocess.check_output([TOOLS / "logmel", tmp_path / name, "{}", tmp_path])
        return np.load(tmp_path / "waveform.npy"), doubt.decode()

    return run


@pytest.mark.parametrize("container, subtype", PLAIN)
@pytest.mark.parametrize("frames", [0, RATE])
def test_plain_samples_are_read_past_the_stated_length(read, container, subtype, frames):
    got, _ = read(stating(frames, container, subtype))
    np.testing.assert_array_equal(got, decoded(encoded(SOUND, container, subtype)))


@pytest.mark.parametrize(
    "container, subtype",
    [
        *PLAIN,
        ("WAV", "IMA_ADPCM"),
        ("CAF", "ALAC_16"),
        ("FLAC", None),
        ("OGG", "VORBIS"),
        ("OGG", "OPUS"),
        ("MP3", None),
    ],
)
def test_sound_files_raise_no_doubt(read, container, subtype):
    content = encoded(SOUND, container, subtype)
    got, doubt = read(content)
    np.testing.assert_allclose(got, decoded(content), atol=1e-5)
    assert doubt == ""


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_U8"])
@pytest.mark.parametrize(
    "tail", [b"id3 " + (20000).to_bytes(4, "little"), b"ID3\4\0\0\0\1\x1c\x20"]
)
def test_cover_art_is_not_taken_for_audio(read, subtype, tail):
    got, doubt = read(encoded(SOUND[1:], "WAV", subtype) + tail + SOUND.tobytes()[:20000])
    assert (len(got), doubt) == (len(SOUND) - 1, "")


def test_a_variable_rate_mp3_needs_no_length_header(read):
    fading = np.concatenate([SOUND[:RATE] * 5, SOUND[RATE:] * 0.002])
    content = encoded(fading, "MP3", bitrate_mode="VARIABLE", compression_level=0.2)
    content = content[content.index(content[:2], content.index(b"LAME")) :]
    assert len(decoded(content)) < 0.9 * len(SOUND)
    for start in (0, 7):
        got, doubt = read(content[start:], "sound.mp3")
        assert abs(len(got) - len(SOUND)) < 0.2 * RATE and doubt == ""


def test_joined_mp3_files_are_read_whole(read):
    got, _ = read(encoded(SOUND, "MP3") * 2)
    assert abs(len(got) - 2 * len(SOUND)) < 0.2 * RATE


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_what_is_left_of_joined_files_is_owned_up_to(read, subtype):
    got, doubt = read(encoded(SOUND, "OGG", subtype) + encoded(SOUND[::-1], "OGG", subtype))
    assert len(got) == len(SOUND) and "not read" in doubt


def test_what_is_left_of_compressed_samples_is_owned_up_to(read):
    got, doubt = read(stating(RATE, "WAV", "IMA_ADPCM"))
    assert len(got) < 2 * RATE and "not read" in doubt


@pytest.mark.parametrize("stated", [0, RATE, 2**32 - 1])
def test_a_flac_file_is_read_whole_or_doubted(read, stated):
    content = bytearray(encoded(SOUND, "FLAC"))
    content[22:26] = stated.to_bytes(4, "big")
    got, doubt = read(content)
    assert (len(got), bool(doubt)) == ((RATE, True) if stated == RATE else (len(SOUND), False))


def test_a_cut_file_gives_what_it_has(read):
    got, _ = read(encoded(SOUND, "WAV", "FLOAT")[: -4 * RATE])
    np.testing.assert_array_equal(got, SOUND[:-RATE])


def test_the_warning_names_the_file(tmp_path):
    (tmp_path / "piped.wav").write_bytes(stating(0, "WAV", "PCM_16"))
    graph = '<ir_version: 9, opset_import: ["": 17]> g (float[1,80,n] log_mel) => (float[1,80,n] y)'
    save(parser.parse_model(graph + "{ y = Relu(log_mel) }"), tmp_path / "m.onnx")
    run = ("m.onnx", "--frontend", "whisper", "--audio", "piped.wav")
    manifest = stages.manifest(tmp_path, [{"frontend": "whisper", "audio": "piped.wav"}])
    for command in (run, ("pipeline", manifest)):
        warnings = measure(*command, *BRIEF, cwd=tmp_path)["cases"][0]["warnings"]
        (message,) = [each["message"] for each in warnings if each["code"] == "audio_length"]
        assert "piped.wav holds more than its header states" in message
