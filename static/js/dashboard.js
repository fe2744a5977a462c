// What the page knows, and which part shows it.
import { api } from "./api.js";
import { showAlert } from "./dom.js";
import { FlightPanel } from "./flight_panel.js";
import { currentScreen, showScreen, wireLayout } from "./layout.js";
import { LiveFlight } from "./live.js";
import { MapView } from "./map_view.js";
import { MissionViews } from "./mission_views.js";
import { ModelView } from "./model_view.js";
import { PlanPanel } from "./plan_panel.js";
import { ResumeCard } from "./resume_card.js";
import { showMissions } from "./review_panel.js";
import { TopBar } from "./top_bar.js";

const CLOCK_MS = 250; // Ages go on counting when nothing arrives.

export class Dashboard {
  #topBar = new TopBar();
  #flightPanel = new FlightPanel();
  #model = new ModelView();
  #planPanel = null; // This and the next two wait for the station's settings.
  #resumeCard = null;
  #views = null;
  #link = "connecting";
  #flight = null;
  #missions = [];
  #chosenId = null;
  #refreshes = 0;
  #watchedId = null; // The running mission that the page last turned to.

  constructor() {
    wireLayout((screen) => this.#open(screen));
    showScreen("plan");
    setInterval(() => this.#render(), CLOCK_MS);
  }

  onLink = (link) => {
    this.#link = link;
    if (link === "up") {
      this.#setFlight(null);
      this.#refresh();
    }
    this.#render();
  };

  onFlight = (flight) => this.#setFlight(flight);

  onItems = (items, bytesOf) => {
    const { command, chunk, coverage, preview, mission, status, proposal } = groupByType(items);
    if (command) this.#flightPanel.addCommands(command);
    if (chunk) this.#model.addChunks(chunk, bytesOf);
    if (coverage) this.#model.showCoverage(coverage.at(-1), bytesOf);
    if (preview) this.#flightPanel.showPicture(bytesOf(preview.at(-1).jpeg));
    if (status || proposal) this.#views?.followFlight();
    if (mission) this.#refresh();
  };

  #setFlight(flight) {
    this.#flight = flight;
    this.#flightPanel.clear();
    this.#model.clearLive();
    this.#render();
  }

  #mission(id) {
    return this.#missions.find((mission) => mission.id === id);
  }

  async #refresh() {
    const refresh = ++this.#refreshes;
    try {
      const [station, missions] = await Promise.all([api.station(), api.missions()]);
      if (refresh !== this.#refreshes) return;
      this.#missions = missions;
      if (!this.#planPanel) this.#build(station);
      this.#open(this.#nextScreen());
    } catch (error) {
      showAlert(error.message);
    }
  }

  #build(station) {
    const map = new MapView(station);
    this.#views = new MissionViews(map, this.#model);
    const onStarted = ({ id, starts }) => {
      // Land must work from this moment, even before the socket tells of the mission.
      if (!this.#flight?.is(id, starts)) this.#setFlight(new LiveFlight(id, starts));
      this.#refresh();
    };
    this.#resumeCard = new ResumeCard(station, onStarted);
    this.#planPanel = new PlanPanel(station, map, onStarted);
  }

  /** The page turns to a flight when it starts, and to its result if it was being watched when it ended. */
  #nextScreen() {
    const [watchedId, running] = [this.#watchedId, this.#missions.find(({ status }) => status === "running")];
    this.#watchedId = running?.id ?? null;
    if (running && running.id !== watchedId) return "fly";
    if (running || watchedId === null || currentScreen() !== "fly") return currentScreen();
    this.#chosenId = watchedId;
    return "review";
  }

  #open(screen) {
    if (screen !== currentScreen()) showScreen(screen);
    if (!this.#planPanel) return;
    const chosen = this.#mission(this.#chosenId) ?? this.#missions[0];
    const onChoose = ({ id }) => {
      this.#chosenId = id;
      this.#open("review");
    };
    showMissions(this.#missions, chosen, { onChoose, onResume: () => this.#resumeCard.open(chosen) });
    this.#resumeCard.keepOnlyFor(screen === "review" ? chosen : null);
    this.#planPanel.visible = screen === "plan";
    const mission = screen === "fly" ? this.#mission(this.#flight?.missionId) : chosen;
    const flight = mission?.id === this.#flight?.missionId ? this.#flight : null;
    if (screen === "plan") this.#views.leave();
    else this.#views.show(mission, flight, { finished: screen === "review" && mission?.status !== "running" });
    this.#render();
    this.#flightPanel.followCommands();
  }

  #render() {
    const mission = this.#mission(this.#flight?.missionId);
    this.#topBar.render(this.#link, this.#flight, mission);
    this.#flightPanel.render(this.#flight, mission);
    if (!this.#planPanel) return;
    const busy = this.#flight?.running ? "A mission is still running. See it under Fly." : null;
    const obstacle = this.#link === "up" ? busy : "There is no link to the station.";
    this.#planPanel.obstacle = this.#resumeCard.obstacle = obstacle;
  }
}

function groupByType(items) {
  const groups = {};
  for (const item of items) (groups[item.type] ??= []).push(item);
  return groups;
}
