"""The fuzzer's targets without the fuzzer: on their seeds, and on inputs that once broke a parser."""

import time
import zipfile

import pytest

from app.drones.h264 import VideoDecoder
from app.errors import BadInput
from app.messages import VideoPacket
from benchmarks.fuzz import seeds
from benchmarks.fuzz.files import zipped
from benchmarks.fuzz.links import BREAK
from benchmarks.fuzz.targets import TARGETS
from benchmarks.limits import inputs

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PICTURE = b'{"kind":"picture","stamp_s":%s,"index":0,"offset":%s,"size":%s}\n' + BREAK + b"picture"
POINT = b'{"type":"Point","coordinates":[1,1],"crs":{"properties":{"name":"%s"}}}'
WIDE_FRAME_NUM = b"\0\0\0\1\x67\x42\0\x1e\x80\0\0\3\0\0\3\0\x40" + b"\xff" * 9 + b"\0\0\0\1\x65\x88\xff\xff"


def scribbled(kind, coordinates, **properties):
    return inputs.region([inputs.feature(kind, coordinates, **properties)]).read_bytes()


FOUND = {
    "letters": ("tello", lambda: b"\1s" + b"a" * 65_000, None),
    "long sdk": ("tello", lambda: BREAK.join([b"\1rok", b"\1r" + b"9" * 5000]), None),
    "wide frame_num": ("h264", lambda: WIDE_FRAME_NUM, None),
    "only headers": ("h264", lambda: BREAK.join([b"\0\0\1\x68\xff" * 280] * 1400), None),
    "false starts": ("rtcm", lambda: b"\xd3\x03" * 32_500, None),
    "open bracket": ("srt", lambda: b"00:00:01,000 --> GPS(1,2," + b" " * 10**5, None),
    "many lines": ("csv", lambda: b"t,h_m" + b"\n" * 1_000_001, "1,000,000 lines"),
    "many columns": ("csv", lambda: b"t," * 1000, "1,000 columns"),
    "huge times": ("csv", lambda: b"t,h_m\n-1e308,1\n1e308,1\n" + b"".join(b"%d,1\n" % n for n in range(9)), None),
    "tiny steps": ("csv", lambda: b"t,h_m\n" + b"".join(b"%de-320,1\n" % n for n in range(9)), "stands still"),
    "crs with a file": ("geojson", lambda: POINT % b"+proj=longlat +nadgrids=@grid.gsb", "`crs`"),
    "scribbled line": ("geojson", lambda: scribbled("LineString", inputs.scribble(9000), role="no-fly"), None),
    "scribbled area": ("geojson", lambda: scribbled("Polygon", [inputs.scribble(9000)]), None),
    "bzip2": ("kmz", lambda: zipped({"doc.kml": seeds.kml()[0]}, zipfile.ZIP_BZIP2), "Deflate"),
    "deep line": ("record", lambda: b"[" * 2000 + b"\n", "Line 1 .* damaged"),
    "no time": ("record", lambda: PICTURE % (b"NaN", b"0", b"7"), "Line 1 .* damaged"),
    "negative offset": ("record", lambda: PICTURE % (b"0", b"-1", b"7"), "Line 1 .* damaged"),
    "huge picture": ("record", lambda: PICTURE % (b"0", b"0", b"%d" % 2**60), "no heights"),
}


@pytest.mark.parametrize("name", TARGETS)
def test_sound_inputs_are_not_refused(name):
    for seed in getattr(seeds, name)():
        TARGETS[name](seed)


@pytest.mark.parametrize(("name", "build", "refusal"), FOUND.values(), ids=FOUND)
def test_a_bad_input_is_soon_refused_or_passed_over(name, build, refusal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, began_s = build(), time.thread_time()
    if refusal:
        with pytest.raises(BadInput, match=refusal):
            TARGETS[name](data)
    else:
        TARGETS[name](data)
    assert time.thread_time() - began_s < 2


def test_a_live_picture_is_not_decoded_at_any_size_that_it_claims():
    small, huge = (VideoDecoder().decode(VideoPacket(0.0, 0, inputs.key_picture(side))) for side in (16, 8000))
    assert small.image.shape == (16, 16, 3) and huge is None
