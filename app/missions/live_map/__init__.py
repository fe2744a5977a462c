"""The mapper stage: from keyframes to the live mesh and the room to fly."""
