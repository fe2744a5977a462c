// The API's description, ready to try with the token that the station's page has stored.
import { token } from "./api.js";

const docs = SwaggerUIBundle({
  url: "/api/v1/openapi.json",
  dom_id: "#api",
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  onComplete: () => token && docs.preauthorizeApiKey("token", token),
});
