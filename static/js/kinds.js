// What the page calls each kind of mission and its parts. What fits only some kinds names them in `data-for`.
export const KINDS = {
  scan: {
    title: "Scan",
    steps: ["Start", "Climb", "Scan", "Return", "Land", "Mesh"],
    progress: "Plan flown",
    makes: "mesh",
    resume: "Resume scan",
    endings: { complete: "Scan complete", partial: "Scan ended early", failed: "Scan failed" },
  },
  goto: {
    title: "Go to",
    steps: ["Start", "Climb", "Travel", "Return", "Land", "Map"],
    progress: "Way flown",
    makes: "map",
    resume: "Fly again",
    endings: { complete: "Arrived", partial: "Go to ended early", failed: "Go to failed" },
  },
  survey: {
    title: "Survey",
    steps: ["Start", "Climb", "Survey", "Return", "Land", "Map"],
    progress: "Cells done",
    makes: "map",
    resume: "Resume survey",
    endings: { complete: "Survey complete", partial: "Survey ended early", failed: "Survey failed" },
  },
  import: { title: "Import", working: "Importing" },
  picture: { title: "Picture", working: "Finding buildings" },
};

export const hasBuildings = ({ kind }) => ["survey", "picture"].includes(kind);

/** Of a plan or a mission's request. */
export const isRig = (plan) => plan?.sensing === "rig";

/** Those of the station's simulated scenes that suit a plan. */
export const scenesFor = (scenes, { kind = "scan", sensing }) =>
  scenes.filter((scene) => scene.kind === kind && (!scene.sensing || scene.sensing === sensing));

export function showKind(root, kind) {
  for (const part of root.querySelectorAll("[data-for]")) {
    part.classList.toggle("other-kind", !part.dataset.for.split(" ").includes(kind));
  }
}
