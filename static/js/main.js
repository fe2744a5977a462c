import { Dashboard } from "./dashboard.js";
import { watchStation } from "./live.js";

watchStation(new Dashboard());
