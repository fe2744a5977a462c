"""A simulated multicopter that speaks MAVLink 2 as PX4 or ArduPilot Copter does."""
