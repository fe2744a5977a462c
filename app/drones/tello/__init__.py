"""The Tello, Tello EDU and RoboMaster TT, over their text SDK."""
