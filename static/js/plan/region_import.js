// A GeoJSON, KML or KMZ file, into the draft.
import { api, ApiError } from "../api.js";
import * as format from "../format.js";
import { draft } from "./draft.js";
import { notify } from "./notice.js";
import { planOf, siteOf, withImport } from "./plan_body.js";

const MAX_FILE_BYTES = 5_000_000;
const MAX_PLAN_BYTES = 900_000; // The station takes a megabyte in one request.
const TOO_LARGE = "This is too much for one plan. Export only the shapes near the site.";

/** Gives the shapes that the file held. */
export async function importRegion(file) {
  if (file.size > MAX_FILE_BYTES) throw new ApiError(TOO_LARGE);
  const { region, warnings, name, plan } = await api.post(
    `regions?${new URLSearchParams({ name: file.name, kind: draft.site.kind })}`,
    file,
  );
  const whole = plan && siteOf({ ...plan, name, region: plan.target ? null : region });
  const { site, shapes, isGuessed } = whole ? { site: whole, shapes: whole.shapes } : withImport(draft.site, region);
  if (JSON.stringify(planOf(site)).length > MAX_PLAN_BYTES) throw new ApiError(TOO_LARGE);
  draft.edit(site);
  notify([
    `${file.name}: ${format.count(shapes.length)} ${shapes.length === 1 ? "shape" : "shapes"}.`,
    ...warnings,
    ...(isGuessed ? ["The arrow was put beside them. Move it to where the drone stands."] : []),
  ]);
  return shapes;
}
