"""Judges a flight's health, and decides whether it goes on, holds, returns or lands."""
