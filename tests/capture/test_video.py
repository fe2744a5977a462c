import av
import numpy as np
import pytest

from app.capture.video import read_video
from app.errors import BadInput
from tests.capture.footage import flag, is_flag, write_video

SHADES = range(40, 220, 6)


def shades(video):
    return [int(frame.image[48, 64, 0]) for frame in video]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_rotation_tag_is_applied_once(tmp_path, rotation):
    video = read_video(write_video(tmp_path / "C.MOV", [flag()] * 3, rotation=rotation))
    assert (video.width, video.height) == (128, 96)
    assert [is_flag(frame.image) for frame in video] == [True] * 3


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("tést 塔 %d.mp4", "libx264", "yuv420p"),
        ("ten-bit.mp4", "libx265", "yuv420p10le"),
        ("full-range.mkv", "libx264", "yuvj420p"),
        ("raw.h264", "libx264", "yuv420p"),
        ("stream.ts", "libx264", "yuv420p"),
    ],
)
def test_every_frame_comes_in_order_with_its_colours(tmp_path, name, codec, pixels):
    video = read_video(write_video(tmp_path / name, [flag(shade) for shade in SHADES], codec=codec, pixels=pixels))
    frames = list(video)
    assert [frame.name for frame in frames] == [str(index) for index in range(len(SHADES))]
    assert np.allclose([frame.stamp_s for frame in frames], np.arange(len(SHADES)) / 10)
    assert np.allclose(shades(frames), SHADES, atol=3)
    assert is_flag(frames[-1].image)
    assert video.expected_frames == pytest.approx(len(SHADES), abs=2)
    assert not video.damaged


def test_a_variable_rate_keeps_its_times(tmp_path):
    video = read_video(write_video(tmp_path / "phone.mp4", [flag()] * 5, times_ms=[0, 30, 70, 400, 420]))
    assert [frame.stamp_s for frame in video] == pytest.approx([0, 0.03, 0.07, 0.4, 0.42])


def test_the_largest_stream_is_read(tmp_path):
    with av.open(tmp_path / "two.mp4", "w") as container:
        streams = [container.add_stream("libx264", rate=10, width=side * 4, height=side * 3) for side in (8, 32)]
        for stream in streams:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(flag(), format="rgb24")) + stream.encode())
    assert [is_flag(frame.image) for frame in read_video(tmp_path / "two.mp4")] == [True]


def test_large_frames_are_scaled_down(tmp_path):
    video = read_video(write_video(tmp_path / "wide.mp4", [np.zeros((128, 3840, 3), np.uint8)]))
    assert [frame.image.shape for frame in video] == [(64, 1920, 3)]


def cut_off(path, options=None):
    noise = np.random.default_rng(0).integers(0, 255, (40, 96, 128, 3), dtype=np.uint8)
    content = write_video(path, noise, options=options).read_bytes()
    path.write_bytes(content[: len(content) * 5 // 8])
    return path


def test_a_recording_that_was_cut_off_gives_what_it_has(tmp_path):
    video = read_video(cut_off(tmp_path / "cut.mp4", {"movflags": "faststart"}))
    assert 20 <= len(list(video)) <= 26
    assert video.damaged


def test_a_recording_without_its_index_says_so(tmp_path):
    with pytest.raises(BadInput, match="cut off"):
        read_video(cut_off(tmp_path / "cut.mp4"))


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["clip.mp4", "clip.m3u8"])
def test_a_playlist_is_not_followed(tmp_path, playlist, name):
    write_video(tmp_path / "real.ts", [flag()] * 10)
    (tmp_path / name).write_text(playlist)
    with pytest.raises(BadInput, match="not a video"):
        read_video(tmp_path / name)


def test_a_video_past_the_limit_is_refused(tmp_path):
    path = write_video(tmp_path / "long.mkv", [flag()] * 2, times_ms=[0, 3_700_000])
    with pytest.raises(BadInput, match="60 minutes"):
        read_video(path)


def test_a_real_tello_stream_is_read(shared_data):
    video = read_video(shared_data("tello_h264") / "stream.h264")
    frames = [(frame.stamp_s, frame.image.shape) for frame in video]
    assert {shape for _, shape in frames} == {(720, 960, 3)}
    assert np.all(np.diff([stamp_s for stamp_s, _ in frames]) > 0)
    assert len(frames) > video.expected_frames / 2


def test_the_colour_matrix_of_hd_video_is_honoured(tmp_path):
    with av.open(tmp_path / "hd.mp4", "w") as container:
        stream = container.add_stream("libx264", rate=10, width=128, height=96, options={"colorspace": "bt709"})
        frame = av.VideoFrame.from_ndarray(flag(), format="rgb24").reformat(format="yuv420p", dst_colorspace="ITU709")
        container.mux(stream.encode(frame) + stream.encode())
    assert [is_flag(frame.image) for frame in read_video(tmp_path / "hd.mp4")] == [True]


def test_frames_after_a_damaged_stretch_keep_their_index(tmp_path):
    path = write_video(tmp_path / "scratched.mp4", [flag(shade) for shade in SHADES])
    with av.open(path) as container:
        start, size = [(packet.pos, packet.size) for packet in container.demux()][13]
    content = bytearray(path.read_bytes())
    content[start : start + size] = b"\xff" * size
    path.write_bytes(content)
    video = read_video(path)
    found = {frame.name: frame.image[48, 64, 0] for frame in video}
    assert video.damaged
    assert np.allclose([found[str(index)] for index in range(20, 30)], SHADES[20:], atol=3)
