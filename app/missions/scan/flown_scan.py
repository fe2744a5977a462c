"""What a scan's results need to know besides its flights. Each flight's record keeps a copy in its header."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from pydantic import TypeAdapter
from shapely import Polygon

from app.formats.record.flight_record import read_scan
from app.formats.record.summary import Summary
from app.formats.report.report_file import Method
from app.formats.sites.bounds import rings_of
from app.geometry.aircraft import Aircraft
from app.geometry.geodesy import Origin, Takeoff
from app.geometry.scan_plan import ScanPlan
from app.missions.back_ends.choice import Quality


@dataclass(frozen=True)
class FlownScan:
    plan: ScanPlan
    takeoff: Takeoff | None
    planner: Method | None = None
    quality: Quality = "final"
    closed: bool = False

    def to_json(self) -> dict[str, Any]:
        plan = {field.name: getattr(self.plan, field.name) for field in fields(ScanPlan)} | {
            "region_m": rings_of(self.plan.region_m)[0],
            "drawn_fence_m": self.plan.drawn_fence_m and rings_of(self.plan.drawn_fence_m)[0],
            "no_fly_m": [rings_of(zone_m) for zone_m in self.plan.no_fly_m],
            "aircraft": asdict(self.plan.aircraft),
            "gps": self.plan.gps and asdict(self.plan.gps),
        }
        takeoff, planner = self.takeoff and asdict(self.takeoff), self.planner and asdict(self.planner)
        return {"plan": plan, "takeoff": takeoff, "planner": planner, "quality": self.quality, "closed": self.closed}

    @classmethod
    def from_json(cls, stored: Any) -> FlownScan | None:
        try:
            plan = stored["plan"]
            shapes = {
                "region_m": Polygon(plan["region_m"]),
                "drawn_fence_m": Polygon(plan["drawn_fence_m"]) if plan.get("drawn_fence_m") else None,
                "no_fly_m": tuple(Polygon(outline, holes) for outline, *holes in plan.get("no_fly_m", ())),
                "aircraft": TypeAdapter(Aircraft).validate_python(plan["aircraft"]),
                "gps": plan["gps"] and Origin(**plan["gps"]),
            }
            planner = TypeAdapter(Method).validate_python(stored["planner"]) if stored.get("planner") else None
            takeoff = stored["takeoff"] and Takeoff(**stored["takeoff"])
            quality: Quality = "live" if stored.get("quality") == "live" else "final"
            closed = quality == "final" and stored.get("closed") is True
            return cls(ScanPlan(**plan | shapes), takeoff, planner, quality, closed)
        except (KeyError, TypeError, ValueError):
            return None

    @classmethod
    def of(cls, flights: Sequence[Summary]) -> FlownScan | None:
        """As the last record that names it has it."""
        return next(filter(None, (cls.from_json(read_scan(each.folder)) for each in reversed(flights))), None)
