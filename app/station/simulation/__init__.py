"""The simulator as the station may know it: only as a program."""
