import errno
import os

import numpy as np
import pytest

from app.errors import BadInput, MeshpilotError
from app.formats.record.flight_record import LOG_FILE, VIDEO_FILE, Recorder, flight_dir, flight_dirs, read_record
from app.formats.record.summary import summarise, was_completed
from app.messages import CommandLogged, FlightEnded, MappingStarted, Telemetry, VideoPacket

FLIGHT = [
    CommandLogged(0.1, "sent", "takeoff"),
    VideoPacket(0.2, 0, b"first\n"),
    Telemetry(0.3, 0.1, 0.0, 0.0, (0.1, 0.0, -0.2), None, 0.5, 88.0, 60.0, True),
    MappingStarted(0.4, np.float32(0.5)),
    VideoPacket(0.5, 1, b"second"),
    FlightEnded(0.6, np.True_, False, "Ended at 塔.\n"),
]


@pytest.fixture
def record(tmp_path):
    recorder = Recorder(tmp_path)
    recorder.step(FLIGHT[:3], 0.3)
    recorder.step(FLIGHT[3:], 0.6)
    return tmp_path


def test_messages_come_back_in_order(record):
    assert list(read_record(record)) == FLIGHT
    assert (record / VIDEO_FILE).read_bytes() == b"first\nsecond"


def test_a_log_cut_anywhere_gives_all_before_the_cut(record):
    log = (record / LOG_FILE).read_bytes()
    for length in range(0, len(log) - 1, 7):
        (record / LOG_FILE).write_bytes(log[:length])
        assert list(read_record(record)) == FLIGHT[: max(0, log[: length + 1].count(b"\n") - 1)]
        assert not summarise(record).is_whole


@pytest.mark.parametrize("ending", [b"", b"\r\n\r\n"])
def test_a_log_saved_by_an_editor_reads_the_same(tmp_path, ending):
    flight = [*FLIGHT[:-1], FlightEnded(0.6, True, True, "Done.")]
    Recorder(tmp_path).step(flight, 0.6)
    lines = (tmp_path / LOG_FILE).read_bytes().splitlines()
    (tmp_path / LOG_FILE).write_bytes(b"\xef\xbb\xbf" + b"\r\n\r\n".join(lines) + ending)
    assert list(read_record(tmp_path)) == flight and summarise(tmp_path).is_whole and was_completed(tmp_path)


def test_a_picture_that_did_not_reach_the_disk_is_left_out(record):
    (record / VIDEO_FILE).write_bytes(b"first\nsec")
    assert list(read_record(record)) == FLIGHT[:4] + FLIGHT[5:] and not summarise(record).is_whole


def test_a_record_is_never_overwritten(record):
    with pytest.raises(FileExistsError):
        Recorder(record)
    assert list(read_record(record)) == FLIGHT


@pytest.mark.parametrize(("old", "new", "words"), [('"version":1', '"version":2', "newer"), ('takeoff"', "", "Line 2")])
def test_what_cannot_be_read_is_named(record, old, new, words):
    (record / LOG_FILE).write_text((record / LOG_FILE).read_text().replace(old, new))
    with pytest.raises(BadInput, match=words):
        list(read_record(record))


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    recorder = Recorder(tmp_path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(MeshpilotError, match="No space left"):
        recorder.step(FLIGHT, 5.0)


def test_a_later_flight_has_its_own_files_and_numbers_its_pictures_on(record):
    first = summarise(record)
    Recorder(flight_dir(record, 2), first.next_picture).step(FLIGHT, 0.6)
    assert flight_dirs(record) == [record, record / "flight-2"] and list(read_record(record)) == FLIGHT
    assert [each.index for each in read_record(record / "flight-2") if isinstance(each, VideoPacket)] == [2, 3]
    assert first.is_whole and summarise(record / "flight-2").is_whole
