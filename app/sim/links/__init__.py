"""Brings simulated drones to the product: on loopback in real time, or stepped in memory."""
