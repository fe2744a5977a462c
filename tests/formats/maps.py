"""Small base maps with a white spot at a known place, and a way to find it again."""

import io
import math
import sqlite3
from contextlib import closing

import numpy as np
import pyproj
import rasterio
from PIL import Image
from rasterio.transform import Affine

from app.formats.aerial.tiles import Tile


def web_pixel(longitude, latitude, zoom):
    """The usual formula of web maps, written apart from the product's."""
    y = math.log(math.tan(math.pi / 4 + math.radians(latitude) / 2))
    return np.array([(longitude + 180) / 360, (1 - y / math.pi) / 2]) * 256 * 2**zoom


def tile_at(longitude, latitude, zoom):
    return Tile(zoom, *(web_pixel(longitude, latitude, zoom) // 256).astype(int).tolist())


def spot_error_px(draw, longitude, latitude, zoom):
    """How far the middle of the white is from the place, over the nine tiles round it."""
    middle, canvas = tile_at(longitude, latitude, zoom), Image.new("RGBA", (768, 768))
    for across, down in np.ndindex(3, 3):
        if picture := draw(Tile(zoom, (middle.column + across - 1) % 2**zoom, middle.row + down - 1)):
            canvas.paste(picture, (256 * across, 256 * down))
    rows, columns = np.nonzero(np.asarray(canvas)[..., :3].min(axis=2) > 170)
    found = np.array([columns.mean(), rows.mean()]) + 0.5 + 256 * np.array([middle.column - 1, middle.row - 1])
    return np.linalg.norm(found - web_pixel(longitude, latitude, zoom))


def spotted(size_px=200, dark=40, white=255, bands=3, dtype="uint8"):
    """The spot is 20 pixels wide, and its middle is 50 from the left and 70 from the top."""
    pixels = np.full((bands, size_px, size_px), dark, dtype)
    pixels[:, 60:80, 40:60] = white
    return pixels


def write_geotiff(path, pixels, place, crs="EPSG:32630", pixel_size=0.1, turn_deg=0, dress=None, **options):
    """Puts the spot at `place`."""
    x, y = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform(*place)
    transform = Affine.translation(x, y) @ Affine.rotation(turn_deg) @ Affine.scale(pixel_size, -pixel_size)
    count, height, width = pixels.shape
    placing = {"crs": crs, "transform": transform @ Affine.translation(-50, -70)}
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=pixels.dtype, **placing | options) as file:
        if dress:
            dress(file)
        file.write(pixels)
    return path


def encoded(picture, format="PNG"):
    content = io.BytesIO()
    picture.save(content, format)
    return content.getvalue()


def write_mbtiles(path, tiles, **metadata):
    """`tiles` maps zoom, column and stored row to bytes."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE metadata (name, value)")
        database.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        database.executemany("INSERT INTO metadata VALUES (?, ?)", metadata.items())
        database.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", [(*key, data) for key, data in tiles.items()])
    return path
