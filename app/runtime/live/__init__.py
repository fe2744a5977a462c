"""The live runner: a process for each stage, on the real clock, under a supervisor."""
