import itertools

import av
import numpy as np
import pytest
from av.codec.hwaccel import hwdevices_available

from passerby.errors import InputError
from passerby.pictures import size_of, to_bgr
from passerby_workers.adapters import decoding
from passerby_workers.adapters.video import describe_video, read_video
from passerby_workers.config.cameras import Decoding
from support.footage import ffmpeg, find_square, square_x, write_video

X264 = ["-c:v", "libx264", "-preset", "ultrafast", "-threads", "1"]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "clean.mp4")


def assert_same_scene(path, clean, aspect=16 / 9, **options):
    frames, expected = list(read_video(path, "door", **options)), list(read_video(clean, "door"))
    assert [(frame.camera, frame.number, frame.damaged) for frame in frames] == [
        ("door", n, False) for n in range(1, 21)
    ]
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 10, abs=1e-3)
    for frame in frames:
        width, height = size_of(frame.yuv)
        assert width % 2 == height % 2 == 0
        assert width / height == pytest.approx(aspect, rel=0.02)
        assert find_square(frame.yuv) == pytest.approx((square_x(frame.number), 0.2), abs=0.01)
    assert np.median(frames[0].yuv[:20]) == pytest.approx(np.median(expected[0].yuv[:20]), abs=2)
    assert describe_video(path).frames == 20
    return frames


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Caméra 1: été 100%d.mp4", ["-c", "copy"]),
        ("bare.h264", ["-c", "copy"]),
        ("late start.ts", ["-c", "copy", "-output_ts_offset", "5000"]),
        ("wraps.ts", ["-c", "copy", "-output_ts_offset", "95441.5"]),
        ("reordered.mkv", [*X264, "-bf", "3"]),
        ("mjpeg.avi", ["-c:v", "mjpeg", "-pix_fmt", "yuvj422p", "-q:v", "3"]),
        ("full range.mp4", [*X264, "-pix_fmt", "yuvj420p"]),
        ("odd.mkv", ["-vf", "scale=321:181", "-c:v", "ffv1"]),
        ("odd 444.mp4", [*X264, "-vf", "scale=319:179", "-pix_fmt", "yuv444p"]),
        ("ten bits.mkv", [*X264, "-pix_fmt", "yuv420p10le"]),
        ("mislabelled.mkv", [*X264, "-pix_fmt", "yuv420p10le", "-bsf:v", "h264_metadata=matrix_coefficients=8"]),
        ("bottom up.avi", ["-c:v", "rawvideo", "-pix_fmt", "bgr24"]),
        ("rgb.mov", ["-c:v", "png"]),
        ("wide pixels.mp4", [*X264, "-vf", "scale=160:180,setsar=2"]),
        ("tall pixels.mp4", [*X264, "-vf", "scale=320:90,setsar=1/2"]),
        (
            "sound first.mkv",
            ["-f", "lavfi", "-i", "sine=d=2", "-map", "1", "-map", "0", "-c:v", "copy", "-c:a", "flac"],
        ),
    ],
)
def test_an_ordinary_file_shows_the_same_as_a_clean_one(tmp_path, clean, name, options):
    frames = assert_same_scene(ffmpeg("-i", clean, *options, tmp_path / name), clean)
    assert to_bgr(frames[0].yuv)[-10, 10].tolist() == pytest.approx([40, 40, 200], abs=8)


def test_bare_h265(tmp_path, clean):
    assert_same_scene(write_video(tmp_path / "bare.hevc", codec="hevc"), clean)


def test_grey_video_has_no_colour(tmp_path, clean):
    frames = assert_same_scene(ffmpeg("-i", clean, "-pix_fmt", "gray", "-c:v", "ffv1", tmp_path / "grey.mkv"), clean)
    assert np.all(frames[0].yuv[180:] == 128)


@pytest.mark.parametrize(
    ("degrees", "turn"), [(90, "transpose=clock"), (180, "hflip,vflip"), (270, "transpose=cclock")]
)
def test_a_phone_video_is_turned_upright(tmp_path, clean, degrees, turn):
    stored = ffmpeg("-i", clean, "-vf", turn, *X264, tmp_path / "stored.mp4")
    with av.open(stored) as source, av.open(tmp_path / "phone.mp4", "w") as phone:
        stream = phone.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            phone.mux(packet)
    assert_same_scene(tmp_path / "phone.mp4", clean)
    info = describe_video(tmp_path / "phone.mp4")
    assert (info.width, info.height, info.rate, info.duration_s, info.codec) == (320, 180, 10, 2, "h264")


