"""The Controller Hub: one interface to every drone."""
