"""Open3D's Poisson reconstruction as a program: a cloud on its standard input, a mesh in the named file."""

import io
import math
import sys

import numpy as np
import open3d as o3d

_MIN_MARGIN = 1.1
_MIN_DEPTH = 5


def main(mesh_file: str) -> None:
    with np.load(io.BytesIO(sys.stdin.buffer.read())) as given:
        points, normals, cell = given["points"].astype(float), given["normals"].astype(float), float(given["cell"])
    centre = points.mean(axis=0)
    # The solver works in single precision, so it is given the cloud round its centre, in cells.
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector((points - centre) / cell))
    cloud.normals = o3d.utility.Vector3dVector(normals)
    extent = np.ptp(points, axis=0).max() / cell
    depth = max(_MIN_DEPTH, math.ceil(math.log2(extent * _MIN_MARGIN)))
    mesh, _ = o3d.geometry.TriangleMesh.create_from_point_cloud_poisson(
        cloud, depth=depth, scale=2**depth / extent, n_threads=1
    )
    np.savez(mesh_file, vertices=np.asarray(mesh.vertices) * cell + centre, triangles=np.asarray(mesh.triangles))


if __name__ == "__main__":
    main(*sys.argv[1:])
