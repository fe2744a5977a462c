// Where the camera went: its path and photos as a layer, and its place at one moment of a replay.
import * as THREE from "three";
import { app } from "../app.js";
import { byId } from "../dom.js";
import { Polyline, ViewMarks } from "../views/model_parts.js";

const LAYER_KEY = "meshpilot.review.cameras";
const LONGEST_GLIDE = 2; // On the timeline's clock. Across a longer gap the camera's place is not known.

const markOf = ({ position, forward, yaw_rad }) => ({ position_m: position, forward, yaw_rad });

/** The index of the last item whose `at` has come, or -1. */
export const indexAt = (items, at) => items.findLastIndex((item) => item.at <= at);

export class TrackLayer {
  #view;
  #model;
  #toggle = byId("review-cameras");
  #route = new Polyline("accent", 0.35);
  #cameras = new ViewMarks("plan", 0.55);
  #camera = new ViewMarks("text", 1);
  #timeline = null;
  #at = null;

  constructor({ view, model }) {
    [this.#view, this.#model] = [view, model];
    view.mission.add(this.#route, this.#cameras, this.#camera);
    this.#toggle.ariaPressed = sessionStorage.getItem(LAYER_KEY) ?? false;
    this.#toggle.onclick = () => {
      this.#toggle.ariaPressed = !this.#isOn;
      sessionStorage.setItem(LAYER_KEY, this.#isOn);
      this.#frame();
      this.#draw();
    };
  }

  show(timeline) {
    [this.#timeline, this.#at] = [timeline, null];
    this.#toggle.hidden = !timeline?.poses.length;
    this.#frame();
    this.#cameras.size = this.#view.markSize;
    this.#camera.size = 3 * this.#view.markSize;
    this.#route.show(timeline?.poses.map(({ position }) => position) ?? []);
    this.#cameras.show(timeline?.photos.map(markOf) ?? []);
    this.#draw();
  }

  /** A moment on the timeline's clock, or null when no replay is under way. */
  set at(at) {
    const wasReplaying = this.#at !== null;
    this.#at = at;
    if (wasReplaying !== (at !== null)) this.#frame();
    this.#draw();
  }

  get #isOn() {
    return this.#toggle.ariaPressed === "true";
  }

  /** While the path is shown, it is part of the whole. */
  #frame() {
    const box = this.#model.box?.clone() ?? new THREE.Box3();
    const poses = this.#isOn || this.#at !== null ? (this.#timeline?.poses ?? []) : [];
    for (const { position } of poses) box.expandByPoint(new THREE.Vector3(...position));
    if (this.#model.box) this.#view.orbit.reframe(box);
    else if (poses.length) this.#view.frame(box.expandByScalar(1));
  }

  #draw() {
    const poses = this.#at === null ? [] : this.#timeline.poses;
    const index = Math.max(0, indexAt(poses, this.#at));
    const now = poses.length ? glide(poses[index], poses[index + 1], this.#at) : null;
    const isFlight = this.#timeline?.clock === "seconds";
    this.#route.visible = this.#isOn || this.#at !== null;
    this.#cameras.visible = this.#isOn;
    this.#camera.show(now && !isFlight ? [now] : []);
    const path = now ? [...poses.slice(0, index + 1).map(({ position }) => position), now.position_m] : [];
    this.#view.showTrack({ path, drone: isFlight ? now : null });
    this.#view.redraw({ news: app.flight?.running && "track" }); // A flight needs the cores more than a replay does.
  }
}

function glide(from, to, at) {
  if (!to || at <= from.at || to.at - from.at > LONGEST_GLIDE) return markOf(from);
  const share = (at - from.at) / (to.at - from.at);
  const mix = (name) => new THREE.Vector3(...from[name]).lerp(new THREE.Vector3(...to[name]), share);
  const turnRad = THREE.MathUtils.euclideanModulo(to.yaw_rad - from.yaw_rad + Math.PI, 2 * Math.PI) - Math.PI;
  const [position, forward] = [mix("position").toArray(), mix("forward").normalize().toArray()];
  return markOf({ position, forward, yaw_rad: from.yaw_rad + share * turnRad });
}
