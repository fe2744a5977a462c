"""A plan's shapes as a job's identity holds them, so that the same file read again is the same job."""

from typing import Any

import shapely

from app.geometry.flight_plan import FlightPlan


def bounds_identity(plan: FlightPlan, region_digest: str | None = None) -> dict[str, Any]:
    """Shapes that GPS placed move a little with each fix, so the digest of their drawing stands for them."""
    if region_digest:
        return {"region_m": None, "region": region_digest, "ceiling_m": plan.ceiling_m}
    return {
        "fence_m": plan.drawn_fence_m and corners_m(plan.drawn_fence_m),
        "no_fly_m": sorted(map(corners_m, plan.no_fly_m)),
        "ceiling_m": plan.ceiling_m,
    }


def corners_m(shape_m: shapely.Geometry) -> list[list[float]]:
    return shapely.get_coordinates(shape_m).round(3).tolist()
