// The REST API. The token comes in the link's fragment, and is kept so that a reload or a new tab works.
const TOKEN_KEY = "meshpilot.token";

const linked = new URLSearchParams(location.hash.slice(1)).get("token");
if (linked) {
  localStorage.setItem(TOKEN_KEY, linked);
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());

export const token = localStorage.getItem(TOKEN_KEY) ?? "";

async function call(url, body) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(url, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) }).catch(
    () => {
      throw new Error("The station does not answer. Check that it is still running.");
    },
  );
  if (!response.ok) throw new Error((await response.json()).message);
  return response;
}

const json = async (path, body) => (await call(`/api/v1/${path}`, body)).json();

export const api = {
  station: () => json("station"),
  tryPlan: (request) => json("plans", request),
  plan: (missionId) => json(`missions/${missionId}/plan`),
  missions: () => json("missions"),
  start: (mission) => json("missions", mission),
  resume: (missionId) => json(`missions/${missionId}/resume`, { checklist_confirmed: true }),
  order: (missionId, order) => json(`missions/${missionId}/orders`, { order }),
  file: async (file) => (await call(file.url)).blob(),
};