def test_a_large_picture_is_halved_until_it_fits(tmp_path, clean):
    large = ffmpeg("-i", clean, "-vf", "scale=1300:732", *X264, tmp_path / "large.mp4")
    frames = assert_same_scene(large, clean, decoding=Decoding(max_side=400))
    assert (size_of(frames[0].yuv), describe_video(large).width) == ((326, 184), 1300)


def test_a_variable_rate_keeps_its_times(tmp_path):
    stamps = [0, 40, 80, 500, 540, 9000]
    frames = read_video(write_video(tmp_path / "uneven.mkv", frames=6, stamps=stamps), "a")
    assert [frame.time for frame in frames] == pytest.approx(np.array(stamps) / 1000)


def test_joined_recordings_change_size_and_never_go_back_in_time(tmp_path):
    sizes = [(640, 360), (1280, 720), (704, 576)]
    parts = [write_video(tmp_path / f"{size[0]}.ts", size, frames=5).read_bytes() for size in sizes]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    frames = list(read_video(tmp_path / "joined.ts", "a"))
    assert [size for size, _ in itertools.groupby(size_of(frame.yuv) for frame in frames)] == sizes
    assert [frame.time for frame in frames] == pytest.approx(np.arange(15) / 10)


def test_damage_lasts_until_the_next_keyframe(tmp_path):
    path = write_video(tmp_path / "a.h264", frames=30, noise=60)
    with av.open(path) as container:
        fifth = list(container.demux())[4]
    content = path.read_bytes()
    path.write_bytes(content[: fifth.pos + fifth.size // 2] + content[fifth.pos + fifth.size :])
    assert [frame.number for frame in read_video(path, "a") if frame.damaged] == [5, 6, 7, 8, 9, 10]


def test_a_recording_that_was_cut_short_gives_what_it_holds(tmp_path, clean):
    whole = ffmpeg("-i", clean, "-c", "copy", "-movflags", "faststart", tmp_path / "whole.mp4").read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[:-300])
    assert 10 <= len(list(read_video(tmp_path / "cut.mp4", "a"))) < 20


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "Is a directory"),
        (lambda path: path.write_bytes(b""), "not a video"),
        (lambda path: path.write_text("words " * 999), "not a video"),
        (lambda path: ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", path), "holds no video"),
    ],
)
def test_what_is_not_video_is_named(tmp_path, make, cause):
    make(tmp_path / "a.mp4")
    with pytest.raises(InputError, match=f"a.mp4: .*{cause}"):
        next(read_video(tmp_path / "a.mp4", "a"))


def test_a_picture_over_the_limit_is_refused(tmp_path, monkeypatch):
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W10000 H10000 F10:1 C420\n")
    with pytest.raises(InputError, match="10000x10000 is over the limit"):
        describe_video(tmp_path / "huge.y4m")
    monkeypatch.setattr(decoding, "MOST_PIXELS", 400 * 400)
    parts = [write_video(tmp_path / f"{side}.h264", (side, side), frames=60).read_bytes() for side in (64, 640)]
    (tmp_path / "grows.h264").write_bytes(b"".join(parts))
    with pytest.raises(InputError, match="over the limit"):
        list(read_video(tmp_path / "grows.h264", "a"))


@pytest.mark.parametrize("device", ["abacus", *(f"{kind}:99" for kind in hwdevices_available() if kind == "cuda")])
def test_an_absent_hardware_decoder_is_an_error(clean, device):
    with pytest.raises(InputError, match=f"decoding.device: .*{device}"):
        next(read_video(clean, "a", Decoding(device=device)))


def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path):
    plain = write_video(tmp_path / "plain.mp4", frames=3)
    titled = ffmpeg("-i", plain, "-c", "copy", "-metadata", "title=T?r!", tmp_path / "titled.mp4")
    titled.write_bytes(titled.read_bytes().replace(b"T?r!", "Tür!".encode("latin-1")))
    assert len(list(read_video(titled, "door"))) == 3
