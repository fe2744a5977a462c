"""A program that checks an uploaded base map and makes it quick to read. That is too heavy for the station."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from app.errors import BadInput
from app.formats.aerial import geotiff, mbtiles

READERS = {"mbtiles": mbtiles, "geotiff": geotiff}

if __name__ == "__main__":
    try:
        print(json.dumps(asdict(READERS[sys.argv[1]].prepare(Path(sys.argv[2])))))
    except BadInput as refusal:
        print(json.dumps({"refusal": str(refusal)}))
