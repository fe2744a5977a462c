import numpy as np

from app.messages import Caution, NetworkView, Preview, Traffic
from app.missions.flying.sentry import Sentry
from app.slam.pictures import jpeg
from tests.perception.yolo_files import write_yolo


def test_it_looks_three_times_a_second_confirms_and_gives_up_on_what_stays_put(tmp_path):
    sentry = Sentry(write_yolo(tmp_path / "red.onnx", ["drone"], size=(288, 384)))
    picture, said = np.zeros((288, 384, 3), np.uint8), []
    empty = jpeg(picture, 75)
    picture[64:96, 128:160, 0] = 255
    marked = jpeg(picture, 75)
    for stamp_s in np.arange(0, 25, 1 / 6):
        said += sentry.step([Preview(stamp_s, marked if stamp_s > 0.9 else empty)], stamp_s) + sentry.step([], stamp_s)
    words, views, cautions = (
        [each for each in said if isinstance(each, kind)] for kind in (Traffic, NetworkView, Caution)
    )
    near_s = [word.stamp_s for word in words if word.near]
    assert len(words) == 75 and 1.5 < near_s[0] < 2 and 21 < near_s[-1] < 22
    assert [view.alarming for view in views] == [word.near for word in words]
    assert views[0].jpeg == empty and views[-1].jpeg != marked and len(cautions) == 1
