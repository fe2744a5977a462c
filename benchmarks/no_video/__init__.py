"""Flights with the real pilot, planner and simulator, and spoilt truth in place of video, tracker and stereo."""
