"""Logs of flights: our own record, and a ground station's telemetry log."""
