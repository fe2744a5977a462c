// Between the map and the mission frame, on the plane that touches WGS 84 at the take-off point.
const EQUATOR_RADIUS_M = 6378137;
const ECCENTRICITY_SQUARED = 0.00669438;
export const RAD_PER_DEG = Math.PI / 180;

export class MissionFrame {
  constructor({ latitude_deg, longitude_deg, heading_deg }) {
    this.origin = L.latLng(latitude_deg, longitude_deg);
    this.headingDeg = heading_deg;
    const flattening = 1 - ECCENTRICITY_SQUARED * Math.sin(latitude_deg * RAD_PER_DEG) ** 2;
    const radiusM = EQUATOR_RADIUS_M / Math.sqrt(flattening);
    this.eastMPerDeg = radiusM * Math.cos(latitude_deg * RAD_PER_DEG) * RAD_PER_DEG;
    this.northMPerDeg = ((radiusM * (1 - ECCENTRICITY_SQUARED)) / flattening) * RAD_PER_DEG;
  }

  offset(eastM, northM) {
    return L.latLng(this.origin.lat + northM / this.northMPerDeg, this.origin.lng + eastM / this.eastMPerDeg);
  }

  place([x, y]) {
    const [sin, cos] = [Math.sin(this.headingDeg * RAD_PER_DEG), Math.cos(this.headingDeg * RAD_PER_DEG)];
    return this.offset(x * sin - y * cos, x * cos + y * sin);
  }

  places(points) {
    return points.map((point) => this.place(point));
  }

  /** The shorter way round, so that a site may lie across the 180th meridian. */
  eastNorth({ lat, lng }) {
    const eastDeg = lng - this.origin.lng - 360 * Math.round((lng - this.origin.lng) / 360);
    return [eastDeg * this.eastMPerDeg, (lat - this.origin.lat) * this.northMPerDeg];
  }

  /** The inverse of `place`. */
  point(place) {
    const [east, north] = this.eastNorth(place);
    const [sin, cos] = [Math.sin(this.headingDeg * RAD_PER_DEG), Math.cos(this.headingDeg * RAD_PER_DEG)];
    return [east * sin + north * cos, north * sin - east * cos];
  }

  bearingDeg(place) {
    return (Math.atan2(...this.eastNorth(place)) / RAD_PER_DEG + 360) % 360;
  }
}

/** With north as its x axis. */
export const frameAt = ({ lat, lng }) => new MissionFrame({ latitude_deg: lat, longitude_deg: lng, heading_deg: 0 });
