// How far a Go to has left, and what it has found on its way.
import { byId, setText } from "../dom.js";
import * as format from "../format.js";
import { distance, lengthOf } from "../plan/shapes.js";

export function showWay(flight, goal) {
  const place = flight.latest("status")?.position_m;
  const route = routeOf(flight);
  setText(byId("fly-straight"), format.metres(place && goal && distance(place, goal)));
  setText(byId("fly-left"), format.metres(route && lengthOf(route.points_m)));
  setText(byId("fly-seen-free"), format.metres(route && lengthOf(route.points_m.slice(0, route.free))));
  setText(byId("fly-key-points"), format.keyPoints(flight.latest("key_points")?.points ?? []));
}

/** From the drone, while it is on its way or may go on. The planner's own begins where the present move ends. */
export function routeOf(flight) {
  const [{ phase, position_m } = {}, route] = [flight.latest("status"), flight.latest("route")];
  const isUnderWay = flight.flying && ["travelling", "holding"].includes(phase);
  if (!(isUnderWay && position_m && route?.points_m.length)) return null;
  return { points_m: [position_m, ...route.points_m], free: route.free + 1 };
}
