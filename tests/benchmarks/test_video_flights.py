from benchmarks.faults import NAMES, video_flights


def test_every_kind_of_fault_flies_once_and_begins_before_the_order_home():
    faults = [(fault.partition("@"), over_s) for group, over_s in video_flights(NAMES) for fault in group]
    assert sorted(name for (name, _, _), _ in faults) == sorted(NAMES)
    assert all(float(when.partition("+")[0] or 0) < over_s for (_, _, when), over_s in faults)
