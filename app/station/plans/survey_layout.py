"""A survey's plan and routes as a map shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from app.errors import BadInput
from app.formats.routes import RouteFormat
from app.formats.sites.bounds import Bounds
from app.geometry.geodesy import Takeoff
from app.geometry.paths import lengths_along_m
from app.geometry.survey_plan import Route, SurveyPlan
from app.missions.export.routes import RouteFile, planned_route_file
from app.missions.survey.check import SurveyPreview
from app.station.plans.layout import Layout, Line, as_line


@dataclass(frozen=True)
class SurveyEstimate:
    plan: SurveyPlan
    routes: Sequence[Route]
    share: float | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def minutes(self) -> float:
        return max((route.seconds for route in self.routes), default=0.0) / 60


@dataclass(frozen=True)
class SurveyLayout(Layout[SurveyEstimate]):
    kind = "survey"

    @classmethod
    def of(cls, takeoff: Takeoff, plan: SurveyPlan, routes: Sequence[Route]) -> Self:
        return cls(Bounds(takeoff), SurveyEstimate(plan, routes))

    @classmethod
    def previewed(cls, preview: SurveyPreview) -> Self:
        share = None if preview.is_high_pass else preview.share
        estimate = SurveyEstimate(preview.plan, preview.routes, share, preview.notes, preview.warnings)
        return cls(Bounds(preview.takeoff), estimate)

    @property
    def region_m(self) -> Line:
        return as_line(self.estimate.plan.area_m.exterior.coords)

    @property
    def routes(self) -> list[dict[str, Any]]:
        return [describe_route(route) for route in self.estimate.routes]

    @property
    def route_length_m(self) -> float:
        return sum(float(lengths_along_m(route.points_m)[-1]) for route in self.estimate.routes)

    def route_file(self, route_format: RouteFormat, drone: int) -> RouteFile:
        for route in self.estimate.routes:
            if route.drone == drone:
                return planned_route_file(route, self.estimate.plan, self.takeoff, route_format)
        numbers = ", ".join(str(route.drone) for route in self.estimate.routes) or "none"
        raise BadInput(f"The survey has no route for drone {drone}. It has: {numbers}.")


def describe_route(route: Route) -> dict[str, Any]:
    return {
        "drone": route.drone,
        "points_m": as_line(route.points_m),
        "seconds": route.seconds,
        "height_m": float(route.points_m[:, 2].max()),
        "cells": len(route.cells),
    }
