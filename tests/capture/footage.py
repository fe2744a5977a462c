"""Makes real video and photo files, of a scene whose cameras are known."""

import math
from fractions import Fraction

import av
import cv2
import numpy as np
import PIL.Image

from app.geometry.camera import Camera
from app.geometry.pose import level_camera

CAMERA = Camera(320, 240, 300.0, 300.0, 161.0, 118.0)
RED, GREEN, BLUE = (220, 20, 20), (20, 200, 20), (20, 20, 220)
# The transposition that a camera applies before it tags a photo with each EXIF orientation.
_STORED_AS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    7: "TRANSVERSE",
    8: "ROTATE_270",
}


def flag(shade=128):
    """Red at the top left, green at the top right and blue at the bottom left, so that any turn or mirror shows."""
    image = np.full((96, 128, 3), shade, np.uint8)
    image[:32, :32], image[:32, -32:], image[-32:, :32] = RED, GREEN, BLUE
    return image


def is_flag(image):
    corners = [image[8, 8], image[8, -8], image[-8, 8]]
    return image.shape == (96, 128, 3) and np.allclose(corners, [RED, GREEN, BLUE], atol=8)


def write_photo(path, image, orientation=1, exif_tags=None):
    picture, exif = PIL.Image.fromarray(image), PIL.Image.Exif()
    if orientation != 1:
        picture = picture.transpose(PIL.Image.Transpose[_STORED_AS[orientation]])
        exif[PIL.ExifTags.Base.Orientation] = orientation
    if exif_tags:
        exif.get_ifd(PIL.ExifTags.IFD.Exif).update(exif_tags)
    path.parent.mkdir(parents=True, exist_ok=True)
    quality = {} if path.suffix == ".tif" else {"quality": 95}
    picture.save(path, exif=exif.tobytes(), **quality)


def write_video(path, images, *, codec="libx264", pixels="yuv420p", rotation=0, times_ms=None, options=None):
    """`images` are upright, and are stored so that the `rotation` tag stands them up again."""
    stored = [np.ascontiguousarray(np.rot90(image, -rotation // 90)) for image in images]
    with av.open(f"file:{path}", "w", options=options) as container:
        tuning = {"x265-params": "log-level=none:pools=none"} if codec == "libx265" else {"g": "10"}
        stream = container.add_stream(codec, rate=10, options={"crf": "14", "preset": "veryfast", **tuning})
        stream.height, stream.width, stream.pix_fmt = *stored[0].shape[:2], pixels
        if rotation:
            stream.set_display_rotation(rotation)
        if times_ms:
            stream.codec_context.time_base = Fraction(1, 1000)
        for index, image in enumerate(stored):
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            if times_ms:
                frame.pts, frame.time_base = times_ms[index], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def arc(views, sweep_deg):
    """`mission_from_camera` along an arc that faces the inside of `render`'s corner."""
    bearings = np.radians(45 + np.linspace(-sweep_deg, sweep_deg, views) / 2)
    return [
        level_camera([3.5 * math.cos(at), 3.5 * math.sin(at), 1.8 + 0.2 * math.sin(5 * at)], at + math.pi, 0.4)
        for at in bearings
    ]


def pan(views, sweep_deg):
    yaws = np.radians(225 + np.linspace(-sweep_deg, sweep_deg, views) / 2)
    return [level_camera([2.5, 2.5, 1.8], yaw, 0.4) for yaw in yaws]


def render(poses, camera=CAMERA):
    """The planes x = 0, y = 0 and z = 0, mottled, and the floor reddish."""
    random = np.random.default_rng(1)
    layers = [cv2.resize(random.normal(size=(n, n)), (1024, 1024), interpolation=cv2.INTER_CUBIC) for n in (48, 256)]
    texture = (128 + 32 * sum(layers)).astype(np.float32)
    rays = camera.rays(np.dstack(np.meshgrid(np.arange(camera.width), np.arange(camera.height))))
    images = []
    for pose in poses:
        directions = rays @ pose.rotation.T
        depths = pose.translation / np.maximum(-directions, 1e-3)
        plane = depths.argmin(axis=2)
        x, y, z = np.moveaxis(pose.translation + directions * depths.min(axis=2, keepdims=True), 2, 0)
        across, down = (512 + 80 * (x - y * (plane < 2))), (512 + 80 * (z - y * (plane == 2)))
        grey = cv2.remap(texture, *np.float32([across, down]), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        tint = np.where(plane[..., None] == 2, (1.0, 0.6, 0.6), 1.0)
        images.append((grey[..., None] * tint).clip(0, 255).astype(np.uint8))
    return images


def write_photos(folder, poses, camera=CAMERA, exif_tags=None):
    """Uses every EXIF orientation in turn. Gives the true poses by name."""
    names = [f"塔 {index}.JPG" for index in range(len(poses))]
    for index, (name, image) in enumerate(zip(names, render(poses, camera), strict=True)):
        write_photo(folder / name, image, orientation=index % 8 + 1, exif_tags=exif_tags)
    return dict(zip(names, poses, strict=True))
