"""The shapes of the API's bodies that are shared, or too long to stand beside their routes."""
